package stackprint.testing;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import stackprint.internal.activity.StepActivity;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.RankActivity;
import stackprint.internal.model.activity.RankCollectives;
import stackprint.internal.model.activity.ResourceUse;
import stackprint.internal.model.activity.StepHistory;
import stackprint.internal.model.activity.StepSetup;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.NodeActivity;

/** Builds what a node's samples would show of its one rank. GPUs here are fixtures. */
public final class Sampled {
  /** As measured on an H100: one that waits in NCCL, one that is idle, and one that works. */
  public static final int[] SPINNING = {100, 0, 118};

  public static final int[] IDLE = {0, 0, 69};
  public static final int[] WORKING = {55, 16, 300};

  private final int rank;
  public int size = 3;
  public ProcessState state;
  public String where = "<module> (train.py:43)";
  public boolean moving;
  public boolean inCollective;
  public String mpiCall;
  public int cpu;
  public int kernel;
  public boolean progressed;
  public boolean mpi;
  public int[] gpu;
  public boolean sharedGpu;
  public boolean inContainer;
  public long quiet = 400;
  public long longestPause = 30;
  public boolean gpuHasWorked;
  public boolean woken;
  public boolean busy;
  public boolean takesInput;
  public boolean mayRestart;
  public RankCollectives collectives;

  private Sampled(int rank, ProcessState state) {
    this.rank = rank;
    this.state = state;
    cpu = state == ProcessState.RUNNING ? 100 : 0;
  }

  public static Sampled in(int rank, ProcessState state) {
    return new Sampled(rank, state);
  }

  public static Sampled asleep(int rank) {
    return in(rank, ProcessState.SLEEPING).with(one -> one.where = "load_batch (train.py:22)");
  }

  public static Sampled inGloo(int rank) {
    return in(rank, ProcessState.SLEEPING).with(one -> one.inCollective = true);
  }

  public static Sampled inNccl(int rank) {
    return in(rank, ProcessState.RUNNING).with(one -> one.gpu = SPINNING);
  }

  /** A compiled rank that spins in this call, as it does over shared memory. */
  public static Sampled inCall(int rank, String call) {
    Sampled sampled = inMpi(rank, 0);
    sampled.mpiCall = call;
    return sampled;
  }

  public static Sampled inMpi(int rank, int kernelPercent) {
    return in(rank, ProcessState.RUNNING)
        .with(one -> one.mpi = true)
        .with(one -> one.kernel = kernelPercent);
  }

  public Sampled with(Consumer<Sampled> change) {
    change.accept(this);
    return this;
  }

  /** Rank 0 is on node1. */
  public NodeActivity node() {
    long pid = 100 + rank;
    boolean gone = state == ProcessState.GONE;
    List<GpuUse.Client> clients =
        LongStream.of(pid, 999)
            .limit(sharedGpu ? 2 : 1)
            .mapToObj(id -> new GpuUse.Client(id, 9000L, true))
            .toList();
    RankActivity facts =
        new RankActivity(
            rank,
            pid,
            0,
            null,
            new ResourceUse(cpu, kernel, 0, "0-7", progressed, false),
            mpi,
            gpu == null ? null : 0,
            collectives);
    return new NodeActivity(
        "node" + (rank + 1),
        "0",
        new StepSetup("SLURM_PROCID", size, 8, 1, takesInput, mayRestart),
        gone ? List.of() : List.of(facts),
        List.of(
            new ProcessActivity(
                state,
                null,
                null,
                where,
                List.of(where),
                List.of(),
                moving,
                inCollective,
                mpiCall,
                null)),
        gpu == null
            ? List.of()
            : List.of(
                new GpuUse(
                    0, gpu[0], gpu[1], gpu[2], 700, null, 100, 16, 16, clients, !inContainer)),
        0,
        new StepHistory(
            quiet,
            longestPause,
            gpuHasWorked,
            gone ? List.of(rank) : List.of(),
            busy ? List.of(pid) : List.of(),
            woken ? List.of(pid) : List.of(),
            false),
        List.of(),
        null);
  }

  public static List<Evidence> evidence(Sampled... ranks) {
    return Stream.of(ranks)
        .<Evidence>map(one -> one.with(it -> it.size = ranks.length).node())
        .toList();
  }

  public static StepActivity step(Sampled... ranks) {
    return StepActivity.of(evidence(ranks));
  }
}
