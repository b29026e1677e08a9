package stackprint.internal.probe.start;

import static stackprint.internal.probe.start.SrunOptions.number;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;

/** The CPUs, memory and CPU time that a job has on its node, and what its command would take. */
final class JobResources {
  private static final Pattern HEAP = Pattern.compile("(?i)-Xmx(\\d{1,7})([mg])");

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
    if (!command.isEmpty() && Paths.name(command.get(0)).equals("java")) {
      addHeap(command);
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

  /** The JVM's options end at its class or jar, and a later one replaces an earlier. */
  private void addHeap(List<String> command) {
    for (int i = 1; i < command.size() && !command.get(i).equals("-jar"); i++) {
      Matcher heap = HEAP.matcher(command.get(i));
      if (heap.matches()) {
        boolean gibibytes = heap.group(2).toLowerCase(Locale.ROOT).equals("g");
        put("heap-mib", Long.parseLong(heap.group(1)) << (gibibytes ? 10 : 0));
      }
    }
    // HotSpot reserves 1 GiB for classes beside a heap of under 32 GiB, unless options say less.
    long heapMib = Long.parseLong(facts.getOrDefault("heap-mib", "0"));
    if (heapMib < 32 << 10
        && command.stream().noneMatch(word -> word.matches("@.*|-XX:.*(Compressed|Metaspace).*"))
        && Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
            .allMatch(name -> job.variable(name).isEmpty())) {
      put("reserved-mib", heapMib + 1024);
    }
    long ofCpus = (long) number(job.variable("SLURM_MEM_PER_CPU")) * givenCpus();
    put("given-mib", Math.max(number(job.variable("SLURM_MEM_PER_NODE")), ofCpus));
  }

  /** Slurm passes on the limits of the login node, where processes often get little CPU time. */
  private void addCpuTime() {
    Long limit = JobSettings.softLimit(job.kernel().lines(job.proc() + "/limits"), "Max cpu time");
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
