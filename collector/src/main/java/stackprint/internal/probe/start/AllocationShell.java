package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.Map;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.probe.settings.JobContext;

/** The shells that salloc starts. From them, srun and mpirun work as they do in a batch script. */
final class AllocationShell {
  /** With use_interactive_step, the shell is this step's one task, on the job's first node. */
  private static final String INTERACTIVE_STEP = "4294967290";

  private AllocationShell() {}

  /** What a launcher has to go on. The interactive step holds no CPUs, and is not in its way. */
  static JobContext forLauncher(JobContext job) {
    if (!job.variable("SLURM_STEP_ID").equals(INTERACTIVE_STEP)) {
      return job;
    }
    Map<String, String> variables = new HashMap<>(job.environment());
    variables.keySet().removeIf(name -> name.matches("SLURM_(STEP|PTY_).*"));
    return job.with(variables);
  }

  /**
   * Whether this is a shell outside any step, on one of the job's nodes. A login node has other
   * hardware and libraries than the tasks will find.
   */
  static boolean isOnJobsNode(JobContext job) {
    if (job.variable("SLURM_JOB_ID").isEmpty()
        || !(job.variable("SLURM_PROCID") + job.variable("SLURM_STEP_NUM_TASKS")).isEmpty()) {
      return false;
    }
    String host = job.kernel().value("/proc/sys/kernel/hostname").orElse("").split("\\.", -1)[0];
    try {
      return Hostlist.parse(job.variable("SLURM_JOB_NODELIST")).contains(host);
    } catch (BadInput e) {
      return false;
    }
  }

  /** Whether the shell may see GPUs that the job's tasks will not get. */
  static boolean seesOthersGpus(JobContext job) {
    return isOnJobsNode(job)
        && job.environment().keySet().stream().noneMatch(name -> name.endsWith("_VISIBLE_DEVICES"))
        && (job.kernel().has("/proc/driver/nvidia") || job.kernel().has("/sys/class/kfd"));
  }
}
