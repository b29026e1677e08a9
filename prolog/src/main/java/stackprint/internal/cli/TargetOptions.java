package stackprint.internal.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.job.ProcessTable;
import stackprint.internal.job.ViewReader;
import stackprint.internal.launch.UserNamespaces;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.probe.Probe;
import stackprint.internal.probe.Target;

/** The options of {@code show} and {@code check} that say whose libraries are meant. */
final class TargetOptions {
  private @Nullable Path root;
  private @Nullable Path image;
  private @Nullable Long pid;
  private List<String> command = new ArrayList<>();

  void define(Syntax syntax) {
    syntax.option(
        "--root DIR",
        Path.class,
        value -> root = value,
        "Treat this folder as the job's root file system: an"
            + " unpacked container image, or a copy of a node's files.");
    syntax.option(
        "--image FILE",
        Path.class,
        value -> image = value,
        "A .sqsh or .sif image that the job runs in.");
    syntax.option(
        "--pid PID",
        Long.class,
        value -> pid = value,
        "Look at this running process. It may be in a container.");
    syntax.parameters(
        "PROGRAM ARG",
        "0..1",
        String.class,
        this::setCommand,
        "Your command, after --. Its files are read, but it is not run.");
  }

  void setCommand(List<String> words) {
    command = words;
  }

  /** Takes the fingerprint. Copies that the loader cannot reach are sought only after a fault. */
  Fingerprint take(Terminal terminal) {
    return take(terminal, false);
  }

  Fingerprint take(Terminal terminal, boolean everywhere) {
    Fingerprint.warmUp(true);
    Map<String, String> environment = terminal.environment();
    if (target() instanceof Target.Pid process && UserNamespaces.hideFilesOf(process.pid())) {
      Fingerprint host = Probe.host(environment);
      return ViewReader.inContainer(host.node(), List.of(process.pid()), everywhere).on(host);
    }
    if (target() instanceof Target.Here && environment.containsKey("SLURM_STEP_NUM_TASKS")) {
      environment =
          new ProcessTable(Path.of("/proc"))
              .stepOf(ProcessHandle.current().pid())
              .map(step -> step.withoutOtherSteps(terminal.environment()))
              .orElse(environment);
    }
    return Probe.take(target(), environment, everywhere);
  }

  Target target() {
    if (Stream.of(root, image, pid).filter(Objects::nonNull).count() > 1) {
      throw new BadInput("give only one of --root, --image and --pid");
    }
    if (pid != null && !command.isEmpty()) {
      throw new BadInput("give --pid or a program, not both");
    }
    if (pid != null) {
      return new Target.Pid(pid);
    } else if (image != null) {
      return new Target.InImage(image, command);
    }
    return root == null ? new Target.Here(command) : new Target.InRoot(root, command);
  }
}
