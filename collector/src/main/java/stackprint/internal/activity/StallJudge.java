package stackprint.internal.activity;

import java.util.List;
import java.util.Optional;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.MpiWait;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.StepHistory;

/**
 * Decides whether a step has stalled, with enough certainty to write that to the job's output. When
 * a stall cannot be told from healthy work, the answer is no.
 */
public final class StallJudge {
  /** A pause counts as longer than an earlier one only by a margin, since samples are sparse. */
  public static final double PAUSE_MARGIN = 1.25;

  /** What the samples show. */
  public enum Verdict {
    NOT_STALLED,
    /** The other ranks are waiting for the first of the activity groups. */
    HELD_UP,
    /** Every rank waits, so nobody is named. */
    ALL_WAITING
  }

  private StallJudge() {}

  /**
   * Judges a step.
   *
   * @param limitSeconds how long the step must have made no progress
   * @param taskFailed whether srun has said that a task died, as against having finished
   */
  public static Verdict of(StepActivity step, long limitSeconds, boolean taskFailed) {
    List<SampledRank> ranks = step.ranks();
    if (ranks.isEmpty()
        || !step.silent().isEmpty()
        || step.nodes().stream().anyMatch(node -> node.setup().takesInput())
        || ranks.stream().anyMatch(StallJudge::showsProgress)) {
      return Verdict.NOT_STALLED;
    }
    long quiet = step.quietSeconds().orElse(-1);
    boolean longEnough =
        quiet >= limitSeconds && quiet > step.longestPauseSeconds().orElse(0) * PAUSE_MARGIN;
    if (step.hasLostRanks()
        && (longEnough || step.nodes().stream().noneMatch(node -> node.setup().mayRestart()))
        && ranks.stream()
            .allMatch(
                rank -> rank.isWaiting() || (taskFailed && rank.waitSign() == WaitSign.SPINNING))) {
      // If a rank simply finished, the others may still be working and waiting for each other.
      boolean onlyWaiting = taskFailed || ranks.stream().allMatch(StallJudge::surelyWaits);
      return onlyWaiting || longEnough ? Verdict.HELD_UP : Verdict.NOT_STALLED;
    }
    return longEnough ? afterLongQuiet(step) : Verdict.NOT_STALLED;
  }

  private static Verdict afterLongQuiet(StepActivity step) {
    List<SampledRank> ranks = step.ranks();
    // A healthy rank never stays stopped. So if one is, it is enough that the other MPI ranks spin.
    boolean anyStopped =
        ranks.stream().anyMatch(rank -> rank.doing().state() == ProcessState.STOPPED);
    List<SampledRank> others =
        ranks.stream()
            .filter(
                rank -> !rank.isWaiting() && !(anyStopped && rank.waitSign() == WaitSign.SPINNING))
            .toList();
    boolean anyWaitedThroughout =
        ranks.stream()
            .anyMatch(
                rank ->
                    waitedThroughout(rank) || (anyStopped && rank.waitSign() == WaitSign.SPINNING));
    if (!anyWaitedThroughout || others.stream().anyMatch(SampledRank::mayBeWorking)) {
      return Verdict.NOT_STALLED;
    } else if (!others.isEmpty() || step.byDumps().isPresent()) {
      return Verdict.HELD_UP;
    }
    // A healthy loop of small collectives that prints nothing also shows every rank waiting in
    // every sample.
    boolean gpusFellIdle = step.anyHistory(StepHistory::gpuHasWorked);
    boolean deadlocked =
        ranks.size() > 1
            && ranks.stream()
                .allMatch(
                    rank ->
                        (surelyWaits(rank) && gpusFellIdle)
                            || (rank.waitSign() == WaitSign.STACK
                                && rank.hasNeverWoken()
                                && !rank.mayBeWorking()));
    return deadlocked ? Verdict.ALL_WAITING : Verdict.NOT_STALLED;
  }

  private static boolean showsProgress(SampledRank rank) {
    return rank.facts().use().progressed()
        || rank.doing().moving()
        || rank.node().gpuOf(rank.facts()).filter(GpuUse::works).isPresent();
  }

  private static boolean surelyWaits(SampledRank rank) {
    return rank.waitSign() == WaitSign.STACK || rank.waitSign() == WaitSign.OWN_GPU;
  }

  /**
   * A rank that sleeps in a collective may have finished others meanwhile, unless it has never
   * woken.
   */
  private static boolean waitedThroughout(SampledRank rank) {
    return rank.isWaiting()
        && (rank.waitSign() != WaitSign.STACK
            || rank.hasNeverWoken()
            || rank.node().gpuOf(rank.facts()).filter(GpuUse::spins).isPresent());
  }

  /**
   * The group that every other rank is waiting for, whether it is stuck or working. This rests on
   * only a few seconds of samples, so it is shown only to a person who asks.
   */
  public static Optional<ActivityGroup> awaited(StepActivity step) {
    List<ActivityGroup> groups = step.groups();
    if (groups.size() < 2) {
      return Optional.empty();
    }
    ActivityGroup first = groups.get(0);
    long waiting = step.ranks().stream().filter(SampledRank::isWaiting).count();
    boolean odd = first.state() == ProcessState.STOPPED || first.state() == ProcessState.UNKNOWN;
    boolean restWait =
        !first.waiting()
            && waiting > 0
            && step.ranks().stream().noneMatch(rank -> rank.isWaiting() && showsProgress(rank))
            && (first.state() == ProcessState.GONE
                ? waiting == step.ranks().size()
                : waiting >= step.ranks().size() - waiting);
    boolean allStopped =
        step.ranks().stream().allMatch(rank -> rank.doing().state() == ProcessState.STOPPED);
    return (odd && !allStopped) || restWait ? Optional.of(first) : Optional.empty();
  }

  /** Whether the samples found every rank waiting, as in a deadlock or a loop of collectives. */
  public static boolean allWait(StepActivity step) {
    return step.ranks().size() > 1
        && step.ranks().stream().allMatch(rank -> rank.isWaiting() || rank.isInWaitingCall())
        && step.ranks().stream().noneMatch(StallJudge::showsProgress);
  }

  /**
   * Whether at least half of the ranks stayed in MPI calls that wait, and the first group did not.
   * That shows even where MPI waits by spinning, but healthy ranks wait for a slow one too.
   */
  public static boolean mostWaitInMpi(StepActivity step) {
    long waiting = step.ranks().stream().filter(SampledRank::isInWaitingCall).count();
    return waiting > 0
        && 2 * waiting >= step.ranks().size()
        && !step.groups().get(0).waiting()
        && MpiWait.of(step.groups().get(0).mpiCall()).isEmpty()
        && step.ranks().stream().noneMatch(StallJudge::showsProgress);
  }

  /** Whether any rank that does not wait is doing something that could be work. */
  public static boolean anyWorking(StepActivity step) {
    return step.ranks().stream().anyMatch(rank -> !rank.isWaiting() && rank.mayBeWorking());
  }
}
