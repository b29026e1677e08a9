package stackprint.internal.probe;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.hardware.Hardware;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.settings.AllowList;
import stackprint.internal.model.settings.Settings;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Identity;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.stack.View;
import stackprint.internal.probe.components.Catalogue;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Deadline;
import stackprint.internal.probe.files.Folder;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.files.SquashImage;
import stackprint.internal.probe.files.Tree;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.host.JobAccess;
import stackprint.internal.probe.settings.ImageVariables;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.start.Circumstances;
import stackprint.internal.probe.start.LaunchCommand;
import stackprint.internal.probe.start.TaskCommand;

/** Takes the three views of a node. It judges nothing, and runs no library but NVML. */
public final class Probe {
  private static final long DEADLINE_SECONDS = 20;

  /** Long, because each file that is read from an image must first be unpacked. */
  private static final long IMAGE_DEADLINE_SECONDS = 600;

  private Probe() {}

  /** Runs a probe of this machine's files under a deadline. */
  private static <T> T within(long seconds, Function<Root, T> probe) {
    return Deadline.within(
        seconds,
        deadline -> {
          try (Root root = new Root(new Folder("/"), deadline)) {
            return probe.apply(root);
          }
        });
  }

  /** SLURMD_NODENAME, otherwise the host's name. */
  public static String nodeName(Map<String, String> environment) {
    String named = environment.getOrDefault("SLURMD_NODENAME", "");
    return named.isEmpty()
        ? within(DEADLINE_SECONDS, root -> Machine.live(root).name(environment))
        : named;
  }

  /** Whether a mapped file would be a component, by its name alone. */
  public static boolean isComponent(String path) {
    return Catalogue.named(path).isPresent();
  }

  /** The host view. The caller's environment is used only for the node's name. */
  public static Fingerprint host(Map<String, String> environment) {
    return host(environment, null);
  }

  /** The same, without asking NVML again if {@code earlier} is of this boot and this driver. */
  public static Fingerprint host(Map<String, String> environment, @Nullable Fingerprint earlier) {
    return within(
        DEADLINE_SECONDS,
        root -> {
          Machine node = Machine.live(root);
          Supplier<Fingerprint> facts = node.facts(node.name(environment), Map.of(), earlier);
          Libraries system = Prediction.ofSystem(node.context(root, Map.of(), "/"), node.arch());
          Stack stack = new Stack(Hardware.UNKNOWN, system, Settings.NONE);
          return view(View.HOST, stack, Identity.UNKNOWN, root).on(facts.get());
        });
  }

  /**
   * The loaded view of processes that work together, without the host's facts, which {@link
   * Fingerprint#on} adds. Variables and limits are taken from the process with the most components.
   *
   * @param proc /proc, or a copy of these processes' folders in it
   * @throws BadInput if none of them can be read
   */
  public static Fingerprint loaded(String node, String proc, List<Long> pids) {
    return loaded(node, proc, pids, false);
  }

  /** The same, and with {@code everywhere} a search for copies out of the loader's reach. */
  public static Fingerprint loaded(String node, String proc, List<Long> pids, boolean everywhere) {
    return within(DEADLINE_SECONDS, root -> loaded(proc, pids, everywhere, root).named(node));
  }

  private static Fingerprint loaded(String proc, List<Long> pids, boolean everywhere, Root kernel) {
    List<RunningProcess> processes = new ArrayList<>();
    BadInput failure = new BadInput("no process is named");
    for (long pid : pids) {
      try {
        processes.add(new RunningProcess(kernel, proc, pid));
      } catch (BadInput e) {
        failure = e;
      }
    }
    if (processes.isEmpty()) {
      throw failure;
    }
    processes.sort(Comparator.comparingLong(RunningProcess::componentCount).reversed());
    RunningProcess main = processes.remove(0);
    processes.removeIf(other -> !other.fileNamespace().equals(main.fileNamespace()));
    try (Root root = new Root(Folder.rootOf(main.proc()), kernel.deadline())) {
      ProcessVariables variables = ProcessVariables.of(main);
      JobContext job =
          new JobContext(root, kernel, main.proc(), false, variables.values(), main.cwd());
      Observation observation = new Observation(job, Arch.ofThisMachine(), main, processes);
      Stack stack = observation.stack(everywhere);
      StartConditions start = Circumstances.ofRunning(job, observation.marks());
      Access access = JobAccess.read(job, stack.libraries());
      // If the process has ended, its files can no longer be reached, and would all seem to be
      // absent.
      if (kernel.target(main.proc() + "/root").isEmpty()) {
        throw new BadInput("process " + main.pid() + " ended while it was being read");
      }
      return view(
          View.LOADED, variables.qualify(stack), identity(job.environment(), access, start), root);
    }
  }

  /**
   * A fingerprint that a person asked for, which includes the host's facts.
   *
   * @param everywhere whether to search for copies that are out of the loader's reach
   * @throws BadInput if the target is missing, or is not what it claims
   */
  public static Fingerprint take(
      Target target, Map<String, String> environment, boolean everywhere) {
    if (target instanceof Target.InImage image) {
      try (SquashImage tree = SquashImage.open(image.file())) {
        String file = image.file().toAbsolutePath().toString();
        return predicted(tree, file, image.command(), environment, everywhere);
      }
    } else if (target instanceof Target.InRoot root) {
      String folder = realFolder(root.folder());
      Tree tree = folder.equals("/") ? null : new Folder(folder);
      return predicted(tree, null, root.command(), environment, everywhere);
    } else if (target instanceof Target.Pid process) {
      return within(
          DEADLINE_SECONDS,
          root -> {
            Machine node = Machine.live(root);
            Supplier<Fingerprint> facts = node.facts(node.name(environment), environment, null);
            return loaded("/proc", List.of(process.pid()), everywhere, root).on(facts.get());
          });
    }
    return predicted(null, null, ((Target.Here) target).command(), environment, everywhere);
  }

  private static String realFolder(Path folder) {
    try {
      if (!folder.toRealPath().toFile().isDirectory()) {
        throw new BadInput(folder + ": it is not a folder; for a .sqsh or .sif file use --image");
      }
      if (!Files.isReadable(folder) || !Files.isExecutable(folder)) {
        throw new BadInput(folder + ": permission denied");
      }
      return folder.toRealPath().toString();
    } catch (IOException e) {
      throw BadInput.of(folder, e);
    }
  }

  /** With no tree, the command is looked up on this machine. */
  private static Fingerprint predicted(
      @Nullable Tree tree,
      @Nullable String image,
      List<String> command,
      Map<String, String> environment,
      boolean everywhere) {
    return within(
        image == null ? DEADLINE_SECONDS : IMAGE_DEADLINE_SECONDS,
        here -> {
          try (Root root = tree == null ? here : new Root(tree, here.deadline())) {
            boolean captured = root != here && Machine.isCapture(root);
            boolean container = root != here && !captured;
            Machine node = new Machine(captured ? root : here, captured);
            Supplier<Fingerprint> facts = node.facts(node.name(environment), environment, null);
            boolean ownVariables = container && (image != null || root.has("/.singularity.d"));
            Map<String, String> variables =
                ownVariables ? ImageVariables.inside(root, environment) : environment;
            String folder = workingFolder(root, variables);
            // The shell that starts Stackprint sets PWD to a folder that a capture may not have.
            if (captured && !folder.equals("/") && !root.has(variables.getOrDefault("PWD", "/"))) {
              variables = new HashMap<>(variables);
              variables.put("PWD", folder);
            }
            JobContext job = node.context(root, variables, folder);
            TaskCommand task =
                container ? TaskCommand.whole(command, job) : TaskCommand.inner(command, job);
            Prediction prediction = Prediction.of(task.words(), task.job(), node.arch());
            if (container) {
              prediction.addHostDriver(name -> node.driverLibrary(name, environment));
            }
            Stack stack = prediction.stack(everywhere, image);
            // An image gets its devices and much of /etc only as it starts.
            Access access =
                container
                    ? null
                    : JobAccess.read(job.with(prediction.environment()), stack.libraries());
            LaunchCommand launch = new LaunchCommand(task.words());
            StartConditions start = prediction.start(task, launch, stack.libraries(), container);
            Identity identity = identity(launch.variables(prediction.environment()), access, start);
            return view(View.PREDICTED, stack, identity, root).on(facts.get());
          }
        });
  }

  /** A capture or an image may lack the caller's folder, and have the one that the job names. */
  private static String workingFolder(Root root, Map<String, String> variables) {
    return Stream.of(System.getProperty("user.dir"), variables.get("SLURM_SUBMIT_DIR"))
        .filter(folder -> folder != null && folder.startsWith("/") && root.has(folder))
        .findFirst()
        .orElse("/");
  }

  private static Identity identity(
      Map<String, String> variables, @Nullable Access access, @Nullable StartConditions start) {
    return new Identity(null, null, Map.of(), AllowList.ofIdentity(variables), access, start);
  }

  private static Fingerprint view(View view, Stack stack, Identity identity, Root root) {
    Libraries libraries = stack.libraries().unsureOf(root.deadline().missed());
    return new Fingerprint("unnamed", view, identity, stack.with(libraries));
  }

  /**
   * The components in one library file.
   *
   * @throws BadInput if it is missing, damaged or no component
   */
  public static List<Component> identify(Path file) {
    return within(DEADLINE_SECONDS, root -> identify(file, root));
  }

  private static List<Component> identify(Path file, Root root) {
    try {
      Library library =
          Library.at(root, file.toAbsolutePath().toString())
              .orElseThrow(() -> new BadInput(file + ": no such file or directory"));
      if (library.elf().arch() == null) {
        throw new BadInput(file + ": it is built for neither x86-64 nor aarch64");
      }
      List<Component> components = new ArrayList<>();
      Optional<Component> named = Catalogue.identify(library);
      (named.isPresent() ? named : Catalogue.identifyPlugin(library)).ifPresent(components::add);
      Catalogue.embeddedNccl(library)
          .filter(nccl -> Libraries.of(components).find(Software.NCCL).isEmpty())
          .ifPresent(components::add);
      if (components.isEmpty()) {
        throw new BadInput(file + ": it is an ELF file, but not a component that Stackprint knows");
      }
      return components;
    } catch (Unreadable e) {
      throw new BadInput(file + e.getMessage().substring(e.path().length()));
    }
  }
}
