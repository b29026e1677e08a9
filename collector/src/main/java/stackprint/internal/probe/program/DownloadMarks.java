package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.probe.host.NetworkTables;
import stackprint.internal.probe.settings.JobContext;

/**
 * Whether a Python program needs the internet, in a job that cannot reach it.
 *
 * @param source the text of the user's own files
 * @param sure the statements that are sure to run
 */
record DownloadMarks(Python python, String source, List<String> sure) {
  private static final String HUB_NAME = "\\w[\\w.-]*+/\\w[\\w.-]*+";
  private static final String LOADS =
      "\\b(?:from_pretrained|SentenceTransformer|snapshot_download|LLM)\\(\\s*+(?:\\w+ ?= ?)?";
  private static final Pattern IN_CODE =
      Pattern.compile("(?m)^[^#\\n]*?" + LOADS + "[\"']([^\"'\\n]*+)");
  private static final Pattern IN_COMMAND =
      Pattern.compile(
          "(?:^| )(?:serve|--(?:pretrained[-_])?model(?:[-_](?:name[-_]or[-_]path|id|path))?)[ =](\\S++)");

  private static final Pattern USES_HUB =
      Pattern.compile("from_pretrained|(?:import|from) (?:transformers|diffusers|vllm|sglang)\\b");

  /** With any of these, the program may find its files in another place, or by another way. */
  private static final Pattern OWN_WAY =
      Pattern.compile("(?i:proxy)|cache[-_](dir|folder)|download[-_]dir|HF_|_CACHE|chdir|dotenv");

  Map<String, String> find() {
    JobContext job = python.job();
    Map<String, String> marks = new HashMap<>();
    String command = String.join(" ", python.arguments());
    boolean offline =
        Stream.of("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")
            .anyMatch(name -> job.variable(name).matches("(?i)1|true|yes|on"));
    if ((!offline && !new NetworkTables(job).hasNoWayOut()) || OWN_WAY.matcher(command).find()) {
      return marks;
    }
    // A client may only pass such a name on to a server.
    List<String> named = USES_HUB.matcher(source).find() ? names(IN_COMMAND, command) : List.of();
    // Which of the names in the code is the one that is sure to be loaded cannot be told.
    if (named.isEmpty() && sure.stream().anyMatch(Pattern.compile(LOADS + "\"").asPredicate())) {
      named = names(IN_CODE, source);
    }
    if (!named.isEmpty()
        && !OWN_WAY.matcher(source).find()
        && job.environment().keySet().stream()
            .noneMatch(name -> name.matches("HF_ENDPOINT|.*MODELSCOPE.*"))
        && named.stream().allMatch(this::isOnlyOnTheHub)) {
      marks.put("uncached-model", offline ? "offline" : "unrouted");
    }
    if (sure.stream().anyMatch(text -> text.contains("wandb.init("))
        && !Pattern.compile("(?i)proxy|offline|disabled|dryrun|WANDB_[MBD]|\\bmode ?=|\\*\\*\\w")
            .matcher(source)
            .find()
        && Stream.of("WANDB_MODE", "WANDB_BASE_URL", "WANDB_DISABLED")
            .allMatch(name -> job.variable(name).isEmpty())
        && Stream.of(job.cwd(), job.variable("HOME") + "/.config", job.variable("WANDB_DIR"))
            .noneMatch(folder -> job.root().has(folder + "/wandb/settings"))
        && new NetworkTables(job).hasNoWayOut()) {
      marks.put("reports-online", "yes");
    }
    return marks;
  }

  private static List<String> names(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(found -> found.group(1)).toList();
  }

  private boolean isOnlyOnTheHub(String name) {
    JobContext job = python.job();
    if (!name.matches(HUB_NAME) || !job.root().isMissing(job.path(name.split("/", -1)[0]))) {
      return false;
    }
    List<String> caches = new ArrayList<>();
    for (String variable :
        List.of(
            "HF_HUB_CACHE",
            "HUGGINGFACE_HUB_CACHE",
            "TRANSFORMERS_CACHE",
            "SENTENCE_TRANSFORMERS_HOME")) {
      caches.add(job.variable(variable));
    }
    String cache =
        job.environment().getOrDefault("XDG_CACHE_HOME", job.variable("HOME") + "/.cache");
    String home = job.environment().getOrDefault("HF_HOME", cache + "/huggingface");
    caches.addAll(List.of(home + "/hub", home + "/diffusers"));
    // Older releases keep files in these, under names that are hashes.
    return Stream.of(home + "/transformers", cache + "/torch/sentence_transformers")
            .allMatch(job.root()::isMissing)
        && caches.stream()
            .filter(folder -> !folder.isEmpty())
            .allMatch(
                folder ->
                    folder.startsWith("/")
                        && Stream.of("/models--", "/datasets--")
                            .allMatch(
                                kind ->
                                    job.root().isMissing(folder + kind + name.replace("/", "--"))));
  }
}
