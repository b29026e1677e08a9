package stackprint.internal.watch;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.HangPattern;
import stackprint.internal.activity.ProgramGroups;
import stackprint.internal.activity.StallJudge;
import stackprint.internal.activity.StepActivity;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.job.WholeJob;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.StepHistory;
import stackprint.internal.model.evidence.Envelope;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Report;
import stackprint.internal.slurm.JobEnder;
import stackprint.internal.text.StallText;
import stackprint.internal.watch.stall.StepProgress;

/** Decides whether a quiet step has stalled, and tells the job and the history. */
final class StallReporter {
  /**
   * The stall is kept beside the ticket, so that a watcher that takes over does not report it
   * again.
   */
  private static final String SUFFIX = ".stall";

  /** A message of our own reaches the job's output within this time. */
  private static final long ECHO_MILLIS = 3000;

  /** Slurm can take this long to end a job that has reached its time limit. */
  private static final long ENDING_MILLIS = 60_000;

  private final Ticket ticket;
  private final WatcherConfig site;
  private final StepViews views;
  private final RunSpooler spooler;
  private final ActivityPoll poll;
  private volatile @Nullable Stall stall;

  /** What was sampled when the stall was noted. Null after a watcher has taken over. */
  private volatile @Nullable StepProgress stalledStep;

  private volatile long notedAt = JobWatcher.now();
  private long wroteAt = Long.MIN_VALUE / 2;
  private long endAt = Long.MAX_VALUE;
  private boolean taskFailed;

  /** When the job first showed progress again, and the ranks that it had then. */
  private long stirredAt = Long.MAX_VALUE;

  private int ranksWhenStirred;

  StallReporter(
      Ticket ticket, WatcherConfig site, StepViews views, RunSpooler spooler, ActivityPoll poll) {
    this.ticket = ticket;
    this.site = site;
    this.views = views;
    this.spooler = spooler;
    this.poll = poll;
    String saved = ProcFiles.text(ticket.beside(SUFFIX));
    stall =
        new Envelope("stall", saved)
            .open(ticket.run().nodes().size())
            .map(Stall.class::cast)
            .orElse(null);
  }

  boolean hasTold() {
    Stall known = stall;
    return known != null && known.holds();
  }

  /** Notes a message of our own, which must not pass for the job's progress. */
  void noteWritten() {
    wroteAt = JobWatcher.now();
  }

  boolean hasJustWritten(long now) {
    return now - wroteAt < ECHO_MILLIS + site.stallTiming().tick();
  }

  private StallJudge.Verdict judge(StepActivity activity, boolean anyTaskFailed) {
    return StallJudge.of(activity, site.stallTiming().limitMillis() / 1000, anyTaskFailed);
  }

  /** Returns whether the job has now been told of a stall. */
  boolean checkForStall(StepProgress step, boolean anyTaskFailed) {
    StepActivity activity =
        hasTold() ? null : poll.ask(step).map(ActivityPoll.Answers::activity).orElse(null);
    if (activity == null || activity.anyHistory(StepHistory::told)) {
      return activity != null || hasTold();
    }
    StallJudge.Verdict verdict = judge(activity, anyTaskFailed);
    long quiet = activity.quietSeconds().orElse(0);
    boolean stalled = verdict != StallJudge.Verdict.NOT_STALLED;
    Log.say(
        ticket,
        "step "
            + step.ranks().name()
            + " has been quiet for "
            + quiet
            + " s: "
            + Json.word(verdict));
    boolean culpritKnown =
        stalled
            ? verdict == StallJudge.Verdict.HELD_UP
            : !HangPattern.allInMpi(activity.groups())
                && (StallJudge.awaited(activity).isPresent() || StallJudge.mostWaitInMpi(activity));
    if (!stalled && !culpritKnown && !StallJudge.allWait(activity)) {
      return false;
    }
    notedAt = JobWatcher.now();
    stalledStep = step;
    Stall found =
        step.stall(
            stalled ? Stall.Status.STALLED : Stall.Status.UNSURE,
            quiet,
            activity.groups(),
            culpritKnown,
            notedAt);
    if (!stalled) {
      stall = found;
    } else if (site.slurm().controllerAnswers()) {
      taskFailed = anyTaskFailed;
      stirredAt = Long.MAX_VALUE;
      endAt = notedAt + Math.max(quiet * 1000, site.stallTiming().limitMillis() / 5);
      keep(found);
      List<Evidence> evidence = List.of(found);
      Report report =
          Report.ofNothing().failedBy(site.diagnosis().ofRun(evidence).failureIn(evidence));
      write(new Messenger(ticket, site).text(report));
    }
    return hasTold();
  }

  /**
   * Notes what a job with no ranks is doing. The job is never told, since it may well be working.
   */
  void lookAtProgram(StepProgress job) {
    Stall known = stall;
    if (hasTold()
        || (known != null
            && known.status() == Stall.Status.UNSURE
            && notedAt > job.lastProgress())) {
      return;
    }
    List<ActivityGroup> groups =
        poll.ask(job)
            .map(answers -> ProgramGroups.of(answers.activity().nodes().get(0)))
            .orElse(List.of());
    long now = JobWatcher.now();
    long quiet = (now - job.lastProgress()) / 1000;
    Log.say(
        ticket,
        "its program has been quiet for "
            + quiet
            + " s: "
            + HangPattern.of(groups).map(Json::word).orElse("not stuck"));
    if (!groups.isEmpty()) {
      notedAt = now;
      stalledStep = job;
      stall = job.stall(Stall.Status.UNSURE, quiet, groups, false, now);
    }
  }

  private void keep(Stall changed) {
    stall = changed;
    spooler.evidence(site.output().quote() ? changed : changed.withoutText());
    try {
      // The call stacks are left out: they are private, and every user can read this folder.
      Files.writeString(ticket.beside(SUFFIX), Json.write(changed.withoutText()));
    } catch (IOException e) {
      Log.say(ticket.beside(SUFFIX), e);
    }
  }

  private void write(String text) {
    if (!views.anyOptedOut()) {
      CommandResult sent = site.slurm().notify(views.owner(), ticket.leader(), text);
      noteWritten();
      Log.say(
          ticket,
          sent.ok()
              ? "told: " + text.lines().findFirst().orElse("")
              : "not told: " + sent.complaint());
    }
  }

  /** Notices that a stalled job has moved again, or that its owner wants it ended by now. */
  void follow(List<StepProgress> live, String onStall, long now) {
    Stall known = stall;
    StepProgress step = stalledStep;
    if (known == null || known.status() != Stall.Status.STALLED) {
      return;
    }
    List<StepProgress> watched = step != null && live.contains(step) ? List.of(step) : live;
    long progress =
        watched.stream().mapToLong(StepProgress::lastProgress).max().orElse(Long.MIN_VALUE);
    int ranks = watched.stream().mapToInt(one -> one.ranks().members().size()).sum();
    // A job that is being killed prints and loses ranks for a moment. That is no progress.
    if (progress > notedAt && (stirredAt == Long.MAX_VALUE || ranks < ranksWhenStirred)) {
      stirredAt = progress;
      ranksWhenStirred = ranks;
    }
    if (stirredAt != Long.MAX_VALUE && progress - stirredAt >= 3 * site.stallTiming().tick()) {
      Stall over =
          known.with(
              Stall.Status.RESUMED,
              Instant.ofEpochSecond((System.currentTimeMillis() - (now - stirredAt)) / 1000));
      keep(over);
      write(
          "stackprint: job "
              + ticket.run().job()
              + StallText.RESUMED
              + ", so the stall was not a failure");
    } else if (step != null && now >= endAt) {
      endAt = Long.MAX_VALUE;
      JobEnder.wish(onStall, ticket.run().restart())
          .ifPresent(how -> endIfStillStalled(step, known, how));
    }
  }

  private void endIfStillStalled(StepProgress step, Stall known, Stall.Status how) {
    long asLongAgain = 2 * Duration.between(known.since(), known.seen()).toSeconds();
    StepActivity activity = poll.ask(step).map(ActivityPoll.Answers::activity).orElse(null);
    if (activity == null
        || judge(activity, taskFailed) == StallJudge.Verdict.NOT_STALLED
        || activity.quietSeconds().orElse(0) < asLongAgain) {
      endAt = JobWatcher.now() + site.stallTiming().limitMillis() / 2;
      return;
    }
    try {
      write(
          "stackprint: job "
              + ticket.run().job()
              + " has stayed stalled, and will be "
              + Json.word(how)
              + ", as STACKPRINT_ON_STALL asks");
      // This must reach the history before the job's end does.
      synchronized (this) {
        new JobEnder(site.slurm(), views.owner(), ticket.run()).end(how);
        keep(known.with(how, null));
      }
    } catch (IOException e) {
      write(
          "stackprint: job "
              + ticket.run().job()
              + " could not be "
              + Json.word(how)
              + ": "
              + e.getMessage());
    }
  }

  /**
   * If the job ended during a pause that could not be confirmed as a stall, records what its ranks
   * were last doing.
   */
  synchronized void recordLastActivity() {
    Stall known = stall;
    StepProgress step = stalledStep;
    if (known != null && known.status() == Stall.Status.UNSURE) {
      // The ranks' final output counts as progress too.
      long ending =
          step != null && step.ranks().name().equals(WholeJob.STEP)
              ? ENDING_MILLIS
              : site.stallTiming().limitMillis() / 5;
      if (step == null || !step.wasQuietBetween(notedAt, JobWatcher.now() - ending)) {
        stall = null;
      } else {
        keep(known);
      }
    }
  }

  Optional<Stall> last() {
    return Optional.ofNullable(stall);
  }
}
