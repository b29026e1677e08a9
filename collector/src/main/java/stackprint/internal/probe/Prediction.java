package stackprint.internal.probe;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.hardware.Hardware;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.settings.Launch;
import stackprint.internal.model.settings.MpiUse;
import stackprint.internal.model.settings.Settings;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.stack.Via;
import stackprint.internal.probe.components.Catalogue;
import stackprint.internal.probe.components.ComponentKind;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.elf.Fatbin;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.loader.LinkCheck;
import stackprint.internal.probe.loader.LinkMap;
import stackprint.internal.probe.loader.Loaded;
import stackprint.internal.probe.loader.Lookup;
import stackprint.internal.probe.program.Program;
import stackprint.internal.probe.program.PythonEnvironment;
import stackprint.internal.probe.program.PythonLoads;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;
import stackprint.internal.probe.start.Circumstances;
import stackprint.internal.probe.start.LaunchCommand;
import stackprint.internal.probe.start.StartReader;
import stackprint.internal.probe.start.TaskCommand;

/** What a command would load; or, with no command, all that the loader would find. */
final class Prediction {
  private final JobContext job;
  private final ViewBuilder builder;
  private final LoadTracker tracker;
  private final DlopenTargets dlopens;
  private final @Nullable Program program;
  private final @Nullable PythonEnvironment environment;
  private final @Nullable PythonLoads python;
  private final Arch arch;
  private final List<UnmetRequirement> unopened = new ArrayList<>();
  private boolean mpiGuessed;

  private Prediction(JobContext job, Arch arch, @Nullable Program program, boolean modules) {
    this.job = job;
    this.arch = arch;
    this.program = program;
    builder = new ViewBuilder(job, arch, program == null ? null : program.executable());
    tracker = builder.tracker();
    dlopens = new DlopenTargets(tracker, job, module -> modules);
    environment =
        program == null || program.python() == null
            ? null
            : new PythonEnvironment(program.python());
    python = environment == null ? null : environment.loads();
  }

  static Prediction of(List<String> command, JobContext job, Arch arch) {
    Program program = command.isEmpty() ? null : Program.of(command, job);
    return new Prediction(program == null ? job : program.job(), arch, program, true);
  }

  /** The system's own libraries. This runs for every job, so modules and links are not checked. */
  static Libraries ofSystem(JobContext system, Arch arch) {
    Prediction prediction = new Prediction(system, arch, null, false);
    prediction.load();
    LinkFaults unchecked = new LinkFaults(prediction.tracker, opened -> false);
    return prediction.builder.libraries(
        prediction.components(), List.of(), unchecked, List.of(), false);
  }

  /** The job's variables, with what {@code env} sets in the command. */
  Map<String, String> environment() {
    return job.environment();
  }

  /** Lets the job have the node's driver libraries, as a container runtime would. */
  void addHostDriver(LinkMap.Fallback driver) {
    tracker.map().fallBackOn(driver);
  }

  Stack stack(boolean everywhere, @Nullable String image) {
    load();
    String unfollowed = program == null ? null : program.unfollowed();
    List<Component> found = components();
    LinkFaults links = new LinkFaults(tracker, opened -> unfollowed == null);
    // A wrapper's libraries are not known, so what the loader would find is only reachable.
    Libraries libraries =
        unfollowed == null
            ? builder
                .libraries(found, List.of(), links, List.of(), everywhere)
                .withStrays(dlopens.strays(found, Set.of()))
            : builder.libraries(List.of(), found, links, List.of(), everywhere).withNothingAbsent();
    String path = program == null ? null : program.path();
    Settings settings = JobSettings.read(job, dlopens.conf(), path, unfollowed, image);
    Launch launch =
        settings.launch().using(new GpuAllocation(job).leavesOutCommand(), mpiUse(libraries));
    Stack stack = new Stack(Hardware.UNKNOWN, libraries, settings.with(launch));
    return environment == null ? stack : environment.addTo(stack);
  }

  /** How the command would start, given the libraries of its {@link #stack}. */
  @Nullable StartConditions start(
      TaskCommand task, LaunchCommand command, Libraries libraries, boolean inImage) {
    if (program == null) {
      return Circumstances.ofRunning(job, Map.of());
    }
    StartConditions start =
        new StartReader(job, task, command, environment)
            .read(libraries, program.executable(), loadedFiles(), unopened, inImage);
    Map<String, String> facts = new HashMap<>();
    new GpuAllocation(job)
        .shareWithoutGpu()
        .ifPresent(share -> facts.put("share-without-gpu", share));
    if (!inImage) {
      facts.putAll(new PackageLibraries(job, arch).read(program.path(), task.words()));
    }
    if (environment != null) {
      facts.putAll(environment.facts());
    }
    for (Map.Entry<String, String> fact : facts.entrySet()) {
      start = start.withOption(fact.getKey(), fact.getValue());
    }
    // If a file system did not answer, all that is on it would seem to be missing.
    return job.root().deadline().missed().isEmpty() ? start : null;
  }

  private @Nullable MpiUse mpiUse(Libraries libraries) {
    if (mpiGuessed) {
      return MpiUse.POSSIBLE;
    }
    Loaded executable = tracker.map().search().program();
    return executable == null
        ? null
        : MpiCallers.predicted(libraries, executable.library(), loadedFiles());
  }

  private List<Library> loadedFiles() {
    return tracker.map().files().stream().map(Loaded::library).toList();
  }

  private List<Component> components() {
    return new ComponentLister(
            tracker, soname -> python == null ? Optional.empty() : python.inWheels(soname))
        .of(file -> true);
  }

  private void load() {
    tracker.start(job.environment());
    Loaded executable = tracker.map().search().program();
    if (executable == null) {
      Catalogue.KINDS.forEach(this::openNearest);
    } else if (python != null && environment != null) {
      PythonLoader loader = new PythonLoader(tracker, python, executable);
      loader.load(python.extensions(), LinkFault.IMPORT);
      mpiGuessed = loader.guessMpi4py();
      unopened.addAll(new XlaLibraries(tracker, environment, executable).open(arch));
      unopened.addAll(new CudaBindings(tracker, environment, job, executable).open());
    } else if (hasGpuCode(executable)) {
      // nvcc links the CUDA runtime statically unless it is told not to.
      dlopens.openDriver(executable, null);
    }
    dlopens.openAll();
    if (executable == null) {
      dlopens.openPluginsWithoutNccl();
    }
  }

  private boolean hasGpuCode(Loaded file) {
    try {
      return Fatbin.in(file.library().elf());
    } catch (Unreadable e) {
      tracker.cannotRead(file.path(), e);
      return false;
    }
  }

  /** Opens the soname that the earliest search rule finds. In a tie, the newest wins. */
  private void openNearest(ComponentKind kind) {
    LinkMap map = tracker.map();
    String best = null;
    Via earliest = Via.SYSTEM;
    for (String soname : kind.sonames()) {
      // An unversioned name is meant for the linker, and counts only if no real soname is found.
      if (tracker.finds(soname, null) && (best == null || !soname.endsWith(".so"))) {
        Via rule =
            map.lookUp(new Loaded.Request(null, soname)) instanceof Lookup.Found found
                ? found.via()
                : Via.PATH;
        if (map.find(soname).isPresent()) {
          return;
        } else if (rule.compareTo(earliest) < 0) {
          best = soname;
          earliest = rule;
        }
      }
    }
    if (best != null) {
      tracker.open(best, null, null, null);
    } else if (!kind.sonames().isEmpty()
        && (map.isWholeSystem() || !LinkCheck.isToolchain(kind.sonames().get(0)))) {
      tracker.noteAbsent(kind.name(), kind.sonames(), null);
    }
  }
}
