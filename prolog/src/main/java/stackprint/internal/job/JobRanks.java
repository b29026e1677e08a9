package stackprint.internal.job;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** A job's processes on this node at one look, as the ranks of its steps. They never change. */
public final class JobRanks {
  public static final JobRanks NONE = new JobRanks(Map.of(), List.of(), "");

  private final Map<Long, JobProcess> processes;
  private final List<LocalStep> locals;
  private final String node;
  private volatile @Nullable Boolean severalRanks;

  JobRanks(Map<Long, JobProcess> processes, List<LocalStep> locals, String node) {
    this.processes = processes;
    this.locals = locals;
    this.node = node;
  }

  /** The names by which other nodes know the steps that have loaded something. */
  public List<String> stepNames() {
    return locals.stream().map(LocalStep::nameForPeers).distinct().toList();
  }

  /** The newest step that srun started here, though it may have loaded nothing yet. */
  public Optional<String> newestNumberedStep() {
    return processes.values().stream()
        .filter(one -> one.step().numbered() && !one.isIgnored())
        .map(one -> LocalStep.nameOf(one, processes, node))
        .reduce((earlier, later) -> later);
  }

  public boolean hasStepOfSeveralRanks() {
    Boolean known = severalRanks;
    if (known == null) {
      known =
          stepNames().stream()
              .map(name -> of(name, pid -> false))
              .anyMatch(step -> step.size() > 1 || step.members().size() > 1);
      severalRanks = known;
    }
    return known;
  }

  public boolean has(long pid) {
    return processes.containsKey(pid);
  }

  /** The processes of srun and mpirun, through which the ranks' output passes. */
  public List<Long> launchers() {
    return processes.values().stream()
        .filter(one -> one.isIgnored() && one.variable("STACKPRINT_ITSELF").isEmpty())
        .map(JobProcess::pid)
        .toList();
  }

  /** The batch script's own process, if it runs on this node. */
  public Optional<Long> batchScript() {
    return processes.values().stream()
        .filter(one -> one.step().step().equals("batch") && !one.isIgnored())
        .map(JobProcess::pid)
        .findFirst();
  }

  public List<Long> sruns() {
    return processes.values().stream()
        .filter(
            one ->
                one.status().name().equals("srun") && one.variable("STACKPRINT_ITSELF").isEmpty())
        .map(JobProcess::pid)
        .toList();
  }

  /** The variables of a step's first process. Only a few are kept. */
  public Map<String, String> variablesOf(LocalStep step) {
    return Optional.ofNullable(processes.get(step.pids().get(0)))
        .map(JobProcess::variables)
        .map(StepVariables::kept)
        .orElse(Map.of());
  }

  /** The variable's value in the oldest process that has it; empty if none has. */
  public String variable(String name) {
    return processes.values().stream()
        .map(one -> one.variable(name))
        .filter(value -> !value.isEmpty())
        .findFirst()
        .orElse("");
  }

  /** See {@link WholeJob}. */
  public StepRanks whole() {
    return WholeJob.of(this, processes, node);
  }

  /**
   * One step's ranks, of which there may be none.
   *
   * @param hasJoined whether a process is known to have joined a process group. That finds ranks
   *     which no variable numbers.
   */
  public StepRanks of(String stepName, LongPredicate hasJoined) {
    List<LocalStep> parts =
        locals.stream().filter(one -> one.nameForPeers().equals(stepName)).toList();
    Set<String> names = new HashSet<>(List.of(stepName));
    for (LocalStep part : parts) {
      JobProcess member = Objects.requireNonNull(processes.get(part.pids().get(0)));
      names.add(LocalStep.nameOf(member, processes, node));
    }
    List<JobProcess> members =
        processes.values().stream()
            .filter(
                one -> !one.isIgnored() && names.contains(LocalStep.nameOf(one, processes, node)))
            .toList();
    return new RankFinder(processes, members, hasJoined)
        .ranks(stepName, parts.isEmpty() ? null : parts.get(0));
  }
}
