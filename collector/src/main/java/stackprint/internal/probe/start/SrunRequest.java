package stackprint.internal.probe.start;

import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.probe.settings.JobContext;

/** What an srun command asks for, beside what the job that it runs in was given. */
final class SrunRequest {
  private static final Pattern CPUS = Pattern.compile("(\\d{1,5})(?:\\(x(\\d{1,5})\\))?");

  private final JobContext job;
  private final List<String> words;
  private final Map<String, String> values;
  private final Map<String, String> facts = new HashMap<>();

  /** {@code words} follow srun. Its options end at the first word that is not one. */
  SrunRequest(JobContext job, List<String> words) {
    this.job = job;
    this.words = words;
    values = SrunOptions.of(words).values();
  }

  /** The facts that stand beside the command's options. */
  Map<String, String> read() {
    facts.putAll(new SrunObstacles(job, SrunOptions.of(words)).read());
    if (job.variable("SLURM_JOB_ID").isEmpty()
        || !job.variable("SLURM_HET_SIZE").isEmpty()
        || mentions(":|--jobid.*|--het-group.*")) {
      return facts;
    }
    int nodes = count(values.getOrDefault("nodes", "").split("-", -1)[0]);
    int tasks = count(values.getOrDefault("ntasks", ""));
    // srun lowers the number of nodes to the number of tasks.
    put("step-nodes", tasks > 0 ? Math.min(nodes, tasks) : nodes);
    if (!mentions("-O|--overcommit") && job.variable("SLURM_OVERCOMMIT").isEmpty()) {
      long cpus = (long) tasks * Math.max(1, count(values.getOrDefault("cpus-per-task", "")));
      put("step-cpus", cpus);
      put("job-cpus", cpus > 0 ? sumOf(job.variable("SLURM_JOB_CPUS_PER_NODE")) : 0);
    }
    addListedNodes();
    addGpus();
    addInheritedMask();
    addLostPath();
    return facts;
  }

  private void addListedNodes() {
    String list = values.getOrDefault("nodelist", "");
    // A list with a slash names a file, and a name with a dot may be a node's other name.
    if (!list.matches("[\\w,\\[\\]-]+")) {
      return;
    }
    try {
      Hostlist listed = Hostlist.parse(list);
      Hostlist own = Hostlist.parse(job.variable("SLURM_JOB_NODELIST"));
      put("nodes-outside", own.isEmpty() ? 0 : listed.minus(own).size());
      if (!list.contains("[")
          && list.split(",").length > listed.size()
          && !mentions(".*arbitrary.*")
          && job.variable("SLURM_DISTRIBUTION").isEmpty()) {
        put("distinct-nodes", listed.size());
      }
    } catch (BadInput e) {
      // srun will say what is wrong with the list.
    }
  }

  /** Only the batch script's own variables show which GPUs the whole job has. */
  private void addGpus() {
    boolean asks =
        values.getOrDefault("gres", "").matches("gpu(:[a-zA-Z]\\w*)?(:[1-9]\\d*)?")
            || List.of("gpus", "gpus-per-node", "gpus-per-task").stream()
                .anyMatch(name -> values.getOrDefault(name, "").matches("(\\w+:)?[1-9]\\d*"));
    if (asks
        && !job.variable("SLURM_PROCID").isEmpty()
        && job.variable("SLURM_STEP_ID").isEmpty()
        && job.environment().keySet().stream()
            .noneMatch(name -> name.matches("SLURM_.*(GPU|GRES).*|.*_VISIBLE_DEVICES"))) {
      facts.put("gpus-outside", "yes");
    }
    if (BatchScript.runs(job) && job.variable("SLURM_JOB_NUM_NODES").equals("1")) {
      put("step-gpus", SrunOptions.gpus(SrunOptions.of(words).gpusOnNode()));
    }
  }

  /** Unless ALL is among them, the tasks get only the variables that the option names. */
  private void addLostPath() {
    String kept = values.getOrDefault("export", job.variable("SLURM_EXPORT_ENV"));
    List<String> command = SrunOptions.of(words).rest();
    if (BatchScript.runs(job)
        && !kept.matches("(?is)|(.*,)?(ALL|PATH)\\b.*")
        && !command.isEmpty()
        && !command.get(0).contains("/")
        && new Compilers(job)
            .onPath(command.get(0))
            .filter(file -> !file.matches("(/usr(/local)?)?/s?bin/[^/]*"))
            .isPresent()) {
      facts.put("path-lost", "yes");
    }
  }

  /** A step gives its tasks their masks in SLURM_CPU_BIND, and sbatch passes that on. */
  private void addInheritedMask() {
    String masks = job.variable("SLURM_CPU_BIND").replaceFirst("^.*mask_cpu:", "");
    String own = new JobUser(job).field("Cpus_allowed").replace(",", "");
    if (!BatchScript.runs(job) || mentions("--cpu[-_]bind.*") || !own.matches("\\p{XDigit}+")) {
      return;
    }
    String first = masks.split(",", -1)[0];
    if (first.matches("0x\\p{XDigit}+")
        && new BigInteger(first.substring(2), 16).and(new BigInteger(own, 16)).signum() == 0) {
      facts.put("mask-outside", "yes");
    }
  }

  /** Slurm gives a count for each node in a list such as 72(x2),36. */
  static long sumOf(String list) {
    long all = 0;
    for (Matcher part = CPUS.matcher(list); part.find(); ) {
      all += (long) count(part.group(1)) * (part.group(2) == null ? 1 : count(part.group(2)));
    }
    return all;
  }

  private boolean mentions(String pattern) {
    return words.stream().anyMatch(word -> word.matches(pattern));
  }

  private void put(String fact, long count) {
    if (count > 0) {
      facts.put(fact, String.valueOf(count));
    }
  }

  private static int count(String text) {
    return SrunOptions.number(text);
  }
}
