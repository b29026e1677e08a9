package stackprint.internal.probe.start;

import static stackprint.internal.probe.start.SrunOptions.number;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;

/** The step that an srun in a batch script, or in the shell of salloc, would start. */
final class PlannedStep {
  /** Any other option, such as one for a container, may change what the tasks run or see. */
  private static final String KNOWN =
      "[AJKOWeilmopstuvx]|nodes|ntasks|cpus-per-task|nodelist|gpus|gres|gpus-per-(node|task)|mpi"
          + "|ntasks-per-(node|core|socket)|time|hint|mem(-per-[cg]pu)?|[cg]pu[-_]bind|output|error"
          + "|export|job-name|distribution|partition|account|wait|threads-per-core|cpus-per-gpu"
          + "|exclude|label|unbuffered|verbose|quiet|kill-on-bad-exit|exclusive|exact|overlap"
          + "|overcommit|oversubscribe";

  private static final String PLACES_TASKS =
      "|[Cr]|ntasks-per-gpu|gpus-per-socket|tres-per-task|(mem|tres)[-_]bind|cpu-freq|constraint"
          + "|relative|resv-ports|cores-per-socket|sockets-per-node|gres-flags|qos|no-kill|whole";

  private static final String UNKNOWN_VARIABLES =
      "SLURM_(HET_SIZE|TASK_PROLOG|CONTAINER)|SRUN_CONTAINER|PYXIS_.*" + "|_?SLURM_SPANK_.*";

  private static final List<String> MASKS =
      List.of("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES");

  private final JobContext job;
  private final SrunOptions options;
  private final int nodes;
  private final int tasks;

  private PlannedStep(JobContext job, SrunOptions options) {
    this.job = job;
    this.options = options;
    int asked = options.count("nodes");
    int most = asked > 0 ? asked : number(job.variable("SLURM_JOB_NUM_NODES"));
    int each = number(setting("ntasks-per-node", "SLURM_NTASKS_PER_NODE"));
    int inherited = number(job.variable("SLURM_NTASKS"));
    if (options.count("ntasks") > 0) {
      tasks = options.count("ntasks");
    } else if (each > 0 && (options.count("ntasks-per-node") > 0 || inherited == 0)) {
      tasks = each * most;
    } else if (asked > 0 && asked != number(job.variable("SLURM_JOB_NUM_NODES"))) {
      tasks = 0; // Releases of Slurm differ in whether the job's count still holds.
    } else {
      tasks = inherited > 0 ? inherited : most;
    }
    nodes = Math.min(most, tasks);
  }

  /** Empty unless this is one of the job's nodes, and all of srun's settings are understood. */
  static Optional<PlannedStep> of(SrunOptions options, JobContext job) {
    boolean understood =
        keepsEnvironment(options, job)
            && options.values().keySet().stream().allMatch(name -> name.matches(KNOWN))
            && options.text("nodes").matches("\\d*")
            && job.variable("SLURM_NTASKS_PER_GPU").isEmpty()
            && job.variable("SLURM_HOSTFILE").isEmpty()
            && !AllocationShell.seesOthersGpus(job);
    return understood
        ? Optional.of(new PlannedStep(job, options)).filter(PlannedStep::isPredictable)
        : Optional.empty();
  }

  /** Whether the tasks get the batch script's files and variables, wherever they are put. */
  static boolean keepsEnvironment(SrunOptions options, JobContext job) {
    return (BatchScript.runs(job) || AllocationShell.isOnJobsNode(job))
        && !options.rest().isEmpty()
        && !options.rest().contains(":")
        && options.values().keySet().stream().allMatch(name -> name.matches(KNOWN + PLACES_TASKS))
        && options
            .values()
            .getOrDefault("export", job.variable("SLURM_EXPORT_ENV"))
            .matches("(?i)|all")
        && job.environment().keySet().stream().noneMatch(name -> name.matches(UNKNOWN_VARIABLES));
  }

  private boolean isPredictable() {
    return nodes > 0 && (nodes == 1 || options.text("nodelist").isEmpty()) && gpusOfTask() >= 0;
  }

  private String setting(String option, String variable) {
    return options.values().getOrDefault(option, job.variable(variable));
  }

  /** 0 if a task sees all the GPUs that the batch script does; -1 if the number is not known. */
  private int gpusOfTask() {
    String binding = setting("gpu-bind", "SLURM_GPU_BIND") + job.variable("SLURM_TRES_BIND");
    String each = setting("gpus-per-task", "SLURM_GPUS_PER_TASK");
    String onNode = options.gpusOnNode();
    if (binding.matches(".*(single|per_task):1|.*map_gpu.*")) {
      return 1;
    }
    if (!binding.matches("|.*none") || options.values().containsKey("gpus")) {
      return -1;
    }
    String count = each.isEmpty() || !binding.isEmpty() ? onNode : each;
    if (count.isEmpty()) {
      return options.text("gres").isEmpty() ? 0 : -1;
    }
    int gpus = SrunOptions.gpus(count);
    return gpus > 0 ? gpus : -1;
  }

  /** The CPUs that a task has at most, if the batch script may run on {@code ofScript}. */
  int cpusOfTask(int ofScript) {
    int asked = options.count("cpus-per-task");
    // The first node may have fewer tasks than the mean.
    int least = Math.max(1, number(job.variable("SLURM_CPUS_PER_TASK")));
    return asked > 0 ? asked : Math.max(least, ofScript / (tasks / nodes));
  }

  /** Those of the first task on the step's last node, where a mistake about ranks would show. */
  Map<String, String> variables() {
    Map<String, String> all = new HashMap<>(job.environment());
    all.put(JobSettings.PLANNED_STEP, "1");
    Stream.of("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS")
        .forEach(name -> all.put(name, String.valueOf(tasks)));
    Stream.of("SLURM_STEP_NUM_NODES", "SLURM_NNODES")
        .forEach(name -> all.put(name, String.valueOf(nodes)));
    Stream.of("SLURM_STEP_ID", "SLURM_STEPID", "SLURM_LOCALID").forEach(name -> all.put(name, "0"));
    all.put("SLURM_NODEID", String.valueOf(nodes - 1));
    // With a rank and no mask, a task would seem to have no GPU. salloc's shell has neither.
    all.computeIfPresent("SLURM_PROCID", (name, own) -> String.valueOf(tasks - tasks / nodes));
    all.put("SLURM_STEP_NODELIST", job.variable("SLURM_JOB_NODELIST"));
    if (nodes == 1) {
      all.put("SLURM_TASKS_PER_NODE", String.valueOf(tasks));
    }
    Map.of(
            "mpi",
            "SLURM_MPI_TYPE",
            "cpus-per-task",
            "SLURM_CPUS_PER_TASK",
            "ntasks-per-node",
            "SLURM_NTASKS_PER_NODE",
            "gpus-per-task",
            "SLURM_GPUS_PER_TASK",
            "gpus-per-node",
            "SLURM_GPUS_PER_NODE",
            "cpus-per-gpu",
            "SLURM_CPUS_PER_GPU",
            "gpu-bind",
            "SLURM_GPU_BIND")
        .forEach(
            (option, variable) -> {
              if (!options.text(option).isEmpty()) {
                all.put(variable, options.text(option));
              }
            });
    if (options.count("cpus-per-task") > 0) {
      all.remove("SLURM_TRES_PER_TASK");
    }
    int gpus = gpusOfTask();
    for (String mask : gpus > 0 ? MASKS : List.<String>of()) {
      all.computeIfPresent(
          mask, (name, list) -> String.join(",", Stream.of(list.split(",")).limit(gpus).toList()));
    }
    return all;
  }
}
