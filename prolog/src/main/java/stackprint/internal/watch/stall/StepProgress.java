package stackprint.internal.watch.stall;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.GpuReader;
import stackprint.internal.activity.Sockets;
import stackprint.internal.activity.StallJudge;
import stackprint.internal.activity.StepCounters;
import stackprint.internal.job.StepRanks;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.ResourceUse;
import stackprint.internal.model.activity.StepHistory;
import stackprint.internal.model.evidence.NodeActivity;
import stackprint.internal.model.evidence.Stall;

/** One step's progress on this node. The job's stall watcher and its ranks' requests share it. */
public final class StepProgress {
  /**
   * A lost rank is investigated only after this long, so that a step that is just ending has time
   * to end.
   */
  private static final long LOSS_MILLIS = 8000;

  /** After a check that found no stall, the quiet time must grow by this factor. */
  private static final double BACK_OFF = 1.5;

  /**
   * The step's first node checks for a stall. The second node does too, after a longer wait, in
   * case the first cannot.
   */
  private static final int CHECKING_NODES = 2;

  private static final int MOST_LOSS_CHECKS = 2;
  private static final int MOST_NUMBERS = 4096;

  private final StallTiming timing;
  private final ProgressClock clock;
  private final LastLook lastLook = new LastLook();
  private final Slowness slowness;
  private StepRanks ranks;
  private @Nullable StepCounters scanned;
  private final Set<Integer> numbersSeen = new TreeSet<>();
  private final Map<Long, Long> busyAt = new HashMap<>();
  private final Map<Long, Long> wokeAt = new HashMap<>();
  private boolean stopped;
  private boolean gpuHasWorked;
  private long gpuReadAt;
  private volatile boolean worksInSilence;
  private long lostRankAt = Long.MAX_VALUE;
  private int lossChecks;
  private long checkedAtQuiet;

  public StepProgress(StepRanks ranks, StallTiming timing, long now) {
    this.timing = timing;
    this.ranks = ranks;
    clock = new ProgressClock(now);
    slowness = new Slowness(timing);
    gpuReadAt = now;
    update(ranks, now);
  }

  public synchronized StepRanks ranks() {
    return ranks;
  }

  /** Takes the step's processes as they are now. A new rank is progress, and a lost one is not. */
  public synchronized void update(StepRanks now, long millis) {
    Set<Long> before = pids(ranks);
    Set<Long> after = pids(now);
    if (!before.containsAll(after)) {
      progress(millis);
      lostRankAt = Long.MAX_VALUE;
    } else if (!after.containsAll(before)) {
      lostRankAt = millis;
      worksInSilence = false;
    }
    // Until torchrun has started its workers, it is taken for the rank itself.
    if (!now.members().isEmpty()
        && !Objects.equals(now.setup().numberedBy(), ranks.setup().numberedBy())) {
      numbersSeen.clear();
    }
    now.members().stream()
        .map(StepRanks.Member::number)
        .filter(Objects::nonNull)
        .limit(Math.max(0, MOST_NUMBERS - numbersSeen.size()))
        .forEach(numbersSeen::add);
    busyAt.keySet().retainAll(after);
    wokeAt.keySet().retainAll(after);
    ranks = now;
  }

  private static Set<Long> pids(StepRanks step) {
    return step.members().stream().map(StepRanks.Member::pid).collect(Collectors.toSet());
  }

  private void progress(long now) {
    clock.progress(now, !stopped);
    stopped = false;
    checkedAtQuiet = 0;
  }

  /**
   * Reads as little as it takes to see progress: nothing if the job's own signs show it, then the
   * processes' counters, and last the GPUs.
   */
  public void sample(boolean jobProgressed, long now, Supplier<List<GpuUse>> gpus) {
    StepRanks step = ranks();
    StepCounters earlier = scanned;
    int processes = step.members().stream().mapToInt(rank -> 1 + rank.children().size()).sum();
    // GPU readings are costly, so a GPU that works without any output is assumed to keep working
    // until the next check for slowness.
    worksInSilence &= !jobProgressed && now - gpuReadAt < 2 * timing.slow();
    if (jobProgressed || worksInSilence) {
      synchronized (this) {
        progress(now);
      }
    } else if (processes > 0
        && (earlier == null
            || now - earlier.millis() >= timing.scan(processes) - timing.tick() / 2)) {
      boolean moved = compare(step, StepCounters.read(step, now));
      if (!moved && step.mapsCuda() && now - Math.max(gpuReadAt, lastProgress()) >= timing.gpu()) {
        worksInSilence = noteGpus(step, gpus.get(), now);
      }
      synchronized (this) {
        if (moved || worksInSilence) {
          progress(now);
        } else {
          clock.noProgress(now);
        }
      }
    }
  }

  /** Whether any rank has made progress since the last scan, or has been resumed. */
  synchronized boolean compare(StepRanks step, StepCounters now) {
    StepCounters then = Objects.requireNonNullElse(scanned, now);
    scanned = now;
    boolean moved = false;
    for (StepRanks.Member rank : step.members()) {
      ResourceUse use = now.useSince(then, rank, step.size()).orElse(null);
      StepCounters.Counters before = then.ranks().get(rank.pid());
      StepCounters.Counters after = now.ranks().get(rank.pid());
      if (use != null && before != null && after != null) {
        moved |= use.progressed() || (before.main().state() == 'T' && after.main().state() != 'T');
        stopped |= after.main().state() == 'T';
        if (use.cpuPercent() >= ResourceUse.IDLE_PERCENT) {
          busyAt.put(rank.pid(), now.millis());
        }
        if (after.main().wakeups() != before.main().wakeups()) {
          wokeAt.put(rank.pid(), now.millis());
        }
      }
    }
    return moved;
  }

  private boolean noteGpus(StepRanks step, List<GpuUse> gpus, long now) {
    boolean working =
        step.members().stream()
            .anyMatch(rank -> GpuReader.of(step, rank, gpus).filter(GpuUse::works).isPresent());
    synchronized (this) {
      gpuReadAt = now;
      gpuHasWorked |= working;
    }
    return working;
  }

  /** Whether it has been quiet for so long that this node should ask the others. */
  public synchronized boolean isDueForCheck() {
    double least =
        Math.max((double) timing.limitMillis(), clock.longestPause() * StallJudge.PAUSE_MARGIN)
            + 2 * timing.tick();
    double due =
        Math.max(least, checkedAtQuiet * BACK_OFF) * (ranks.position() == 0 ? 1 : BACK_OFF);
    return !allStopped()
        && ranks.position() >= 0
        && ranks.position() < CHECKING_NODES
        && clock.quietMillis() >= due;
  }

  /** Returns true once on the step's first node, if the step pauses as its time limit nears. */
  public boolean takeLastLook(Supplier<Optional<Instant>> timeLimit) {
    return mayNeedLastLook() && lastLook.take(Instant.now(), timeLimit);
  }

  private synchronized boolean mayNeedLastLook() {
    return ranks.position() == 0
        && clock.quietMillis()
            >= Math.max(
                (double) LastLook.LEAST_QUIET_MILLIS,
                clock.longestPause() * StallJudge.PAUSE_MARGIN)
        && !allStopped();
  }

  /**
   * A suspended job cannot start a step. If only this node's ranks are stopped, the next node does
   * the check.
   */
  private boolean allStopped() {
    StepCounters last = scanned;
    return last != null
        && last.ranks().values().stream().allMatch(rank -> rank.main().state() == 'T');
  }

  /** Postpones the next check. A check by another node postpones it too. */
  public synchronized void checked() {
    checkedAtQuiet = clock.quietMillis();
  }

  /**
   * Returns true once when a rank has ended while other ranks on this node remain and make no
   * progress.
   */
  public synchronized boolean takeLoss(long now) {
    if (now - lostRankAt < LOSS_MILLIS || lostRankAt == Long.MAX_VALUE) {
      return false;
    }
    boolean quiet =
        clock.lastProgress() <= lostRankAt + timing.scan(0)
            && now - clock.lastProgress() >= LOSS_MILLIS / 2;
    if (!quiet && now - lostRankAt < 4 * LOSS_MILLIS) {
      return false;
    }
    lostRankAt = Long.MAX_VALUE;
    return quiet && !ranks.members().isEmpty() && ++lossChecks <= MOST_LOSS_CHECKS;
  }

  /** Whether its ranks work together. Independent tasks cannot wait for each other. */
  public boolean hasPeers() {
    StepRanks step = ranks();
    return step.members().stream().anyMatch(rank -> Sockets.hasPeers(rank.pid()))
        && (step.size() > 1
            || step.members().stream().anyMatch(rank -> !rank.children().isEmpty()));
  }

  /** See {@link Slowness#take}. */
  public boolean takeSlowness(
      String node, long now, Supplier<List<GpuUse>> gpus, Predicate<NodeActivity> isSlow) {
    StepRanks step = ranks();
    return slowness.take(step, node, now, () -> readGpus(step, gpus, now), isSlow);
  }

  private List<GpuUse> readGpus(StepRanks step, Supplier<List<GpuUse>> gpus, long now) {
    List<GpuUse> all = step.mapsCuda() ? gpus.get() : List.of();
    worksInSilence &= noteGpus(step, all, now);
    return all;
  }

  /**
   * Another node has looked at the whole step, so this node's own slowness starts to count afresh.
   */
  public synchronized StepHistory historyForRank(boolean told, long now) {
    checked();
    slowness.restart();
    long recently = now - Math.min(clock.quietMillis(), timing.limitMillis()) / 2 - timing.tick();
    Set<Integer> ended = new TreeSet<>(numbersSeen);
    ranks.members().stream()
        .map(StepRanks.Member::number)
        .filter(Objects::nonNull)
        .forEach(ended::remove);
    return new StepHistory(
        clock.quietMillis() / 1000,
        clock.longestPause() / 1000,
        gpuHasWorked,
        List.copyOf(ended),
        after(busyAt, Math.max(recently, clock.lastProgress())),
        after(wokeAt, recently),
        told);
  }

  private static List<Long> after(Map<Long, Long> times, long time) {
    return times.entrySet().stream()
        .filter(one -> one.getValue() > time)
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Whether the step made no progress between the two times. */
  public synchronized boolean wasQuietBetween(long from, long until) {
    return clock.lastProgress() <= from
        || (clock.longestPauseStart() <= from && clock.longestPauseEnd() >= until);
  }

  public synchronized long lastProgress() {
    return clock.lastProgress();
  }

  /** A stall that began {@code quietSeconds} ago, with this node's chart of progress. */
  public synchronized Stall stall(
      Stall.Status status,
      long quietSeconds,
      List<ActivityGroup> activity,
      boolean culpritKnown,
      long now) {
    Instant seen = Instant.ofEpochSecond(System.currentTimeMillis() / 1000);
    return new Stall(
        status,
        seen.minusSeconds(quietSeconds),
        seen,
        activity,
        culpritKnown,
        seen.minusSeconds((now - clock.start()) / 1000),
        clock.chart(now),
        null);
  }
}
