package stackprint.internal.activity;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.job.JobRanks;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.job.StepRanks;
import stackprint.internal.launch.Background;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.RankActivity;
import stackprint.internal.model.activity.RankCollectives;
import stackprint.internal.model.activity.ResourceUse;
import stackprint.internal.model.evidence.NodeActivity;

/** Samples what one step's ranks on this node are doing. It runs as the job's user. */
public final class ActivitySampler {
  private static final int SAMPLES = 3;
  private static final long APART_MILLIS = 800;

  /**
   * The time allowed for reading stacks. On a node with hundreds of ranks, those not reached in
   * time get no stack.
   */
  private static final Duration STACK_TIME = Duration.ofSeconds(4);

  private static final Duration COMPILED_STACK_TIME = Duration.ofSeconds(3);
  private static final Duration NATIVE_STACK_TIME = Duration.ofSeconds(8);
  private static final int TOOLS_AT_ONCE = 4;

  /** The threads that PyTorch starts for a process group. */
  private static final Pattern GROUP_THREAD =
      Pattern.compile("pt_nccl_watchdg|pt_gloo_runloop|gloo_tcp_loop");

  private static final String NO_DUMPS =
      "The folder of Flight Recorder's dumps could not be read in time.";

  private final String node;
  private final StepRanks step;
  private final ActivityRequest request;
  private final Tools tools;
  private final Map<Long, ProcessSamples> samples = new LinkedHashMap<>();
  private final Set<String> unseen = new LinkedHashSet<>();

  public ActivitySampler(String node, JobRanks job, String stepName, ActivityRequest request) {
    this.node = node;
    this.request = request;
    step = job.of(stepName, ActivitySampler::hasProcessGroup);
    tools = new Tools(request.toolDir());
    for (StepRanks.Member rank : step.members()) {
      samples.put(rank.pid(), new ProcessSamples(rank.pid()));
      rank.children().forEach(child -> samples.put(child, new ProcessSamples(child)));
    }
  }

  private static boolean hasProcessGroup(long pid) {
    ProcFiles proc = ProcFiles.of(pid);
    return proc.list("task").stream()
        .anyMatch(
            thread -> GROUP_THREAD.matcher(proc.text("task/" + thread + "/comm")).lookingAt());
  }

  private ProcessSamples of(long pid) {
    return Objects.requireNonNull(samples.get(pid));
  }

  private static long now() {
    return System.nanoTime() / 1_000_000;
  }

  /**
   * It takes about two seconds.
   *
   * @param meanwhile other work, which is done in the pause after the first sample
   */
  public NodeActivity sample(@Nullable WatcherNotes notes, Runnable meanwhile) {
    List<ProcessSamples> ranks = step.members().stream().map(rank -> of(rank.pid())).toList();
    List<ProcessSamples> pythons =
        attachable(ranks.stream().filter(rank -> PythonStack.isPython(rank.proc)).toList());
    String pySpy = pythons.isEmpty() ? null : tools.find("py-spy").orElse(null);
    List<ProcessSamples> compiled =
        step.members().stream()
            .filter(StepRanks.Member::mapsMpi)
            .map(rank -> of(rank.pid()))
            .filter(rank -> !PythonStack.isPython(rank.proc) && KernelWait.mayAttach(rank.proc))
            .toList();
    CodeNames names = tools.codeNames();
    // These readings use a CPU, so they lie outside the time in which the ranks' use is measured.
    forEach(compiled, COMPILED_STACK_TIME, rank -> rank.readCompiledStack(names));
    StepCounters first = StepCounters.read(step, now());
    for (int i = 0; i < SAMPLES && !ranks.isEmpty(); i++) {
      Background.pause(Math.max(i == 0 ? 0 : 100, first.millis() + i * APART_MILLIS - now()));
      samples.values().forEach(ProcessSamples::readState);
      if (pySpy != null) {
        forEach(pythons, STACK_TIME, rank -> rank.readStack(pySpy));
      }
      if (i == 0) {
        meanwhile.run();
      }
    }
    StepCounters last = StepCounters.read(step, now());
    forEach(compiled, COMPILED_STACK_TIME, rank -> rank.readCompiledStack(names));
    if (pySpy != null) {
      List<ProcessSamples> children =
          step.members().stream()
              .flatMap(rank -> tellingChild(rank).stream())
              .filter(child -> PythonStack.isPython(child.proc))
              .toList();
      forEach(children, STACK_TIME, child -> child.readStack(pySpy));
      if (!pythons.stream().allMatch(ProcessSamples::hasStack)) {
        unseen.add("py-spy gave no stack for some ranks.");
      }
    } else if (!pythons.isEmpty()) {
      unseen.add("Python stacks need py-spy, which an admin can install on the nodes.");
    }
    if (request.nativeStacks()) {
      readNativeStacks(attachable(ranks));
    }
    return describe(first, last, notes);
  }

  /** The ranks whose memory this process may read. */
  private List<ProcessSamples> attachable(List<ProcessSamples> ranks) {
    List<ProcessSamples> allowed =
        ranks.stream().filter(rank -> KernelWait.mayAttach(rank.proc)).toList();
    if (allowed.size() < ranks.size()) {
      unseen.add(
          whyNotAttached(ProcFiles.text(Path.of("/proc/sys/kernel/yama/ptrace_scope")).strip()));
    }
    return allowed;
  }

  static String whyNotAttached(String yamaScope) {
    String start = "The kernel forbids attaching to the ranks, so there are no stacks. ";
    return switch (yamaScope) {
      case "1" ->
          start
              + "An admin can run: sysctl kernel.yama.ptrace_scope=0. Or begin your program with:"
              + " import ctypes; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1), 0, 0, 0)";
      case "2" -> start + "An admin can run: sysctl kernel.yama.ptrace_scope=0";
      case "3" -> start + "kernel.yama.ptrace_scope is 3, which only a reboot can change.";
      default -> start + "An admin can run, on the node: py-spy dump --nonblocking --pid PID";
    };
  }

  private void readNativeStacks(List<ProcessSamples> ranks) {
    List<String> tool = NativeStack.tool(tools).orElse(null);
    if (tool == null) {
      unseen.add("C stacks need eu-stack or gdb, which an admin can install on the nodes.");
      return;
    }
    for (int i = 0; i < 2; i++) {
      Background.pause(i * APART_MILLIS);
      forEach(ranks, NATIVE_STACK_TIME, rank -> rank.readNativeStack(tool));
    }
    if (!ranks.stream().allMatch(ProcessSamples::hasNativeStack)) {
      unseen.add(
          "Some ranks have no C stack. One that is paused, or blocked in the kernel, is left alone.");
    }
  }

  /** Starts no new read once the time is up, but waits for those that have started. */
  static void forEach(
      List<ProcessSamples> processes, Duration time, Consumer<ProcessSamples> read) {
    long end = now() + time.toMillis();
    Semaphore free = new Semaphore(TOOLS_AT_ONCE);
    for (int i = 0; i < processes.size() && now() < end; i++) {
      ProcessSamples process = processes.get(i);
      free.acquireUninterruptibly();
      Runnable work =
          () -> {
            try {
              read.accept(process);
            } finally {
              free.release();
            }
          };
      Background.daemon("stack", work).start();
    }
    free.acquireUninterruptibly(TOOLS_AT_ONCE);
  }

  /**
   * The child whose state says the most. A data loader that is waiting for work sleeps on a queue
   * or reads a pipe, which says nothing.
   */
  private Optional<ProcessSamples> tellingChild(StepRanks.Member rank) {
    List<ProcessState> telling =
        List.of(
            ProcessState.STOPPED,
            ProcessState.BLOCKED,
            ProcessState.RUNNING,
            ProcessState.SLEEPING);
    return rank.children().stream()
        .map(this::of)
        .filter(
            child -> {
              KernelWait wait = child.kernelWait();
              return switch (wait.state()) {
                case SLEEPING -> ProcessActivity.ON_A_TIMER.equals(wait.waitsOn());
                case BLOCKED -> wait.file() != null || !"a pipe".equals(wait.waitsOn());
                default -> telling.contains(wait.state());
              };
            })
        .min(Comparator.comparing(child -> telling.indexOf(child.kernelWait().state())));
  }

  private NodeActivity describe(
      StepCounters first, StepCounters last, @Nullable WatcherNotes notes) {
    Map<ProcessActivity, Integer> doings = new LinkedHashMap<>();
    Function<ProcessSamples, Integer> place =
        process -> doings.computeIfAbsent(process.activity(), key -> doings.size());
    Set<GpuUse> gpus = new LinkedHashSet<>();
    List<RankActivity> ranks = new ArrayList<>();
    boolean takesInput =
        Sockets.serves(step)
            || last.ranks().values().stream().anyMatch(rank -> rank.main().interactive());
    for (StepRanks.Member rank : step.members()) {
      ResourceUse use = last.useSince(first, rank, step.size()).orElse(null);
      if (use != null) {
        Optional<GpuUse> gpu = GpuReader.of(step, rank, notes == null ? List.of() : notes.gpus());
        gpu.ifPresent(gpus::add);
        takesInput |= KernelWait.ON_A_CONNECTION.equals(of(rank.pid()).kernelWait().waitsOn());
        ranks.add(
            new RankActivity(
                rank.number(),
                rank.pid(),
                place.apply(of(rank.pid())),
                tellingChild(rank).map(place).orElse(null),
                use,
                rank.mapsMpi() && Sockets.hasPeers(rank.pid()),
                gpu.map(GpuUse::index).orElse(null),
                dumpOf(rank).orElse(null)));
      }
    }
    return new NodeActivity(
        node,
        step.name(),
        takesInput ? step.setup().takingInput() : step.setup(),
        ranks,
        List.copyOf(doings.keySet()),
        List.copyOf(gpus),
        last.throttledPercentSince(first),
        notes == null ? null : notes.history(),
        List.copyOf(unseen),
        request.ras() && step.position() == 0 ? RasQuery.ask(step, node) : null);
  }

  /** The dumps may be on the very file system that is hanging. */
  private Optional<RankCollectives> dumpOf(StepRanks.Member rank) {
    Integer number = rank.number();
    Instant started =
        ProcessHandle.of(rank.pid()).flatMap(process -> process.info().startInstant()).orElse(null);
    if (number == null
        || started == null
        || unseen.contains(NO_DUMPS)
        || !hasProcessGroup(rank.pid())) {
      return Optional.empty();
    }
    Path folder = Path.of("/proc/" + rank.pid() + "/cwd");
    try {
      return Background.within(
          Duration.ofSeconds(2),
          () ->
              FlightRecord.prefixes(step.variables()).stream()
                  .flatMap(
                      prefix ->
                          FlightRecord.ofRun(folder.resolve(prefix + number), number, started)
                              .stream())
                  .filter(dump -> dump.size() == 0 || dump.size() == step.size())
                  .map(FlightRecord::collectives)
                  .findFirst());
    } catch (IOException e) {
      unseen.add(NO_DUMPS);
      return Optional.empty();
    }
  }
}
