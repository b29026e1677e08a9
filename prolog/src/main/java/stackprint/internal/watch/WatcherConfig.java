package stackprint.internal.watch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.activity.Tools;
import stackprint.internal.client.ServerClient;
import stackprint.internal.config.Config;
import stackprint.internal.config.DiagnosisKey;
import stackprint.internal.config.Key;
import stackprint.internal.config.NodeKey;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.exchange.Exchange;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.run.Run;
import stackprint.internal.slurm.Slurm;
import stackprint.internal.watch.health.NodeCheckup;
import stackprint.internal.watch.stall.StallTiming;

/**
 * A site's configuration, as it stood when a job began.
 *
 * @param kernelLog empty where the node's events are not read
 * @param ignored the lines that could not be used
 */
public record WatcherConfig(
    Config config,
    Diagnosis diagnosis,
    Slurm slurm,
    Exchange exchange,
    Optional<ServerClient> server,
    Path spool,
    long spoolBytes,
    boolean recordOnly,
    int exchangeLimit,
    OutputUse output,
    boolean recordsSubmissions,
    Severity leastSeverity,
    Optional<Path> kernelLog,
    StallTiming stallTiming,
    Tools tools,
    List<Config.Ignored> ignored) {
  /** What the site allows with a failed job's output. */
  public record OutputUse(boolean read, boolean append, boolean quote, boolean readScript) {}

  /**
   * The key that is reported when a profile or catalogue is invalid. The default diagnosis is then
   * used, which has no waivers.
   */
  private static final String OTHER_FILE = "other-file";

  private static final List<Key> FILTERS =
      List.of(NodeKey.USERS, NodeKey.SKIP_USERS, NodeKey.PARTITIONS, NodeKey.SKIP_PARTITIONS);

  /**
   * Skips the lines that are invalid. If such a line was meant to keep Stackprint out of jobs, its
   * key gets the strictest setting.
   */
  public static WatcherConfig of(Config config, Map<String, String> environment) {
    List<Config.Ignored> inOtherFiles = new ArrayList<>();
    Diagnosis diagnosis;
    try {
      diagnosis = config.readSkippingBadLines(Diagnosis::configured);
    } catch (BadInput e) {
      inOtherFiles.add(
          new Config.Ignored(OTHER_FILE, DiagnosisKey.PROFILE, String.valueOf(e.getMessage())));
      diagnosis = Diagnosis.configured(Config.DEFAULTS);
    }
    Diagnosis chosen = diagnosis;
    return config.readSkippingBadLines(usable -> read(usable, environment, chosen, inOtherFiles));
  }

  private static WatcherConfig read(
      Config config,
      Map<String, String> environment,
      Diagnosis diagnosis,
      List<Config.Ignored> inOtherFiles) {
    FILTERS.forEach(config::list);
    config.flag(NodeKey.DRAIN_ON_HARDWARE);
    Slurm slurm = new Slurm(config, environment);
    int limit = (int) config.number(NodeKey.EXCHANGE_LIMIT, 0, 1000);
    return new WatcherConfig(
        config,
        diagnosis,
        slurm,
        new Exchange(config, slurm),
        ServerClient.configured(config, environment),
        config.path(NodeKey.SPOOL_DIR).orElse(Path.of(NodeKey.SPOOL_DIR.fallback())),
        config.number(NodeKey.SPOOL_MIB, 1, 1 << 20) << 20,
        config.flag(NodeKey.RECORD_ONLY)
            || config.isInDoubt(NodeKey.RECORD_ONLY)
            || !inOtherFiles.isEmpty(),
        isOn(config, NodeKey.EXCHANGE) ? limit : 0,
        new OutputUse(
            isOn(config, NodeKey.READ_OUTPUT),
            isOn(config, NodeKey.POST_MORTEM),
            isOn(config, NodeKey.EXCERPTS),
            isOn(config, NodeKey.RECORD_SUBMISSION)),
        isOn(config, NodeKey.RECORD_SUBMISSION),
        config.choice(NodeKey.LEAST_SEVERITY, Severity.class),
        NodeCheckup.kernelLog(config),
        StallTiming.configured(config),
        Tools.configured(config),
        Stream.concat(config.ignored().stream(), inOtherFiles.stream()).toList());
  }

  private static boolean isOn(Config config, NodeKey key) {
    return config.flag(key) && !config.isInDoubt(key);
  }

  /**
   * Whether stalls are checked. That needs an exchange, to ask the job's nodes what the ranks are
   * doing.
   */
  boolean checksStalls() {
    return !recordOnly && exchangeLimit > 0;
  }

  /** Whether a failed job is told why. */
  boolean appends() {
    return output.read && output.append && !recordOnly;
  }

  /** What the watcher does about an ignored line, in words that end a sentence. */
  public static String effect(Config.Ignored line) {
    Key key = line.meant();
    if (key != null && FILTERS.contains(key)) {
      return "no job is watched";
    } else if (key == NodeKey.RECORD_ONLY || line.typed().equals(OTHER_FILE)) {
      return "jobs are recorded, but nothing is written to their output";
    }
    if (key == NodeKey.KERNEL_LOG) {
      return "NodeEvents is taken as off";
    }
    if (key == NodeKey.READ_OUTPUT
        || key == NodeKey.POST_MORTEM
        || key == NodeKey.EXCERPTS
        || key == NodeKey.NODE_EVENTS
        || key == NodeKey.DRAIN_ON_HARDWARE
        || key == NodeKey.RECORD_SUBMISSION) {
      return key.title() + " is taken as off";
    }
    return key == NodeKey.EXCHANGE ? "there is no exchange" : "jobs are watched without it";
  }

  boolean watches(Run run) {
    String partition = Objects.requireNonNullElse(run.partition(), "");
    return FILTERS.stream().noneMatch(config::isInDoubt)
        && passes(NodeKey.USERS, NodeKey.SKIP_USERS, run.user())
        && passes(NodeKey.PARTITIONS, NodeKey.SKIP_PARTITIONS, partition);
  }

  private boolean passes(NodeKey only, NodeKey skip, String name) {
    List<String> chosen = config.list(only);
    return !config.list(skip).contains(name) && (chosen.isEmpty() || chosen.contains(name));
  }
}
