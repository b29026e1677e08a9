package stackprint.lab.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import stackprint.internal.activity.StallJudge;
import stackprint.internal.activity.StepActivity;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.RankActivity;
import stackprint.internal.model.activity.ResourceUse;
import stackprint.internal.model.activity.StepHistory;
import stackprint.internal.model.activity.StepSetup;
import stackprint.internal.model.evidence.Envelope;
import stackprint.internal.model.evidence.NodeActivity;

/** From each node's JSON to the groups and the verdict. The ranks are made up, eight to a node. */
public final class ActivityBench {
  private static final int RANKS = 10_000;
  private static final int STUCK = 4321;
  private static final int ROUNDS = 7;

  private ActivityBench() {}

  public static void main(String[] args) {
    List<Envelope> nodes =
        IntStream.range(0, RANKS / 8).mapToObj(ActivityBench::node).map(Envelope::of).toList();
    double first = millis(nodes);
    double[] warm = IntStream.range(0, ROUNDS).mapToDouble(i -> millis(nodes)).sorted().toArray();
    System.out.printf(
        "%-52s %.0f ms (target 1000 ms); %.0f ms the first time%n",
        "Merging the activity of 10,000 ranks", warm[ROUNDS / 2], first);
  }

  private static NodeActivity node(int number) {
    List<String> stack =
        IntStream.range(0, 8).mapToObj(i -> "forward (module.py:" + i + ")").toList();
    List<ProcessActivity> doings =
        List.of(
            new ProcessActivity(
                ProcessState.RUNNING,
                null,
                null,
                "step (train.py:43)",
                stack,
                List.of(),
                false,
                false,
                null,
                null),
            new ProcessActivity(
                ProcessState.SLEEPING,
                "a timer",
                null,
                "load (train.py:22)",
                stack,
                List.of(),
                false,
                false,
                null,
                null));
    List<RankActivity> ranks = new ArrayList<>();
    List<GpuUse> gpus = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      boolean stuck = number * 8 + i == STUCK;
      long pid = 5000 + i;
      ResourceUse use = new ResourceUse(stuck ? 0 : 200, 0, 0, "0-95", false, false);
      ranks.add(new RankActivity(number * 8 + i, pid, stuck ? 1 : 0, null, use, false, i, null));
      gpus.add(
          new GpuUse(
              i,
              stuck ? 0 : 100,
              0,
              118,
              700,
              null,
              100,
              16,
              16,
              List.of(new GpuUse.Client(pid, 70_000L, true)),
              true));
    }
    return new NodeActivity(
        "gpu" + number,
        "0",
        new StepSetup("RANK", RANKS, 96, 8, false, false),
        ranks,
        doings,
        gpus,
        0,
        new StepHistory(400L, 30L, true, List.of(), List.of(), List.of(), false),
        List.of(),
        null);
  }

  private static double millis(List<Envelope> nodes) {
    long start = System.nanoTime();
    StepActivity step =
        StepActivity.of(nodes.stream().flatMap(node -> node.open(1).stream()).toList());
    StallJudge.Verdict verdict = StallJudge.of(step, 300, false);
    double millis = (System.nanoTime() - start) / 1e6;
    if (verdict != StallJudge.Verdict.HELD_UP
        || !Integer.toString(STUCK).equals(step.groups().get(0).ranks())) {
      throw new IllegalStateException("the stuck rank was missed");
    }
    return millis;
  }
}
