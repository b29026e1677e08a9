package stackprint.internal.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.config.Config;
import stackprint.internal.config.NodeKey;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.launch.JobOwner;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.model.value.Version;

/**
 * Slurm's commands, run with none of the SLURM_ and SQUEUE_ variables that would change their
 * behaviour.
 */
public final class Slurm {
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final long SAME_TIME_SECONDS = 120;
  private static final String USUAL_FOLDERS = CommandResult.PATH + ":/opt/slurm/bin";

  private static final Pattern CLUSTER_NAME =
      Pattern.compile("(?i)^\\s*ClusterName\\s*=\\s*\"?([^\\s#\"]+)");

  private static final Pattern STEP =
      Pattern.compile(
          "StepId=[\\d_+]+\\.(?<number>\\d{1,10})\\b.*? NodeList=(?<nodes>\\S+) .*? Name=(?<name>\\S+) ");

  private final String folders;
  private final Map<String, String> environment = new HashMap<>();
  private @Nullable Version version;

  public Slurm(Config config, Map<String, String> caller) {
    String path = caller.getOrDefault("PATH", "") + ":" + USUAL_FOLDERS;
    this.folders = config.path(NodeKey.SLURM_BIN).map(Path::toString).orElse(path);
    environment.put("SLURM_TIME_FORMAT", "%s");
    for (String name : List.of("SLURM_CONF", "SLURM_CONF_SERVER")) {
      if (caller.containsKey(name)) {
        environment.put(name, caller.get(name));
      }
    }
  }

  /** The path of a command, such as srun. */
  public Optional<Path> find(String command) {
    return Stream.of(folders.split(":"))
        .filter(folder -> folder.startsWith("/"))
        .map(folder -> Path.of(folder, command))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /**
   * The command's path. If it is not found, its bare name, so that running it fails with a clear
   * message.
   */
  public String path(String command) {
    return find(command).map(Path::toString).orElse(command);
  }

  public Map<String, String> environment() {
    return environment;
  }

  public CommandResult run(String command, String... arguments) {
    List<String> words = new ArrayList<>(List.of(path(command)));
    words.addAll(List.of(arguments));
    return CommandResult.run(words, environment, PATIENCE);
  }

  /** Whether srun is of this release or a later one. It is asked once, and asks no daemon. */
  public synchronized boolean isAtLeast(String release) {
    if (version == null) {
      String line = String.join(" ", run("srun", "--version").lines());
      version = Version.of(line.substring(line.indexOf(' ') + 1));
    }
    return version.numbered() && version.atLeast(release);
  }

  public boolean controllerAnswers() {
    return run("scontrol", "ping").lines().stream().anyMatch(line -> line.endsWith(" UP"));
  }

  /**
   * The numbers of a job's running steps that have this name. It asks scontrol, since squeue would
   * fetch the steps of all jobs.
   *
   * @throws IOException if the controller does not answer
   */
  public List<Long> stepsNamed(String name, Allocation job) throws IOException {
    CommandResult shown = run("scontrol", "--oneliner", "show", "step", Long.toString(job.job()));
    if (!shown.ok() && !shown.complaint().contains("not found")) {
      throw new IOException("scontrol: " + shown.complaint());
    }
    // For an array's own id, it shows the steps of all the array's tasks.
    return shown.lines().stream()
        .map(STEP::matcher)
        .filter(step -> step.lookingAt() && step.group("name").equals(name))
        .filter(step -> !Hostlist.parse(step.group("nodes")).intersect(job.nodes()).isEmpty())
        .map(step -> Long.valueOf(step.group("number")))
        .toList();
  }

  /**
   * Hands over each line of a job's batch script.
   *
   * @throws IOException if the controller does not give it
   */
  void batchScript(long job, Consumer<String> lines) throws IOException {
    List<String> command =
        List.of(path("scontrol"), "write", "batch_script", Long.toString(job), "-");
    // For a job that it has forgotten, scontrol prints a complaint and still exits with 0.
    AtomicBoolean begun = new AtomicBoolean();
    Predicate<String> taker =
        line -> {
          if (begun.get() || line.startsWith("#!")) {
            begun.set(true);
            lines.accept(line);
          }
          return begun.get();
        };
    CommandResult written = CommandResult.run(command, environment, PATIENCE, taker);
    if (!written.ok() || !begun.get()) {
      throw new IOException("scontrol gave no batch script: " + written.complaint());
    }
  }

  /** Writes to a job's stderr. A heterogeneous job has that of its leader. */
  public CommandResult notify(JobOwner owner, long job, String text) {
    List<String> command = List.of(path("scontrol"), "notify", Long.toString(job), text);
    return owner.run(command, environment, PATIENCE, line -> false);
  }

  /** The controller's configuration, with keys in lower case; empty if it does not answer. */
  public Map<String, String> settings() {
    Map<String, String> settings = new LinkedHashMap<>();
    CommandResult shown = run("scontrol", "show", "config");
    for (String line : shown.ok() ? shown.lines() : List.<String>of()) {
      String[] sides = line.split("=", 2);
      if (sides.length == 2) {
        settings.putIfAbsent(sides[0].strip().toLowerCase(Locale.ROOT), sides[1].strip());
      }
    }
    return settings;
  }

  /** Read from slurm.conf where that can be, since at boot the controller may be out of reach. */
  public Optional<String> clusterName() {
    Path file = Config.slurmConf(environment);
    try (Stream<String> lines = Files.lines(file, ISO_8859_1)) {
      // Slurm turns the name to lower case.
      return lines
          .map(CLUSTER_NAME::matcher)
          .filter(Matcher::find)
          .map(found -> found.group(1).toLowerCase(Locale.ROOT))
          .findFirst()
          .or(this::askClusterName);
    } catch (IOException | UncheckedIOException e) {
      return askClusterName();
    }
  }

  private Optional<String> askClusterName() {
    return Optional.ofNullable(settings().get("clustername"));
  }

  /**
   * Reads these comma-separated fields of one job. A job that the controller forgot has no row.
   * Given two ids, squeue would make the controller pack its whole job table.
   *
   * @throws IOException if it does not answer
   */
  List<List<String>> squeue(String job, String fields) throws IOException {
    return squeueWhere("--jobs=" + job, fields);
  }

  /** The same for the jobs that one of squeue's options selects. */
  List<List<String>> squeueWhere(String option, String fields) throws IOException {
    String mark = separator();
    String format = "--Format=" + fields.replace(",", ":" + mark + ",") + ":" + mark;
    List<List<String>> rows = new ArrayList<>();
    rows("squeue", mark, fields, rows::add, "--all", "--states=all", option, format);
    return rows;
  }

  /** Hands over the accounting's rows as they come. A requeued job has one for each run. */
  void sacct(String fields, Consumer<List<String>> rows, String... selection) throws IOException {
    String mark = separator();
    List<String> options =
        new ArrayList<>(
            List.of("--duplicates", "--parsable", "--delimiter=" + mark, "--format=" + fields));
    options.addAll(List.of(selection));
    rows("sacct", mark, fields, rows, options.toArray(String[]::new));
  }

  /**
   * The nodes of a run that went down as it ended, and still are. None if the controller does not
   * say.
   */
  public Hostlist failedNodes(Outcome outcome) {
    long ended = Objects.requireNonNullElse(outcome.ended(), outcome.asked()).getEpochSecond();
    return Hostlist.of(
        run("sinfo", "--noheader", "--all", "--Node", "--states=down", "--format=%N %H")
            .lines()
            .stream()
            .map(line -> line.strip().split(" ", 2))
            .filter(
                words ->
                    words.length == 2
                        && outcome.run().nodes().contains(words[0])
                        && words[1].matches("\\d{1,15}")
                        && Math.abs(Long.parseLong(words[1]) - ended) <= SAME_TIME_SECONDS)
            .map(words -> words[0])
            .toList());
  }

  /** When a running job reaches its time limit. Empty if it has none, or Slurm does not say. */
  public Optional<Instant> timeLimit(long job) {
    try {
      return squeue(Long.toString(job), "JobID,EndTime").stream()
          .filter(row -> row.get(0).equals(Long.toString(job)) && row.get(1).matches("\\d{1,15}"))
          .map(row -> Instant.ofEpochSecond(Long.parseLong(row.get(1))))
          .findFirst();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /**
   * The environment in which another process finds the same Slurm with no configuration file of
   * ours.
   */
  public Map<String, String> forChild() {
    Map<String, String> variables = new HashMap<>(environment);
    variables.put("PATH", folders + ":" + CommandResult.PATH);
    return variables;
  }

  /** Random, since a job's name could contain any fixed separator and so forge a row. */
  private static String separator() {
    return "~" + Long.toHexString(new Random().nextLong()) + "~";
  }

  /**
   * Every field ends with the mark. Newlines cannot separate rows, since a job's name may contain
   * one.
   */
  private void rows(
      String command, String mark, String names, Consumer<List<String>> rows, String... options)
      throws IOException {
    int width = names.split(",").length;
    List<String> words = new ArrayList<>(List.of(path(command), "--noheader", "--local"));
    words.addAll(List.of(options));
    List<String> row = new ArrayList<>();
    StringBuilder unfinished = new StringBuilder();
    Predicate<String> taker =
        line -> {
          // A row's first field begins on its own line, after any warning.
          String[] fields = ((row.isEmpty() ? "" : unfinished + "\n") + line).split(mark, -1);
          row.addAll(List.of(fields).subList(0, fields.length - 1));
          unfinished.replace(0, unfinished.length(), fields[fields.length - 1]);
          if (row.size() >= width) {
            rows.accept(List.copyOf(row));
            row.clear();
          }
          return fields.length > 1;
        };
    CommandResult listed = CommandResult.run(words, environment, PATIENCE, taker);
    if (!listed.ok() && !listed.complaint().contains("Invalid job id")) {
      throw new IOException(listed.complaint());
    }
  }
}
