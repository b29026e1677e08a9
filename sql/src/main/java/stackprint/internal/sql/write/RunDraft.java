package stackprint.internal.sql.write;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.evidence.NodeEvents;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.sql.rows.RunRow;
import stackprint.internal.sql.rows.StoredEvidence;
import stackprint.internal.sql.rows.StoredStep;

/**
 * A run that deliveries are being added to. The result is the same in any order, and if a delivery
 * is repeated.
 */
public final class RunDraft {
  /** The most steps that are kept of one run. */
  public static final int MAX_STEPS = 2_000;

  /** The most envelopes of one kind that are kept of one run. */
  static final int MAX_ENVELOPES = 32;

  /**
   * How far apart the Prologs of one run may be, where Slurm gives no start time or SLUID. A clock
   * that is set to the wrong time zone is up to 14 hours out.
   */
  private static final long PROLOG_SPREAD = Duration.ofHours(15).toMillis();

  private static final String HOST = StepFingerprints.HOSTS;

  private final Set<StoredEvidence.Piece> envelopes = new LinkedHashSet<>();
  private final Map<String, Integer> envelopesByKind = new HashMap<>();
  private final @Nullable RunRow old;
  private final RunRow.Key key;
  private final Hostlist allocation;
  private final Set<String> heard = new HashSet<>();
  private final Map<String, StepDraft> drafts = new HashMap<>();

  /** Short names first, so that step 9 comes before step 10. */
  private final NavigableMap<String, StoredStep> steps =
      new TreeMap<>(
          Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));

  private RunRow.HookFacts hooks;
  private RunRow.@Nullable SlurmAnswer slurm;

  public RunDraft(RunRow row) {
    old = row;
    key = row.key();
    hooks = row.hooks();
    slurm = row.answer();
    allocation = Hostlist.parse(row.nodes());
    heard.addAll(StoredStep.orAll(row.heard(), allocation).names());
    StoredEvidence stored = StoredEvidence.of(row);
    Fields.list(stored.envelopes()).forEach(this::keep);
    stored.steps().forEach(step -> steps.put(Objects.requireNonNullElse(step.name(), HOST), step));
  }

  public RunDraft(RunRow.Key key, RunRow.HookFacts hooks, Hostlist allocation) {
    old = null;
    this.key = key;
    this.hooks = hooks;
    this.allocation = allocation;
  }

  @Nullable RunRow old() {
    return old;
  }

  /** How far a node's delivery is from this run in time; empty if it belongs to another run. */
  OptionalLong distance(String node, RunRow.HookFacts reported, Hostlist nodes) {
    if (hooks.sluid() != null && reported.sluid() != null) {
      return hooks.sluid().equals(reported.sluid()) ? OptionalLong.of(-1) : OptionalLong.empty();
    }
    if (hooks.slurmStart() != null && reported.slurmStart() != null) {
      return hooks.slurmStart().equals(reported.slurmStart())
          ? OptionalLong.of(-1)
          : OptionalLong.empty();
    }
    long prolog = reported.firstProlog();
    long apart = Math.max(0, Math.max(hooks.firstProlog() - prolog, prolog - hooks.lastProlog()));
    // Prolog runs once on each node. A known node with a new Prolog time is therefore in another
    // run.
    boolean other =
        Math.min(apart, Math.abs(reported.effectiveStart() - hooks.effectiveStart()))
                > PROLOG_SPREAD
            || (apart > 0 && heard.contains(node))
            || !nodes.equals(allocation);
    return other ? OptionalLong.empty() : OptionalLong.of(apart);
  }

  void add(RunRow.HookFacts reported) {
    hooks = hooks.plus(reported);
  }

  /**
   * Only a sample is sure to carry the time of the node's own Prolog. A node that asks Slurm on the
   * server's behalf sends the run back as another node reported it.
   */
  void sampledBy(String node) {
    if (allocation.contains(node)) {
      heard.add(node);
    }
  }

  void add(RunRow.SlurmAnswer answer) {
    slurm = slurm == null ? answer : slurm.plus(answer);
  }

  /** Every node may send events, and the one that explains a failure may be the last to. */
  void add(StoredEvidence.Piece piece) {
    int most =
        piece.kind().equals(CheckedDelivery.NODE_EVENTS)
            ? NodeEvents.MOST_FOR_A_RUN * allocation.size()
            : 0;
    if (envelopesByKind.getOrDefault(piece.kind(), 0) < Math.max(most, MAX_ENVELOPES)) {
      keep(piece);
    }
  }

  private void keep(StoredEvidence.Piece piece) {
    if (envelopes.add(piece)) {
      envelopesByKind.merge(piece.kind(), 1, Integer::sum);
    }
  }

  StepDraft step(@Nullable String name) {
    String key = Objects.requireNonNullElse(name, HOST);
    StoredStep stored = steps.get(key);
    return drafts.computeIfAbsent(
        key, absent -> stored == null ? new StepDraft(name) : new StepDraft(stored, allocation));
  }

  /** The row as it now stands, at its old revision. */
  RunRow row(long id) {
    drafts.forEach((name, draft) -> steps.put(name, draft.stored(allocation)));
    while (steps.size() - (steps.containsKey(HOST) ? 1 : 0) > MAX_STEPS) {
      steps.pollLastEntry();
    }
    List<StoredStep> ordered = new ArrayList<>(steps.values());
    ordered.sort(Comparator.comparing(StoredStep::view).thenComparing(StoredStep::first));
    return new RunRow(
        id,
        key,
        hooks,
        slurm,
        old == null ? allocation.toString() : old.nodes(),
        allocation.size(),
        StoredStep.unlessAll(Hostlist.of(heard), allocation),
        Json.write(
            new StoredEvidence(ordered, envelopes.isEmpty() ? null : List.copyOf(envelopes))),
        old == null ? 0 : old.revision(),
        old == null ? 0 : old.reviewedRevision(),
        old == null ? null : old.review(),
        old == null ? null : old.tally());
  }
}
