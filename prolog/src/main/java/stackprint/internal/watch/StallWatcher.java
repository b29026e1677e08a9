package stackprint.internal.watch;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.GpuReader;
import stackprint.internal.activity.WatcherNotes;
import stackprint.internal.job.JobRanks;
import stackprint.internal.launch.Background;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.evidence.LastOutput;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.run.JobState;
import stackprint.internal.watch.stall.FailedTasks;
import stackprint.internal.watch.stall.JobSigns;
import stackprint.internal.watch.stall.OutputTimes;
import stackprint.internal.watch.stall.StepProgress;

/**
 * Follows the progress of one job's steps on this node, on a thread of its own, and decides when to
 * ask all their nodes what the ranks are doing. {@link StallReporter} and {@link SlownessReporter}
 * do the rest.
 */
final class StallWatcher {
  private static final AtomicInteger JOBS = new AtomicInteger();
  private static final GpuReader GPUS = new GpuReader();

  /**
   * A task farm can have hundreds at once. Steps that have ended are remembered while there is
   * room, since their other nodes may ask.
   */
  private static final int MOST_STEPS = 8;

  /**
   * After the output has been silent for this long, it is searched for srun's report of a dead
   * task.
   */
  private static final long SILENCE_MILLIS = 7000;

  /** The other ranks may work for a while before they wait for a dead one. */
  private static final int CHECKS_AFTER_A_DEATH = 3;

  private final Ticket ticket;
  private final WatcherConfig site;
  private final StepViews views;
  private final StallReporter reporter;
  private final SlownessReporter slowness;
  private final OutputTimes outputTimes;
  private final JobSigns signs = new JobSigns(Path.of("/"));
  private final FailedTasks failedTasks = new FailedTasks();

  /** By name, the oldest first. */
  private final Map<String, StepProgress> steps =
      Collections.synchronizedMap(new LinkedHashMap<>());

  private JobRanks job = JobRanks.NONE;

  /** All of a job that has no ranks. It is followed only for the last look before its limit. */
  private @Nullable StepProgress whole;

  private List<Long> writers = List.of();
  private long unreadOutputAt = Long.MAX_VALUE;
  private long deathCheckAt = Long.MAX_VALUE;
  private int deathChecks;

  /** The steps of which srun has said that a task died. */
  private final Set<String> withFailedTask = new HashSet<>();

  StallWatcher(
      Ticket ticket,
      WatcherConfig site,
      StepViews views,
      StallReporter reporter,
      SlownessReporter slowness) {
    this.ticket = ticket;
    this.site = site;
    this.views = views;
    this.reporter = reporter;
    this.slowness = slowness;
    outputTimes = new OutputTimes(ticket.run().prolog());
  }

  /** Returns when the job has ended. */
  void run(CountDownLatch ended) {
    JOBS.incrementAndGet();
    try {
      while (!ended.await(Background.untilMultipleOf(interval()), TimeUnit.MILLISECONDS)) {
        try {
          tick(JobWatcher.now());
        } catch (RuntimeException | OutOfMemoryError e) {
          Log.say(ticket, "its progress could not be followed: " + e);
          ended.await(site.stallTiming().limitMillis(), TimeUnit.MILLISECONDS);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      JOBS.decrementAndGet();
    }
  }

  private long interval() {
    return views.mayLookRarely() && !reporter.hasTold()
        ? site.stallTiming().scan(0)
        : site.stallTiming().tick();
  }

  private List<StepProgress> allSteps() {
    return List.of(steps.values().toArray(new StepProgress[0]));
  }

  private void tick(long now) {
    updateSteps(now);
    List<StepProgress> live =
        allSteps().stream().filter(step -> !step.ranks().members().isEmpty()).toList();
    int ranks = live.stream().mapToInt(step -> step.ranks().size()).sum();
    JobSigns.Change change = signs.read(writers, ranks, JOBS.get() == 1 && !live.isEmpty(), now);
    // With several steps, the job-wide signs do not show which of them made progress.
    boolean ownSigns = live.size() == 1;
    boolean wrote = change.output() && !reporter.hasJustWritten(now);
    if (wrote) {
      outputTimes.grew(Instant.now());
    }
    live.forEach(step -> step.sample(ownSigns && (wrote || change.network()), now, this::gpus));
    unreadOutputAt =
        (change.network() && unreadOutputAt != Long.MAX_VALUE) || wrote ? now : unreadOutputAt;
    if (!site.checksStalls() || ticket.closed()) {
      return;
    }
    reporter.follow(live, job.variable("STACKPRINT_ON_STALL"), now);
    lookForDeadTasks(now);
    for (StepProgress step : live) {
      if (step.isDueForCheck()
          || step.takeLoss(now)
          || step.takeLastLook(() -> step.hasPeers() ? timeLimit() : Optional.empty())) {
        step.checked();
        if (step.hasPeers()) {
          reporter.checkForStall(step, withFailedTask.contains(step.ranks().name()));
        }
      } else if (step.takeSlowness(ticket.node(), now, this::gpus, SlownessReporter::isSlow)
          && slowness.check(step)) {
        reporter.noteWritten();
      }
    }
    followWholeJob(
        wrote || change.network() || live.stream().anyMatch(step -> step.lastProgress() == now),
        now);
  }

  private void followWholeJob(boolean progressed, long now) {
    StepProgress all = whole;
    if (all != null && !all.ranks().members().isEmpty()) {
      // A step that uses a GPU has read it already.
      all.sample(progressed, now, List::of);
      if (all.takeLastLook(this::timeLimit)) {
        reporter.lookAtProgram(all);
      }
    }
  }

  private Optional<Instant> timeLimit() {
    return site.slurm().timeLimit(ticket.run().job());
  }

  private void updateSteps(long now) {
    JobRanks latest = views.ranks();
    if (latest.equals(job)) {
      return;
    }
    job = latest;
    if (whole == null) {
      whole = new StepProgress(job.whole(), site.stallTiming(), now);
    } else {
      whole.update(job.whole(), now);
    }
    List<Long> inOutput = new ArrayList<>(job.launchers());
    Set<String> names = new LinkedHashSet<>(job.stepNames());
    for (StepProgress step : allSteps()) {
      names.remove(step.ranks().name());
      step.update(job.of(step.ranks().name(), pid -> false), now);
    }
    long live = allSteps().stream().filter(step -> !step.ranks().members().isEmpty()).count();
    names.stream()
        .limit(Math.max(0, MOST_STEPS - live))
        .forEach(
            name ->
                steps.put(
                    name, new StepProgress(job.of(name, pid -> false), site.stallTiming(), now)));
    for (StepProgress step : allSteps()) {
      step.ranks().members().stream().limit(1).forEach(rank -> inOutput.add(rank.pid()));
      if (step.ranks().members().isEmpty() && steps.size() > MOST_STEPS) {
        steps.remove(step.ranks().name());
        withFailedTask.remove(step.ranks().name());
      }
    }
    writers = inOutput.isEmpty() ? job.batchScript().stream().toList() : inOutput;
  }

  /** Only srun's own node hears that a task has died, and only through the job's output. */
  private void lookForDeadTasks(long now) {
    List<StepProgress> known = allSteps();
    StepProgress newest = known.isEmpty() ? null : known.get(known.size() - 1);
    if (newest == null || (newest.ranks().position() >= 0 && newest.ranks().size() < 2)) {
      return;
    }
    if (unreadOutputAt != Long.MAX_VALUE && now - unreadOutputAt >= SILENCE_MILLIS) {
      unreadOutputAt = Long.MAX_VALUE;
      List<Long> sruns = job.sruns();
      if (site.output().read()
          && !sruns.isEmpty()
          && (newest.ranks().members().isEmpty() || newest.hasPeers())
          && failedTasks.anyNew(sruns.get(0), views.owner())) {
        withFailedTask.add(newest.ranks().name());
        deathChecks = 0;
        deathCheckAt = now;
      }
    }
    if (now >= deathCheckAt) {
      boolean over =
          job.sruns().isEmpty()
              || !withFailedTask.contains(newest.ranks().name())
              || reporter.checkForStall(newest, true);
      deathCheckAt =
          over || ++deathChecks == CHECKS_AFTER_A_DEATH
              ? Long.MAX_VALUE
              : JobWatcher.now() + SILENCE_MILLIS * deathChecks * deathChecks;
    }
  }

  /** Empty unless the job reached its time limit. */
  Optional<LastOutput> lastOutput(Outcome outcome) {
    return Optional.ofNullable(outcome.ended())
        .filter(end -> outcome.state() == JobState.TIMEOUT)
        .flatMap(outputTimes::before);
  }

  private List<GpuUse> gpus() {
    return GPUS.readFigures(site.tools(), views.ranks()::has);
  }

  /**
   * The watcher's notes on a step, for a rank of an exchange. If no step is named, the newest is
   * used.
   */
  Optional<WatcherNotes> notes(@Nullable String stepName) {
    return allSteps().stream()
        .filter(step -> stepName == null || step.ranks().name().equals(stepName))
        .reduce((older, newer) -> newer)
        .map(
            step ->
                new WatcherNotes(
                    step.ranks().name(),
                    step.historyForRank(reporter.hasTold(), JobWatcher.now()),
                    step.ranks().mapsCuda()
                        ? GPUS.read(site.tools(), views.ranks()::has)
                        : List.of()));
  }
}
