package stackprint.internal.exchange;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.ActivityRequest;
import stackprint.internal.config.Config;
import stackprint.internal.config.NodeKey;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.launch.FramedRecords;
import stackprint.internal.launch.Installation;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.mpi.MpiSetup;
import stackprint.internal.slurm.Allocation;
import stackprint.internal.slurm.Slurm;

/** Starts the exchange: an overlapping step with one rank a node, as the job's user. */
public final class Exchange {
  /**
   * The shell script that each task runs. Whatever happens to the JVM, the task exits 0, since a
   * job's DerivedExitCode is the highest exit code of its steps. It traps signals because a job's
   * --signal goes to all of its steps, and then ends the JVM, which Slurm cannot find as an orphan
   * where it has no cgroups. It makes itself the kernel's first choice for an OOM kill, and starts
   * no JVM if the watcher has marked the job as short of memory. Its arguments are the launcher,
   * the suffix of that marker file, and how many seconds to wait at the {@link ExchangeGate}, if at
   * all.
   */
  static final String TASK =
      "trap 'kill -KILL $! 2>/dev/null; exit 0' TERM INT HUP; trap '' USR1 USR2 QUIT ALRM XCPU;"
          + " echo "
          + ExchangeGate.WAITING
          + "$SLURM_STEP_ID;"
          + " [ -z \"$2\" ] || [ \"$(timeout --foreground \"$2\" head -n 1)\" = "
          + ExchangeGate.GO
          + " ] || exit 0;"
          + " for mark in \"$STACKPRINT_RUN_DIR\"/tickets/*\"$1\"; do [ ! -e \"$mark\" ] ||"
          + " { echo error: the job is near its memory limit on \"$SLURMD_NODENAME\"; exit 0; }; done;"
          + " echo 1000 >/proc/self/oom_score_adj; \"$0\" _rank & wait $! 2>/dev/null ||"
          + " echo the rank on \"$SLURMD_NODENAME\" crashed with status $?; exit 0";

  /** Options for srun that let the step run beside the job and take nothing from it. */
  private static final List<String> BESIDE_THE_JOB =
      List.of(
          """
          --overlap --ntasks-per-node=1 --cpus-per-task=1 --mem=0 --gres=none
          --cpu-bind=none --input=all --chdir=/ --propagate=NONE --prolog=none --epilog=none
          --kill-on-bad-exit=0 --wait=0 --quiet
          """
              .split("\\s"));

  /** The time allowed for srun itself, and for a JVM to start on a busy node. */
  private static final Duration LAUNCH = Duration.ofSeconds(10);

  /** A launch is given one second more for every 200 nodes. */
  private static final int NODES_A_SECOND = 200;

  private static final int MAX_FRAME_BYTES = 1 << 20;

  private static final String ANOTHER_RUNS = "another exchange is running in the job";

  /**
   * Matches Slurm's message for an OOM kill, in 22.05 and later, and the message of a rank that
   * left to free memory.
   */
  private static final Pattern OUT_OF_MEMORY =
      Pattern.compile("Detected \\d+ oom[-_]kill event|: Out Of Memory|" + Rank.MADE_ROOM);

  private final Slurm slurm;
  private final String pmi;
  private final MpiSetup mpi;
  private final int seconds;

  /** Throws if the configuration is invalid. */
  public Exchange(Config config, Slurm slurm) {
    this.slurm = slurm;
    this.pmi = pmi(config);
    this.mpi = MpiSetup.configured(config);
    this.seconds = (int) config.number(NodeKey.EXCHANGE_SECONDS, 1, 600);
  }

  /** The site's choice for srun's --mpi, which takes only lower case. */
  public static String pmi(Config config) {
    return config.optional(NodeKey.PMI).orElse("none").toLowerCase(Locale.ROOT);
  }

  /** A watcher creates a file with this suffix while the job has too little memory for a rank. */
  public static String lowMemorySuffix(long job) {
    return ".short-" + job;
  }

  /**
   * Reads a step on these nodes. Ranks that cannot use MPI print their own results. If MPI takes
   * the step down with it, or srun refuses the PMI, a second step runs without MPI. Nothing starts
   * while the job has another exchange.
   */
  public ExchangeResult run(
      Allocation job, Hostlist nodes, WatcherRequest request, boolean tryMpi) {
    return run(job, nodes, request, tryMpi, null);
  }

  /** The same, and samples what the step's ranks are doing. */
  public ExchangeResult run(
      Allocation job,
      Hostlist nodes,
      WatcherRequest request,
      boolean tryMpi,
      @Nullable ActivityRequest activity) {
    RankTask task =
        new RankTask(request, nodes, seconds + nodes.size() / NODES_A_SECOND, mpi, activity);
    ExchangeResult result = new ExchangeResult(nodes);
    ExchangeGate gate = new ExchangeGate(slurm, job);
    if (tryMpi && nodes.size() > 1 && !pmi.equals("none")) {
      launch(job, task, gate, result);
    }
    if (result.heard().size() < nodes.size() && result.obstacle().isEmpty()) {
      launch(job, task.withoutMpi(), gate, result);
    }
    return result;
  }

  private void launch(Allocation job, RankTask task, ExchangeGate gate, ExchangeResult result) {
    try {
      if (gate.isTaken(Long.MAX_VALUE)) {
        result.stopped(ExchangeResult.Obstacle.ANOTHER_EXCHANGE, ANOTHER_RUNS);
        return;
      }
    } catch (IOException e) {
      result.stopped(ExchangeResult.Obstacle.NO_CONTROLLER, String.valueOf(e.getMessage()));
      return;
    }
    Map<String, String> environment = new HashMap<>(slurm.environment());
    environment.put(RankTask.VARIABLE, Json.write(task));
    // With --jobid alone, srun applies the defaults that a cli_filter has for new jobs, such as an
    // output file. Without the count of components, it takes ":" for parts of one plain job.
    environment.put("SLURM_JOB_ID", Long.toString(job.job()));
    if (job.components().size() > 1) {
      environment.put("SLURM_HET_SIZE", Integer.toString(job.components().size()));
    }
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("STACKPRINT_RUN_DIR", Installation.runFolder(System.getenv()).toString());
    var frames = new FramedRecords<>(ReplyBatch.class, MAX_FRAME_BYTES, result::add);
    CommandResult srun =
        job.owner().run(command(job, task), environment, limit(task), gate.passingTo(frames));
    Optional<String> full = srun.lines().stream().filter(OUT_OF_MEMORY.asPredicate()).findFirst();
    if (full.isPresent()) {
      result.stopped(ExchangeResult.Obstacle.OUT_OF_MEMORY, full.get());
    } else if (gate.refused() && task.question().automatic()) {
      result.stopped(ExchangeResult.Obstacle.ANOTHER_EXCHANGE, ANOTHER_RUNS);
    } else if (result.heard().size() < task.nodes().size()) {
      result.failed(srun.complaint());
    }
  }

  private static Duration limit(RankTask task) {
    Duration sampling = task.activity() == null ? Duration.ZERO : task.activity().patience();
    return LAUNCH.plus(sampling).plus(WatcherRequest.PATIENCE).plusSeconds(task.seconds());
  }

  /**
   * --overlap does not share what a step reserves on the network, and a node has few Slingshot
   * services. Cray's PMI needs its ports.
   */
  private List<String> networkOptions() {
    List<String> options = new ArrayList<>();
    if (!pmi.equals("cray_shasta")) {
      options.add("--resv-ports=0");
    }
    if (slurm.isAtLeast("23.02.1")) {
      options.add("--network=no_vni");
    }
    return options;
  }

  /** A heterogeneous job takes a step only through its leader, with one part for each component. */
  private List<String> command(Allocation job, RankTask task) {
    List<String> command = new ArrayList<>(List.of(slurm.path("srun")));
    for (int group = 0; group < job.components().size(); group++) {
      Hostlist nodes = job.components().get(group).intersect(task.nodes());
      if (nodes.isEmpty()) {
        continue;
      }
      if (command.size() > 1) {
        command.add(":");
      }
      if (job.components().size() > 1) {
        command.add("--het-group=" + group);
      }
      command.addAll(BESIDE_THE_JOB);
      command.addAll(networkOptions());
      command.add("--job-name=" + ExchangeGate.STEP_NAME);
      command.add("--jobid=" + job.job());
      command.add("--mpi=" + (task.mpi() == null ? "none" : pmi));
      int count = nodes.size();
      command.addAll(List.of("--nodelist=" + nodes, "--nodes=" + count, "--ntasks=" + count));
      String launcher = Installation.launcher().toString();
      // srun passes on no input until every node has answered, and inspect must work where one is
      // dead.
      String wait = task.question().automatic() ? Long.toString(limit(task).toSeconds()) : "";
      command.addAll(List.of("/bin/sh", "-c", TASK, launcher, lowMemorySuffix(job.job()), wait));
    }
    return command;
  }
}
