package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;

/** What in srun's settings, release and plugins would stop a step or starve its tasks. */
final class SrunObstacles {
  private final JobContext job;
  private final SrunOptions options;
  private final SlurmSetup slurm;

  SrunObstacles(JobContext job, SrunOptions options) {
    this.job = job;
    this.options = options;
    slurm = new SlurmSetup(job);
  }

  /** The facts that stand beside the command's options. */
  Map<String, String> read() {
    Map<String, String> facts = new HashMap<>();
    if (!options.rest().contains(":")) {
      besideTasksPerGpu().ifPresent(name -> facts.put("beside-tasks-per-gpu", name));
    }
    if (dropsCpusPerTask()) {
      facts.put("cpus-dropped", bindsTasks() ? "bound" : "unbound");
    }
    List<List<String>> plugins = slurm.spankPlugins();
    if (plugins.stream().anyMatch(line -> line.get(0).equals("required") && isGone(line.get(1)))) {
      facts.put("spank-lacks", "plugin");
    } else if (BatchScript.runs(job) && has("container-image") && !has("nodelist")) {
      plugins.stream()
          .filter(line -> line.get(1).contains("pyxis"))
          .findFirst()
          .flatMap(this::lackOfPyxis)
          .ifPresent(lack -> facts.put("spank-lacks", lack));
    }
    return facts;
  }

  private boolean has(String option) {
    return options.values().containsKey(option);
  }

  /** The option or the variable through which srun gets a setting. */
  private Optional<String> source(String option) {
    String variable = "SLURM_" + option.toUpperCase(Locale.ROOT).replace('-', '_');
    return has(option)
        ? Optional.of("--" + option)
        : Optional.of(variable).filter(name -> !job.variable(name).isEmpty());
  }

  private Optional<String> besideTasksPerGpu() {
    return source("ntasks-per-gpu")
        .flatMap(
            given ->
                Stream.of("gpus-per-task", "gpus-per-socket", "ntasks-per-node", "tres-per-task")
                    .filter(name -> !name.startsWith("tres") || refusesTres())
                    .flatMap(name -> source(name).stream())
                    .findFirst());
  }

  /** Slurm 23.02 added --tres-per-task. From 25.05.1, its variable is refused only for GPUs. */
  private boolean refusesTres() {
    String release = slurm.release();
    return release.matches("2[34]\\..*")
        || (release.matches("(2[5-9]|[3-9]\\d)\\..*")
            && (has("tres-per-task") || job.variable("SLURM_TRES_PER_TASK").contains("gres/gpu")));
  }

  /** From 23.11, srun reads SLURM_CPUS_PER_TASK again. */
  private boolean dropsCpusPerTask() {
    return (BatchScript.runs(job) || AllocationShell.isOnJobsNode(job))
        && SrunOptions.number(job.variable("SLURM_CPUS_PER_TASK")) > 1
        && job.variable("SRUN_CPUS_PER_TASK").isEmpty()
        && !has("cpus-per-task")
        && source("tres-per-task").or(() -> source("cpus-per-gpu")).isEmpty()
        && !binding().matches(".*\\b(no|none|mask_\\w+|map_\\w+|sockets|ldoms)\\b.*")
        && slurm.release().matches("22\\.05|23\\.02");
  }

  private String binding() {
    return options.text("cpu-bind") + options.text("cpu_bind") + job.variable("SLURM_CPU_BIND");
  }

  /** Tasks that are not bound share all the CPUs that the job has on their node. */
  private boolean bindsTasks() {
    return has("exact")
        || has("exclusive")
        || (binding() + slurm.setting("TaskPluginParam")).matches("(?i).*(cores|threads).*");
  }

  /** slurmd makes the runtime folder only as it starts. */
  private Optional<String> lackOfPyxis(List<String> line) {
    String folder =
        line.stream()
            .filter(word -> word.startsWith("runtime_path="))
            .map(word -> word.substring(word.indexOf('=') + 1))
            .findFirst()
            .orElse("/run/pyxis");
    // A capture need not have /run at all.
    if (job.root().has("/run") && isGone(folder)) {
      return Optional.of("runtime-folder");
    }
    if (isGone(options.text("container-image")) && !has("container-name")) {
      return Optional.of("image");
    }
    return Stream.of(options.text("container-mounts").split(","))
        .filter(mount -> isGone(mount.split(":", -1)[0]) && !mount.contains("nofail"))
        .findFirst()
        .map(mount -> "mount");
  }

  private boolean isGone(String path) {
    return path.startsWith("/") && job.root().isMissing(path);
  }
}
