package stackprint.internal.probe.start;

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
  private static final Map<String, String> SHORT =
      Map.of("N", "nodes", "n", "ntasks", "c", "cpus-per-task", "w", "nodelist", "G", "gpus");

  /** The other options whose value may be the next word. */
  private static final String WITH_VALUE =
      "[ACDJeimoptx]|gres|gpus-per-(node|task)|ntasks-per-node|mpi|mem|time|cpu-bind|output|error";

  private static final Pattern OPTION = Pattern.compile("-(\\w)(.*)|--([\\w-]+)=?(.*)");
  private static final Pattern CPUS = Pattern.compile("(\\d{1,5})(?:\\(x(\\d{1,5})\\))?");

  private final JobContext job;
  private final List<String> words;
  private final Map<String, String> values = new HashMap<>();
  private final Map<String, String> facts = new HashMap<>();

  /** {@code words} follow srun. Its options end at the first word that is not one. */
  SrunRequest(JobContext job, List<String> words) {
    this.job = job;
    this.words = words;
    for (int i = 0; i < words.size(); i++) {
      Matcher option = OPTION.matcher(words.get(i));
      if (!option.matches()) {
        break;
      }
      int group = option.group(1) != null ? 1 : 3;
      String name = SHORT.getOrDefault(option.group(group), option.group(group));
      String value = option.group(group + 1);
      boolean takesValue = SHORT.containsValue(name) || name.matches(WITH_VALUE);
      if (takesValue && value.isEmpty() && i + 1 < words.size()) {
        value = words.get(++i);
      }
      values.put(name, value);
    }
  }

  /** The facts that stand beside the command's options. */
  Map<String, String> read() {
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
      put("job-cpus", cpus > 0 ? jobCpus() : 0);
    }
    addListedNodes();
    addGpus();
    return facts;
  }

  private void addListedNodes() {
    String list = values.getOrDefault("nodelist", "");
    // A list with a slash names a file.
    if (!list.matches("[\\w.,\\[\\]-]+")) {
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
  }

  /** SLURM_JOB_CPUS_PER_NODE is a list such as 72(x2),36. */
  private long jobCpus() {
    long all = 0;
    for (Matcher part = CPUS.matcher(job.variable("SLURM_JOB_CPUS_PER_NODE")); part.find(); ) {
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
    return text.matches("\\d{1,7}") ? Integer.parseInt(text) : 0;
  }
}
