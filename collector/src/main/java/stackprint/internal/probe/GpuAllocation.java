package stackprint.internal.probe;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.config.Config;
import stackprint.internal.model.settings.AllowList;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.components.Catalogue;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.settings.JobContext;

/**
 * Works out whether Slurm left a step without a GPU. Slurm then unsets CUDA_VISIBLE_DEVICES, so the
 * variables look just like those at a site that does not allocate GPUs, where a job may use them
 * all. Only slurm.conf distinguishes the two.
 */
final class GpuAllocation {
  /** gres.conf can turn the vendors' variables off. SLURM_JOB_GPUS stays set under --gres=none. */
  private static final List<String> GRANTS =
      List.of("SLURM_GPUS_ON_NODE", "SLURM_STEP_GPUS", AllowList.DEVICES, "ROCR_VISIBLE_DEVICES");

  private static final int MOST_ANCESTORS = 32;
  private static final int MOST_INCLUDES = 64;
  private static final int MOST_BYTES = 4 << 20;

  private final JobContext job;
  private final Root kernel;
  private int includes;

  GpuAllocation(JobContext job) {
    this.job = job;
    this.kernel = job.kernel();
  }

  /** Whether a command that starts with the job's variables gets no GPU. */
  boolean leavesOutCommand() {
    return isTask(job.environment()) && withholds(job.environment());
  }

  /**
   * For a task that shows no sign of a GPU, where slurm.conf cannot be found: "part" if the job has
   * less than half of the node's CPUs, and otherwise "whole". A site that lets jobs share a GPU
   * node almost always allocates its GPUs.
   */
  Optional<String> shareWithoutGpu() {
    if (!isTask(job.environment())
        || job.environment().keySet().stream()
            .anyMatch(name -> name.matches("SLURM_.*GPU.*|.*_VISIBLE_DEVICES"))
        || slurmConf(job.environment()).isPresent()) {
      return Optional.empty();
    }
    String given = job.variable("SLURM_CPUS_ON_NODE");
    int last =
        kernel
            .match("/sys/devices/system/cpu/online", "^0-(\\d{1,5})$")
            .map(Integer::parseInt)
            .orElse(0);
    return Optional.of(
        given.matches("\\d{1,5}") && 2 * Integer.parseInt(given) <= last ? "part" : "whole");
  }

  /** Whether these processes have no GPU. The job's variables are those of one of them. */
  boolean leavesOut(List<RunningProcess> processes) {
    // Without ConstrainDevices, a job can take a GPU that it never asked for.
    if (grants(job.environment()) || processes.stream().anyMatch(RunningProcess::mapsGpu)) {
      return false;
    }
    if (isTask(job.environment())) {
      return withholds(job.environment());
    }
    // Apptainer's --cleanenv and "env -i" drop Slurm's variables, but an ancestor may have them.
    String proc = job.proc();
    for (int i = 0; i < MOST_ANCESTORS; i++) {
      Optional<String> parent = kernel.match(proc + "/status", "^PPid:\\s*([1-9]\\d*)");
      if (parent.isEmpty()) {
        break;
      }
      proc = Paths.parent(proc) + "/" + parent.get();
      if (kernel.value(proc + "/comm").orElse("").equals("slurmstepd")) {
        // No ancestor has them. A step that uses a GPU loads the driver's library, and is read
        // again when it does.
        return processes.stream().noneMatch(GpuAllocation::mapsDriver) && withholds(Map.of());
      }
      Map<String, String> variables = variablesOf(proc);
      if (isTask(variables)) {
        return withholds(variables);
      }
    }
    return false;
  }

  /** salloc's shell and a Prolog have a job's id too, but only a task has a rank. */
  private static boolean isTask(Map<String, String> variables) {
    return variables.containsKey("SLURM_JOB_ID") && variables.containsKey("SLURM_PROCID");
  }

  private static boolean grants(Map<String, String> variables) {
    return GRANTS.stream().anyMatch(variables::containsKey);
  }

  private static boolean mapsDriver(RunningProcess process) {
    return process.files().stream()
        .flatMap(path -> Catalogue.named(path).stream())
        .anyMatch(List.of(Software.CUDA_DRIVER, Software.HIP)::contains);
  }

  private Map<String, String> variablesOf(String proc) {
    Map<String, String> variables = new HashMap<>();
    for (String entry : kernel.text(proc + "/environ", MOST_BYTES).orElse("").split("\0")) {
      String[] halves = entry.split("=", 2);
      variables.putIfAbsent(halves[0], halves.length > 1 ? halves[1] : "");
    }
    return variables;
  }

  /** slurm.conf is read on the node, since a container seldom has it. */
  private boolean withholds(Map<String, String> variables) {
    return !grants(variables)
        && slurmConf(variables).filter(file -> allocatesGpus(file, Paths.parent(file))).isPresent();
  }

  private Optional<String> slurmConf(Map<String, String> variables) {
    return Stream.concat(
            Config.slurmConfs(variables).stream(), Config.slurmConfs(Map.of()).stream())
        .map(job::path)
        .filter(kernel::has)
        .findFirst();
  }

  private boolean allocatesGpus(String file, String folder) {
    Matcher line =
        Pattern.compile(
                "(?im)^[ \\t]*(?:GresTypes[ \\t]*=[ \\t]*\"?([\\w,]+)|Include[ \\t]+(\\S+))")
            .matcher(kernel.text(file, MOST_BYTES).orElse(""));
    while (line.find()) {
      if (line.group(1) != null
          ? List.of(line.group(1).toLowerCase(Locale.ROOT).split(",")).contains("gpu")
          : ++includes <= MOST_INCLUDES
              && allocatesGpus(Paths.join(folder, line.group(2)), folder)) {
        return true;
      }
    }
    return false;
  }
}
