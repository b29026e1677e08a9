package stackprint.internal.activity;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.MpiWait;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.RankActivity;
import stackprint.internal.model.activity.ResourceUse;
import stackprint.internal.model.activity.StepHistory;
import stackprint.internal.model.evidence.NodeActivity;

/**
 * One rank's samples, interpreted with the rest of its node's samples.
 *
 * @param number null where it is not known
 */
record SampledRank(
    NodeActivity node, RankActivity facts, @Nullable Integer number, WaitSign waitSign) {
  ProcessActivity doing() {
    return node.doings().get(facts.doing());
  }

  /** A child that does more than wait for work. */
  Optional<ProcessActivity> child() {
    return Optional.ofNullable(facts.child()).map(node.doings()::get);
  }

  boolean isWaiting() {
    return waitSign.isPositive();
  }

  /**
   * Whether it stayed in an MPI call that can wait. This never decides whether a step has stalled.
   */
  boolean isInWaitingCall() {
    return MpiWait.of(doing().mpiCall()).isPresent();
  }

  /** Whether it, or a child, is doing anything that could be work. */
  boolean mayBeWorking() {
    StepHistory history = node.history();
    return doing().state() == ProcessState.RUNNING
        || doing().moving()
        || facts.use().progressed()
        || facts.use().cpuPercent() >= ResourceUse.IDLE_PERCENT
        || child().filter(one -> one.state() == ProcessState.RUNNING).isPresent()
        || node.gpuOf(facts).filter(GpuUse::works).isPresent()
        || (history != null && history.busyPids().contains(facts.pid()));
  }

  /** Whether it has stayed blocked in one call for the whole time without progress. */
  boolean hasNeverWoken() {
    StepHistory history = node.history();
    return history != null && !history.wokenPids().contains(facts.pid());
  }
}
