package stackprint.internal.probe.start;

import static stackprint.internal.probe.start.SrunOptions.number;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;

/** The CPUs, memory and CPU time that a job has on its node, and what its command would take. */
final class JobResources {
  private final JobContext job;
  private final Map<String, String> facts = new HashMap<>();

  JobResources(JobContext job) {
    this.job = job;
  }

  /** How many CPUs a list such as 0-63,128-191 names; 0 if it is no such list. */
  static int countOf(String list) {
    int count = 0;
    for (String range : list.split(",", -1)) {
      if (!range.matches("\\d{1,5}(-\\d{1,5})?")) {
        return 0;
      }
      String[] ends = range.split("-", -1);
      count += Integer.parseInt(ends[ends.length - 1]) - Integer.parseInt(ends[0]) + 1;
    }
    return Math.max(0, count);
  }

  int onlineCpus() {
    return countOf(job.kernel().value("/sys/devices/system/cpu/online").orElse(""));
  }

  /** The facts that stand beside the command's options. */
  Map<String, String> read(List<String> command, boolean hasPool) {
    put("given-cpus", givenCpus());
    put("online-cpus", hasPool ? onlineCpus() : 0);
    put("blas-threads", number(job.variable("OPENBLAS_NUM_THREADS")));
    JavaHeap heap = new JavaHeap(job, command);
    if (heap.isOfJava()) {
      put("heap-mib", heap.mebibytes());
      put("reserved-mib", heap.reservedMebibytes());
      addMemory(heap.mebibytes());
    }
    if (!job.variable("SLURM_JOB_ID").isEmpty()) {
      addCpuTime();
      // Open MPI takes its slots from this list, which is there even if no tasks were asked for.
      boolean counted = job.variable("SLURM_NTASKS").isEmpty();
      put("slurm-slots", counted ? SrunRequest.sumOf(job.variable("SLURM_TASKS_PER_NODE")) : 0);
    }
    return facts;
  }

  /** The most that the scheduler gave the job on one node. */
  private int givenCpus() {
    if (!job.variable("SLURM_JOB_ID").isEmpty()) {
      return Stream.of(job.variable("SLURM_JOB_CPUS_PER_NODE").split(","))
          .mapToInt(part -> number(part.replaceFirst("\\(.*", "")))
          .max()
          .orElse(0);
    }
    // Grid Engine and LSF count the whole job's. A job with one may still have its node to itself.
    int slots = Math.max(number(job.variable("NSLOTS")), number(job.variable("LSB_DJOB_NUMPROC")));
    return slots > 1 ? slots : 0;
  }

  private void addMemory(long heap) {
    long ofCpus = (long) number(job.variable("SLURM_MEM_PER_CPU")) * givenCpus();
    long given = Math.max(number(job.variable("SLURM_MEM_PER_NODE")), ofCpus);
    put("given-mib", given);
    if (given > 0 && heap >= 2 * given && enforcesMemory()) {
      facts.put("heap-twice-limit", "yes");
    }
  }

  private boolean enforcesMemory() {
    return new SlurmSetup(job)
        .file()
        .map(conf -> Paths.parent(conf) + "/cgroup.conf")
        .flatMap(conf -> job.root().match(conf, "(?i)^\\s*ConstrainRAMSpace\\s*=\\s*(yes)"))
        .isPresent();
  }

  /** Slurm passes on the limits of the login node, where processes often get little CPU time. */
  private void addCpuTime() {
    Long limit = JobSettings.softLimit(job.limits(), "Max cpu time");
    if (limit == null || limit <= 0) {
      return;
    }
    put("cpu-minutes", Math.max(1, limit / 60));
    String start = job.variable("SLURM_JOB_START_TIME");
    String end = job.variable("SLURM_JOB_END_TIME");
    if (start.matches("\\d{1,12}") && end.matches("\\d{1,12}")) {
      put("job-minutes", (Long.parseLong(end) - Long.parseLong(start)) / 60);
    }
  }

  private void put(String fact, long count) {
    if (count > 0) {
      facts.put(fact, String.valueOf(count));
    }
  }
}
