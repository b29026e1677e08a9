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

  /** The Hub's oldest models need no owner. Any other single word is more likely a folder. */
  private static final String OLD_MODEL =
      "(distil)?bert-(base|large)-(multilingual-|german-)?((un)?cased|chinese)|distilgpt2"
          + "|gpt2(-(medium|large|xl))?|(distil|xlm-)?roberta-(base|large)|camembert-base"
          + "|t5-(small|base|large|3b|11b)|albert-(base|x{0,2}large)-v[12]|xlnet-(base|large)-cased";

  /** SentenceTransformer puts its own name as the owner before these. */
  private static final String SENTENCE_MODEL = "(all|paraphrase|multi-qa)-[\\w-]+-v\\d";

  /** Other packages, such as PaddleNLP, have the same names and their own caches. */
  private static final Pattern USES_TRANSFORMERS =
      Pattern.compile("(?m)^(from|import) (sentence_)?transformers\\b");

  private static final String LOADS =
      "\\b(?:from_pretrained|SentenceTransformer|snapshot_download|LLM)\\(\\s*+(?:\\w+ ?= ?)?";

  /** If more is joined to the text, its closing quote is taken too, so that it is not a name. */
  private static final Pattern IN_CODE =
      Pattern.compile("(?m)^[^#\\n]*?" + LOADS + "[\"']([^\"'\\n]*+(?:[\"'](?!\\s*+[,)]))?)");

  private static final Pattern IN_COMMAND =
      Pattern.compile(
          "(?:^| )(?:serve|--(?:pretrained[-_])?model(?:[-_](?:name[-_]or[-_]path|id|path))?)[ =](\\S++)");

  /** Such as from_pretrained(args.model). */
  private static final Pattern LOADS_OPTION =
      Pattern.compile(LOADS + "\\w++\\.(?:pretrained_)?model\\w*+\\s*+[,)]");

  /** What the commands of these servers import. */
  private static final Pattern SERVES =
      Pattern.compile("(?m)^from (?:vllm\\.(?:entrypoints|scripts)|sglang\\.(?:cli|srt))\\b");

  /** With any of these, wandb may be offline, or report to the site's own server. */
  private static final Pattern OWN_REPORTING =
      Pattern.compile(
          "(?i)proxy|offline|disabled|dryrun|WANDB_[MBDC]|\\b(mode|host|settings) ?=|\\*\\*\\w|dotenv"
              + "|environ\\.update|wandb\\.setup");

  /** With any of these, the program may find its files in another place, or by another way. */
  private static final Pattern OWN_WAY =
      Pattern.compile(
          "(?i:proxy)|cache[-_](dir|folder)|(download|local)[-_]dir|HF_|_CACHE|chdir|dotenv");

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
    boolean loadsOption =
        sure.stream().anyMatch(LOADS_OPTION.asPredicate()) || SERVES.matcher(source).find();
    List<String> named = loadsOption ? names(IN_COMMAND, command) : List.of();
    // Which of the names in the code is the one that is sure to be loaded cannot be told.
    if (named.isEmpty() && sure.stream().anyMatch(Pattern.compile(LOADS + "\"").asPredicate())) {
      named = names(IN_CODE, source);
    }
    if (!named.isEmpty()
        && !OWN_WAY.matcher(source).find()
        && job.environment().keySet().stream()
            .noneMatch(name -> name.matches("HF_ENDPOINT|.*MODELSCOPE.*"))
        && named.stream().allMatch(this::isOnlyOnTheHub)
        && !mayBeFolders(named, command)) {
      marks.put("uncached-model", offline ? "offline" : "unrouted");
    }
    if (sure.stream().anyMatch(text -> text.contains("wandb.init("))
        && !OWN_REPORTING.matcher(source).find()
        && Stream.of("WANDB_MODE", "WANDB_BASE_URL", "WANDB_DISABLED", "WANDB_CONFIG_DIR")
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

  /** A program that names "out" elsewhere may make the folder out/final before it loads it. */
  private boolean mayBeFolders(List<String> named, String command) {
    for (String name : named) {
      String top = name.split("/", -1)[0];
      String folder = "(?:\\./)?" + Pattern.quote(top) + "(?![\\w.-])";
      long uses =
          Pattern.compile("[\"']" + folder).matcher(source).results().count()
              + Pattern.compile("[ =]" + folder).matcher(" " + command).results().count();
      if (uses > named.stream().filter(one -> (one + "/").startsWith(top + "/")).count()) {
        return true;
      }
    }
    return false;
  }

  private boolean isOnlyOnTheHub(String name) {
    JobContext job = python.job();
    boolean ownerless =
        (name.matches(OLD_MODEL) || name.matches(SENTENCE_MODEL))
            && USES_TRANSFORMERS.matcher(source).find();
    if (!(ownerless || name.matches(HUB_NAME))
        || !job.root().isMissing(job.path(name.split("/", -1)[0]))) {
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
    return Stream.of(
                home + "/transformers",
                cache + "/torch/transformers",
                cache + "/torch/sentence_transformers")
            .allMatch(job.root()::isMissing)
        && caches.stream()
            .filter(folder -> !folder.isEmpty())
            .allMatch(folder -> folder.startsWith("/") && !mayHold(folder, name));
  }

  /** A model that is named without its owner may be kept with it, or under a hash. */
  private boolean mayHold(String cache, String name) {
    String kept = "--" + name.replace("/", "--");
    return Stream.of("/models", "/datasets")
            .anyMatch(kind -> !python.root().isMissing(cache + kind + kept))
        || (!name.contains("/")
            && python.names(cache).stream()
                .anyMatch(one -> one.endsWith(name) || one.matches("\\p{XDigit}{64}.*")));
  }
}
