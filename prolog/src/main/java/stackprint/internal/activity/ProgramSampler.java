package stackprint.internal.activity;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.job.StepRanks;
import stackprint.internal.launch.Background;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProgramPart;
import stackprint.internal.model.activity.ProgramWait;
import stackprint.internal.model.activity.RankActivity;
import stackprint.internal.model.activity.ResourceUse;
import stackprint.internal.model.evidence.NodeActivity;
import stackprint.internal.model.value.Paths;

/**
 * Samples the main program of a job that has no ranks, and that program's children. It runs as the
 * job's user, and pauses nothing.
 */
public final class ProgramSampler {
  private static final int SAMPLES = 5;
  private static final long APART_MILLIS = 250;

  /** A loop that sleeps between its tries uses less of a CPU than this. */
  private static final int COMPUTING_PERCENT = 50;

  private static final Duration STACK_TIME = Duration.ofSeconds(3);

  /** The source may be on the very file system that is hanging. */
  private static final Duration SOURCE_TIME = Duration.ofSeconds(2);

  /** While one of these has a child, the child is the program. */
  private static final Set<String> WRAPPERS =
      Set.of(
          "bash sh dash zsh ksh tcsh csh time timeout xargs flock starter starter-suid".split(" "));

  /** One process. */
  private static final class Sampled {
    final ProcessSamples samples;
    final ProcFiles proc;
    final long parent;
    final List<ProgramWait> waits = new ArrayList<>();

    Sampled(long pid) {
      samples = new ProcessSamples(pid);
      proc = samples.proc;
      parent = ProcFiles.number(ProcFiles.field(proc.text("status"), "PPid"));
    }

    ProgramWait usualWait() {
      return Collections.max(waits, Comparator.comparing(one -> Collections.frequency(waits, one)));
    }
  }

  private final String node;
  private final StepRanks job;
  private final Tools tools;
  private final Map<Long, Sampled> all = new LinkedHashMap<>();
  private boolean sourceIsSlow;

  public ProgramSampler(String node, StepRanks job, Tools tools) {
    this.node = node;
    this.job = job;
    this.tools = tools;
    job.members().stream()
        .flatMap(one -> Stream.concat(Stream.of(one.pid()), one.children().stream()))
        .forEach(pid -> all.put(pid, new Sampled(pid)));
  }

  /** The program's first process comes first. There is none if the job is a server or is moving. */
  public NodeActivity sample() {
    List<StepRanks.Member> each =
        all.keySet().stream()
            .map(pid -> new StepRanks.Member(pid, null, List.of(), false))
            .toList();
    StepRanks apart = new StepRanks(job.name(), 0, node, each, job.setup(), 1, false, Map.of());
    StepCounters first = StepCounters.read(apart, System.nanoTime() / 1_000_000);
    for (int i = 0; i < SAMPLES; i++) {
      Background.pause(APART_MILLIS);
      all.values().forEach(one -> one.waits.add(ProgramWaits.of(one.proc)));
    }
    StepCounters last = StepCounters.read(apart, System.nanoTime() / 1_000_000);
    Map<Long, ResourceUse> uses = new LinkedHashMap<>();
    each.forEach(one -> last.useSince(first, one, 1).ifPresent(use -> uses.put(one.pid(), use)));
    all.keySet().retainAll(uses.keySet());
    uses.forEach(
        (pid, use) -> {
          if (use.cpuPercent() >= COMPUTING_PERCENT) {
            Collections.fill(Objects.requireNonNull(all.get(pid)).waits, ProgramWait.COMPUTING);
          }
        });
    boolean stuck =
        !Sockets.serves(job) && uses.values().stream().noneMatch(ResourceUse::progressed);
    List<Sampled> program = stuck ? mainProgram() : List.of();
    readStacks(program);
    List<ProcessActivity> doings = new ArrayList<>();
    List<RankActivity> processes = new ArrayList<>();
    for (Sampled one : program) {
      ResourceUse use = Objects.requireNonNull(uses.get(one.proc.pid()));
      processes.add(
          new RankActivity(null, one.proc.pid(), doings.size(), null, use, false, null, null));
      doings.add(describe(one, !doings.isEmpty()));
    }
    return new NodeActivity(
        node, job.name(), job.setup(), processes, doings, List.of(), 0, null, List.of(), null);
  }

  /**
   * A program that computes counts before one that waits, and tee or a later command of a pipeline
   * counts last. Among equals the newest counts, since a script starts its monitors first. Of a
   * pipeline whose commands all read, the first counts.
   */
  private List<Sampled> mainProgram() {
    List<Sampled> real = all.values().stream().filter(one -> !isHelper(one)).toList();
    return real.stream()
        .filter(one -> real.stream().noneMatch(other -> isUnder(one, other)))
        .map(
            eldest ->
                Stream.concat(Stream.of(eldest), real.stream().filter(one -> isUnder(one, eldest)))
                    .toList())
        .max(
            Comparator.comparing(
                    (List<Sampled> family) ->
                        family.stream().anyMatch(one -> one.usualWait() == ProgramWait.COMPUTING))
                .thenComparing(family -> !readsStdin(family.get(0)))
                .thenComparing(family -> !isSystemTool(family.get(0)))
                .thenComparing(
                    family -> family.get(0).proc.pid() * (readsStdin(family.get(0)) ? -1 : 1)))
        .orElse(List.of());
  }

  private static boolean readsStdin(Sampled process) {
    return process.usualWait() == ProgramWait.STDIN;
  }

  private static boolean isSystemTool(Sampled process) {
    return process.proc.link("exe").matches("(/usr)?/s?bin/.*")
        && !PythonStack.isPython(process.proc);
  }

  private boolean isHelper(Sampled process) {
    boolean waitsForAnother =
        process.usualWait() == ProgramWait.CHILD
            || all.values().stream().anyMatch(other -> other.parent == process.proc.pid());
    return (WRAPPERS.contains(Paths.name(process.proc.link("exe"))) && waitsForAnother)
        || process.proc.text("cmdline").contains("multiprocessing.resource_tracker");
  }

  private boolean isUnder(Sampled process, Sampled ancestor) {
    Sampled up = all.get(process.parent);
    for (int i = 0; up != null && !up.equals(ancestor) && i < all.size(); i++) {
      up = all.get(up.parent);
    }
    return ancestor.equals(up);
  }

  private void readStacks(List<Sampled> program) {
    CodeNames names = tools.codeNames();
    Optional<String> pySpy = tools.find("py-spy");
    ActivitySampler.forEach(
        program.stream().map(one -> one.samples).toList(),
        STACK_TIME,
        process -> {
          process.readState();
          if (PythonStack.isPython(process.proc)) {
            pySpy.ifPresent(process::readStack);
          } else {
            process.readCompiledStack(names);
            process.readCompiledStack(names);
          }
        });
  }

  private ProcessActivity describe(Sampled process, boolean child) {
    KernelWait now = KernelWait.of(process.proc);
    Optional<PythonStack> stack = process.samples.lastStack().map(PythonStack::sinceFork);
    ProgramWait wait =
        stack
            .map(one -> ProgramWaits.refined(process.usualWait(), one))
            .orElse(process.usualWait());
    Optional<CodeNames.Place> place =
        stack
            .flatMap(PythonStack::usersPlace)
            .or(() -> Optional.ofNullable(process.samples.position().place()));
    String name = process.proc.text("comm").strip();
    String note =
        wait == ProgramWait.FILE_LOCK ? ProgramWaits.lockHolder(process.proc).orElse(null) : null;
    if (!child && PythonStack.isPython(process.proc) && tools.find("py-spy").isEmpty()) {
      note = Objects.requireNonNullElse(note, "its line would be shown if the nodes had py-spy");
    }
    ProgramPart bare = new ProgramPart(wait, child, name, null, note);
    return new ProcessActivity(
        now.state(),
        null,
        now.file(),
        place.map(CodeNames.Place::words).orElse(null),
        stack.map(PythonStack::words).orElse(List.of()),
        List.of(),
        false,
        false,
        null,
        place.map(known -> withSource(bare, process.proc, known)).orElse(bare));
  }

  private ProgramPart withSource(ProgramPart part, ProcFiles proc, CodeNames.Place place) {
    try {
      return sourceIsSlow
          ? part
          : Background.within(
              SOURCE_TIME,
              () -> SourceFile.at(proc, place).map(source -> quoting(part, source)).orElse(part));
    } catch (IOException e) {
      sourceIsSlow = true;
      return part;
    }
  }

  private static ProgramPart quoting(ProgramPart part, SourceFile source) {
    if (part.doing() != ProgramWait.TIMER) {
      return new ProgramPart(part.doing(), part.child(), part.name(), source.line(), part.note());
    }
    Optional<String> lock = source.oldLockFile();
    return new ProgramPart(
        lock.isPresent() ? ProgramWait.OLD_LOCK_FILE : ProgramWait.TIMER,
        part.child(),
        part.name(),
        source.line(),
        lock.or(source::loop).orElse(null));
  }
}
