package stackprint.internal.job;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import stackprint.internal.model.activity.StepSetup;

/**
 * A job whose programs have no peers, in the form of one step. The batch script and each one-task
 * srun is a member, whatever it has loaded.
 */
public final class WholeJob {
  /** No real step has this name. */
  public static final String STEP = "whole-job";

  /** A larger job is a task farm, in which no one program speaks for all. */
  private static final int MOST_PROCESSES = 256;

  private static final int MOST_STEPS = 8;

  private WholeJob() {}

  /** It has no members if the job has several ranks, or may be at work on another node. */
  static StepRanks of(JobRanks job, Map<Long, JobProcess> processes, String node) {
    Map<Long, JobProcess> own =
        processes.values().stream()
            .filter(one -> !one.isIgnored())
            .collect(
                Collectors.toMap(JobProcess::pid, one -> one, (a, b) -> a, LinkedHashMap::new));
    Map<Long, List<Long>> families = new LinkedHashMap<>();
    if (processes.size() <= MOST_PROCESSES
        && job.stepNames().size() <= MOST_STEPS
        && job.batchScript().isPresent()
        && runsOnlySingleTasksHere(job.sruns(), processes, own)
        && !job.hasStepOfSeveralRanks()) {
      for (JobProcess process : own.values()) {
        long eldest = eldest(process, own);
        List<Long> descendants = families.computeIfAbsent(eldest, pid -> new ArrayList<>());
        if (eldest != process.pid()) {
          descendants.add(process.pid());
        }
      }
    }
    List<StepRanks.Member> members = new ArrayList<>();
    families.forEach((pid, under) -> members.add(new StepRanks.Member(pid, null, under, false)));
    return new StepRanks(STEP, 0, node, members, StepSetup.UNKNOWN, 1, false, Map.of());
  }

  private static boolean runsOnlySingleTasksHere(
      List<Long> sruns, Map<Long, JobProcess> processes, Map<Long, JobProcess> own) {
    List<JobProcess> tasks = own.values().stream().filter(one -> one.step().numbered()).toList();
    // Each srun forks a helper of the same name.
    long launched =
        processes.values().stream()
            .filter(one -> sruns.contains(one.pid()) && !sruns.contains(one.status().parent()))
            .count();
    return tasks.stream().allMatch(one -> one.count("SLURM_STEP_NUM_TASKS") <= 1)
        && launched <= tasks.stream().map(JobProcess::step).distinct().count();
  }

  private static long eldest(JobProcess process, Map<Long, JobProcess> own) {
    JobProcess eldest = process;
    for (int i = 0; i < ProcessTable.MAX_ANCESTORS; i++) {
      eldest = own.getOrDefault(eldest.status().parent(), eldest);
    }
    return eldest.pid();
  }
}
