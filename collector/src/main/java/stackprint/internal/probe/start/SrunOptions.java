package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The words that follow srun, taken apart.
 *
 * @param values each option by its long name, where it has one here; a flag's value is empty
 * @param rest the words from the first that is not an option
 */
record SrunOptions(Map<String, String> values, List<String> rest) {
  private static final Map<String, String> SHORT =
      Map.of("N", "nodes", "n", "ntasks", "c", "cpus-per-task", "w", "nodelist", "G", "gpus");

  /** The other options whose value may be the next word. */
  private static final String WITH_VALUE =
      "[ACDJWeimoprtx]|gres|gpus-per-(node|task)|n?tasks-per-(node|gpu|core|socket)|mpi|time|hint"
          + "|mem(-per-[cg]pu)?|[cg]pu[-_]bind|output|error|export|job-name|distribution|partition"
          + "|account|wait|threads-per-core|cpus-per-gpu|exclude|constraint|relative|qos|cpu-freq"
          + "|gpus-per-socket|tres-per-task|(mem|tres)[-_]bind|cores-per-socket|sockets-per-node"
          + "|gres-flags|container-(image|mounts|name|workdir)";

  private static final Pattern OPTION = Pattern.compile("-(\\w)(.*)|--([\\w-]+)=?(.*)");

  static SrunOptions of(List<String> words) {
    Map<String, String> values = new HashMap<>();
    int at = 0;
    for (; at < words.size(); at++) {
      Matcher option = OPTION.matcher(words.get(at));
      if (!option.matches()) {
        break;
      }
      int group = option.group(1) != null ? 1 : 3;
      String name = SHORT.getOrDefault(option.group(group), option.group(group));
      String value = option.group(group + 1);
      boolean takesValue = SHORT.containsValue(name) || name.matches(WITH_VALUE);
      if (takesValue && value.isEmpty() && at + 1 < words.size()) {
        value = words.get(++at);
      }
      values.put(name.replaceFirst("^tasks-", "ntasks-"), value);
    }
    return new SrunOptions(values, words.subList(at, words.size()));
  }

  /** Empty if the option is not given. */
  String text(String name) {
    return values.getOrDefault(name, "");
  }

  /** 0 if the option is not given, or is not a number. */
  int count(String name) {
    return number(text(name));
  }

  /** The GPUs in a value such as 2, a100:2 or gpu:a100:2; 0 if it has no count. */
  static int gpus(String text) {
    return number(text.replaceFirst("^(gpu:)?([a-zA-Z]\\w*:)?", ""));
  }

  /** What the step asks for on each node. --gres also names disks, shards and other resources. */
  String gpusOnNode() {
    return values.getOrDefault("gpus-per-node", text("gres").startsWith("gpu") ? text("gres") : "");
  }

  static int number(String text) {
    return text.matches("\\d{1,7}") ? Integer.parseInt(text) : 0;
  }
}
