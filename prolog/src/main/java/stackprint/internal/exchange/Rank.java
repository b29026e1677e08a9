package stackprint.internal.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import stackprint.internal.activity.ActivityRequest;
import stackprint.internal.activity.ActivitySampler;
import stackprint.internal.activity.ProgramSampler;
import stackprint.internal.activity.Tools;
import stackprint.internal.activity.WatcherNotes;
import stackprint.internal.job.JobMemory;
import stackprint.internal.job.JobProcesses;
import stackprint.internal.job.JobRanks;
import stackprint.internal.job.LocalStep;
import stackprint.internal.job.ViewReader;
import stackprint.internal.job.WholeJob;
import stackprint.internal.launch.Background;
import stackprint.internal.launch.FramedRecords;
import stackprint.internal.launch.UserNamespaces;
import stackprint.internal.model.evidence.Envelope;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.mpi.MpiSetup;
import stackprint.internal.probe.Probe;

/** One task of the exchange's step. It runs as the job's user, and always exits 0. */
public final class Rank {

  private static final Duration FINALIZE_PATIENCE = Duration.ofSeconds(2);

  private static final Duration LOAD_PATIENCE = Duration.ofSeconds(2);
  private static final int REPORTS_PER_FRAME = 64;
  private static final int ACTIVITIES_PER_FRAME = 3;

  static final String MADE_ROOM = "a rank has left, since the job needs its memory";

  /** If the job has less spare memory than this, the rank exits to free its own. */
  private static final long LEAST_SPARE_BYTES = 128L << 20;

  private static final long MEMORY_POLL_MILLIS = 50;

  private final Map<String, String> environment = System.getenv();
  private final RankTask task =
      Json.read(RankTask.class, environment.getOrDefault(RankTask.VARIABLE, ""));
  private final String node = environment.getOrDefault("SLURMD_NODENAME", "");
  private final PrintStream out =
      new PrintStream(new FileOutputStream(FileDescriptor.out), false, UTF_8);

  private final TimedRanks ranks = new TimedRanks();

  private Rank() {}

  public static void main(String[] args) {
    try {
      new Rank().run();
    } catch (RuntimeException e) {
      System.err.println("stackprint: " + e.getMessage());
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  /** Leaves before the kernel has to kill it, which would mark the job as out of memory. */
  private void makeRoomIfNeeded() {
    JobMemory memory = JobMemory.ofOwnJob();
    OptionalLong spare = memory.spare();
    for (; spare.orElse(0) >= LEAST_SPARE_BYTES; spare = memory.spare()) {
      Background.pause(MEMORY_POLL_MILLIS);
    }
    if (spare.isPresent()) {
      System.err.println("error: " + MADE_ROOM + " on " + node);
      ranks.abandon();
      Runtime.getRuntime().halt(0);
    }
  }

  private void run() {
    Background.daemon("memory", this::makeRoomIfNeeded).start();
    // The watcher has root's view of the host, and remembers processes that have ended.
    ReplyBatch own = withActivity(task.question().send(environment).orElseGet(this::fromProcesses));
    MpiSetup mpi = task.mpi();
    if (mpi == null) {
      print(own);
      return;
    }
    try {
      Duration limit = Duration.ofSeconds(task.seconds());
      ranks
          .gather(() -> mpi.join(environment, task.nodes().size()), own, limit)
          .ifPresent(this::print);
      ranks.leave(FINALIZE_PATIENCE);
    } catch (IOException e) {
      print(own.unaided(e.getMessage()));
      ranks.abandon();
    }
  }

  /** Samples the step that was asked for, or else the one that this node has chosen. */
  private ReplyBatch withActivity(ReplyBatch own) {
    ActivityRequest request = task.activity();
    JobProcesses processes =
        request == null ? null : JobProcesses.ownJob(node, task.nodes()).orElse(null);
    if (request == null || processes == null) {
      return own;
    }
    processes.look();
    JobRanks job = processes.ranks();
    RankReply reply = own.offers().get(0);
    Optional<WatcherNotes> notes = WatcherNotes.in(reply.evidence());
    List<Envelope> activity =
        Optional.ofNullable(task.question().step())
            .or(() -> Optional.ofNullable(reply.step()))
            .or(() -> notes.map(WatcherNotes::step))
            .or(job::newestNumberedStep)
            .map(
                step ->
                    step.equals(WholeJob.STEP)
                        ? new ProgramSampler(node, job.whole(), new Tools(request.toolDir()))
                            .sample()
                        : new ActivitySampler(node, job, step, request)
                            .sample(notes.orElse(null), this::loadMpi))
            .map(Envelope::of)
            .stream()
            .toList();
    return request.withoutFingerprints()
        ? ReplyBatch.of(
            RankReply.ofStep(node, null, reply.told(), reply.busy()).bringing(activity), null)
        : new ReplyBatch(List.of(reply.bringing(activity)), own.bodies(), null, null, null);
  }

  private void loadMpi() {
    MpiSetup mpi = task.mpi();
    try {
      if (mpi != null) {
        Background.within(LOAD_PATIENCE, () -> mpi.load(environment));
      }
    } catch (IOException e) {
      // Joining the other ranks tries again, and reports the cause.
    }
  }

  /** Prints in pieces, so that no record exceeds the reader's limit, however many nodes. */
  private void print(ReplyBatch batch) {
    for (Map.Entry<String, String> body : batch.bodies().entrySet()) {
      FramedRecords.print(
          out, node, new ReplyBatch(List.of(), Map.ofEntries(body), null, null, null));
    }
    List<RankReply> reports = batch.offers();
    int each = task.activity() == null ? REPORTS_PER_FRAME : ACTIVITIES_PER_FRAME;
    for (int at = 0; at < reports.size(); at += each) {
      List<RankReply> some = reports.subList(at, Math.min(reports.size(), at + each));
      FramedRecords.print(
          out, node, new ReplyBatch(some, Map.of(), batch.route(), batch.trouble(), batch.sent()));
    }
  }

  /**
   * Reads the processes directly. This is for jobs that no watcher follows, as on a site without
   * the hooks.
   */
  private ReplyBatch fromProcesses() {
    List<LocalStep> locals =
        JobProcesses.ownJob(node, task.nodes()).map(JobProcesses::look).orElse(List.of());
    LocalStep local = LocalStep.choose(locals, task.question().step()).orElse(null);
    Fingerprint view = local == null ? null : loaded(local.pids()).on(Probe.host(environment));
    return ReplyBatch.of(RankReply.ofStep(node, local, List.of(), null), view);
  }

  private Fingerprint loaded(List<Long> pids) {
    return UserNamespaces.hideFilesOf(pids.get(0))
        ? ViewReader.inContainer(node, pids, false)
        : Probe.loaded(node, "/proc", pids);
  }
}
