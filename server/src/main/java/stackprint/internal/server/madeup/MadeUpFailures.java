package stackprint.internal.server.madeup;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.evidence.Envelope;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.NodeEvent;
import stackprint.internal.model.evidence.NodeEvents;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.run.Run;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.sql.write.CheckedDelivery;

/** Why the jobs of an invented fleet fail, as their output and their nodes would tell it. */
final class MadeUpFailures {
  private record Story(Cause cause, String kind, String line) {}

  private static final Story BUG =
      new Story(Cause.PROGRAM_ERROR, "exception", "KeyError: 'input_ids'");
  private static final Story FULL_GPU =
      new Story(
          Cause.GPU_OUT_OF_MEMORY,
          "other",
          "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.");
  private static final Story SILENT = new Story(Cause.UNKNOWN, "other", "step 1200 loss 2.31");
  private static final Story LOST_GPU =
      new Story(
          Cause.GPU_HARDWARE, "other", "RuntimeError: CUDA error: unspecified launch failure");

  /** The common ones are listed more than once. */
  private static final List<Story> ORDINARY =
      List.of(
          BUG,
          BUG,
          BUG,
          BUG,
          FULL_GPU,
          FULL_GPU,
          FULL_GPU,
          SILENT,
          new Story(
              Cause.MISSING_SOFTWARE,
              "no-package",
              "ModuleNotFoundError: No module named 'flash_attn'"),
          new Story(Cause.STORAGE, "quota", "OSError: [Errno 122] Disk quota exceeded"),
          new Story(Cause.CRASH, "other", "Fatal Python error: Segmentation fault"),
          new Story(Cause.HANG, "other", "Watchdog caught collective operation timeout"));

  private static final String GPU = "0000:3b:00";

  /** What one node of a failed job reports. */
  record Failed(String node, FirstError error, List<NodeEvent> events) {
    List<CheckedDelivery.CheckedEvidence> of(Run run) {
      Stream<Envelope> seen =
          events.isEmpty() ? Stream.of() : Stream.of(Envelope.of(new NodeEvents(node, events)));
      return Stream.concat(Stream.of(Envelope.of(error)), seen)
          .map(envelope -> CheckedDelivery.CheckedEvidence.of(run, envelope))
          .toList();
    }
  }

  private final Random random = new Random(1);

  /** A bad node passes every health check, and fails most jobs of the later weeks. */
  Optional<Failed> ofBadNode(Hostlist allocation, List<String> badNodes, Instant ended) {
    return badNodes.stream()
        .filter(allocation::contains)
        .findFirst()
        .filter(node -> random.nextInt(4) > 0)
        .map(
            node ->
                random.nextInt(3) == 0 ? evidence(SILENT, node, List.of()) : lostGpu(node, ended));
  }

  private static Failed lostGpu(String node, Instant ended) {
    String line = "NVRM: Xid (PCI:" + GPU + "): 79, GPU has fallen off the bus.";
    return evidence(
        LOST_GPU,
        node,
        List.of(NodeEvent.of("xid-79", ended.minusSeconds(5), GPU, NodeEvent.Link.GPU, line)));
  }

  Failed ordinary(Hostlist allocation) {
    String node = allocation.names().get(random.nextInt(allocation.size()));
    return evidence(ORDINARY.get(random.nextInt(ORDINARY.size())), node, List.of());
  }

  private static Failed evidence(Story story, String node, List<NodeEvent> events) {
    Hostlist named = story.cause() == Cause.UNKNOWN ? Hostlist.EMPTY : Hostlist.of(node);
    List<Excerpt> lines = List.of(new Excerpt("output", "train.out", 112L, story.line()));
    return new Failed(
        node,
        new FirstError(
            story.cause(), story.kind(), named, null, false, 0, true, "0", lines, List.of()),
        events);
  }

  /** A stall of a running job, whose second node has a rank that is blocked on a file. */
  static Stall stall(Hostlist allocation, Instant began, Instant now) {
    Instant since = now.minus(Duration.ofMinutes(23));
    Instant seen = since.plus(Duration.ofMinutes(5));
    String file = "/scratch/corpus/shard-0417.tar";
    List<ActivityGroup> activity =
        List.of(
            new ActivityGroup(
                "11",
                Hostlist.of(allocation.names().get(1)),
                1,
                ProcessState.BLOCKED,
                false,
                "read_shard (data.py:88)",
                file,
                "on " + file + ", in read_shard (data.py:88); GPU 0% busy, memory 0%, 112 W",
                List.of(
                    "read_shard (data.py:88)", "__iter__ (data.py:41)", "<module> (train.py:207)"),
                List.of(),
                null,
                null),
            new ActivityGroup(
                "0-10,12-" + (8 * allocation.size() - 1),
                allocation,
                8 * allocation.size() - 1,
                ProcessState.RUNNING,
                true,
                "step (train.py:164)",
                null,
                "in step (train.py:164); GPU 100% busy, memory 0%, 118 W",
                List.of("step (train.py:164)", "<module> (train.py:209)"),
                List.of(),
                null,
                null));
    Duration span = Duration.between(began, seen).dividedBy(48);
    List<Integer> progress =
        IntStream.rangeClosed(1, 48)
            .mapToObj(
                i -> began.plus(span.multipliedBy(i)).isAfter(since) ? 0 : i % 13 == 0 ? 60 : 100)
            .toList();
    return new Stall(Stall.Status.STALLED, since, seen, activity, true, began, progress, null);
  }
}
