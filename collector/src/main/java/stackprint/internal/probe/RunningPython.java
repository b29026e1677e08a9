package stackprint.internal.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.loader.Loaded;
import stackprint.internal.probe.program.Python;
import stackprint.internal.probe.program.PythonEnvironment;
import stackprint.internal.probe.program.PythonLoads;
import stackprint.internal.probe.settings.JobContext;

/**
 * Adds a running Python's packages and imports to its view. They come from its script and not from
 * what it has mapped so far, so that a slow node has the same ones as the rest.
 */
final class RunningPython {
  private static final int MOST_ANCESTORS = 8;

  private final JobContext job;
  private final List<RunningProcess> processes;
  private final TreeSet<String> mapped = new TreeSet<>();

  /** The first process is the one that the view describes. */
  RunningPython(JobContext job, List<RunningProcess> processes) {
    this.job = job;
    this.processes = processes;
  }

  /** Also adds the marks of its code to {@code marks}. */
  Stack addTo(Stack stack, Map<String, String> marks, Library interpreter, Arch arch) {
    Python python = call(interpreter.path()).orElse(null);
    if (python == null) {
      return stack;
    }
    PythonEnvironment environment = new PythonEnvironment(python);
    marks.putAll(environment.marks());
    List<LinkFault> ahead = faultsAhead(environment.loads(), stack.libraries(), interpreter, arch);
    return environment.addTo(stack.with(stack.libraries().failing(ahead)));
  }

  /**
   * A worker that has set its title, or that multiprocessing started, runs its parent's program.
   */
  private Optional<Python> call(String interpreter) {
    Optional<Python> found = Optional.empty();
    Optional<RunningProcess> next = Optional.of(processes.get(0));
    for (int i = 0; i < MOST_ANCESTORS; i++) {
      if (next.isEmpty() || !next.get().executable().equals(Optional.of(interpreter))) {
        break;
      }
      Optional<Python> own = Python.running(interpreter, next.get().command(), job);
      if (own.isPresent() && !own.get().isSpawned()) {
        return own;
      }
      found = found.or(() -> own);
      next = next.get().parentInStep();
    }
    return found;
  }

  /**
   * An extension that is mapped has linked successfully. One that is not mapped yet may be about to
   * fail. Its loading is simulated separately from the view, since it has not happened.
   */
  private List<LinkFault> faultsAhead(
      PythonLoads loads, Libraries known, Library interpreter, Arch arch) {
    processes.forEach(process -> process.files().forEach(path -> mapped.add(Paths.name(path))));
    processes.forEach(process -> process.deleted().forEach(path -> mapped.add(Paths.name(path))));
    Map<String, String> extensions = loads.extensions();
    if (extensions.keySet().stream().allMatch(this::isMapped)) {
      return List.of();
    }
    LoadTracker tracker = new ViewBuilder(job, arch, interpreter).tracker();
    tracker.start(job.environment());
    Loaded program = Objects.requireNonNull(tracker.map().search().program());
    new PythonLoader(tracker, loads, program).load(extensions, null);
    List<LinkFault> faults =
        new ArrayList<>(
            new LinkFaults(
                    tracker, opened -> opened.owner() != null && !isMapped(opened.first().opened()))
                .faults(known.components(), List.of()));
    faults.removeIf(
        fault ->
            isMapped(fault.neededBy())
                || (fault.kind() == LinkFault.Kind.LIBRARY && isMapped(fault.name())));
    return faults;
  }

  /** By its name alone, since the program may have found another copy. libz.so.1.3 is libz.so.1. */
  private boolean isMapped(String file) {
    String next = mapped.ceiling(Paths.name(file));
    return next != null && next.startsWith(Paths.name(file));
  }
}
