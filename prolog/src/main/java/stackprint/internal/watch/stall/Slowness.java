package stackprint.internal.watch.stall;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.GpuReader;
import stackprint.internal.activity.StepCounters;
import stackprint.internal.job.StepRanks;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.RankActivity;
import stackprint.internal.model.evidence.NodeActivity;

/** Whether something has been slowing one step's ranks on this node. */
final class Slowness {
  /** Nodes that are slowed take turns, so that the first one's check answers for all. */
  private static final long SLOW_TURN_MILLIS = 20_000;

  private final StallTiming timing;
  private @Nullable StepCounters slowFrom;
  private volatile long slowSince = Long.MAX_VALUE;
  private boolean slowChecked;

  Slowness(StallTiming timing) {
    this.timing = timing;
  }

  /**
   * Looks now and then for what slows the ranks here.
   *
   * @return true once, when two looks in a row have found something and this node's turn has come
   */
  boolean take(
      StepRanks step,
      String node,
      long now,
      Supplier<List<GpuUse>> gpus,
      Predicate<NodeActivity> isSlow) {
    StepCounters then = slowFrom;
    if (step.members().isEmpty() || (then != null && now - then.millis() < timing.slow())) {
      return false;
    }
    StepCounters counters = StepCounters.read(step, now);
    slowFrom = counters;
    if (then == null) {
      return false;
    }
    List<GpuUse> all = gpus.get();
    Set<GpuUse> used = new LinkedHashSet<>();
    List<RankActivity> sampled = new ArrayList<>();
    for (StepRanks.Member rank : step.members()) {
      Optional<GpuUse> gpu = GpuReader.of(step, rank, all);
      gpu.ifPresent(used::add);
      counters
          .useSince(then, rank, step.size())
          .ifPresent(
              use ->
                  sampled.add(
                      new RankActivity(
                          rank.number(),
                          rank.pid(),
                          0,
                          null,
                          use,
                          false,
                          gpu.map(GpuUse::index).orElse(null),
                          null)));
    }
    List<ProcessActivity> unread = List.of(ProcessActivity.of(ProcessState.UNKNOWN));
    boolean slow =
        isSlow.test(
            new NodeActivity(
                node,
                step.name(),
                step.setup(),
                sampled,
                unread,
                List.copyOf(used),
                counters.throttledPercentSince(then),
                null,
                List.of(),
                null));
    slowSince = slow ? Math.min(slowSince, now) : Long.MAX_VALUE;
    boolean due =
        slow && !slowChecked && now - slowSince > Math.max(0, step.position()) * SLOW_TURN_MILLIS;
    slowChecked |= due;
    return due;
  }

  void restart() {
    slowSince = Long.MAX_VALUE;
  }
}
