package stackprint.internal.sql.write;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.run.Run;
import stackprint.internal.sql.database.Sql;
import stackprint.internal.sql.rows.RunRow;
import stackprint.internal.sql.rows.StoredEvidence;

/** Adds a batch of deliveries to their runs, writing each run once. */
final class RunWriter {
  private static final String COLUMNS =
      "started, user_name, account, partition_name, sluid, slurm_start, first_prolog, last_prolog,"
          + " epilog, last_active, heard, asked, name, state, exit_code, ended, array_job,"
          + " array_task, steps, revision";

  private static final String INSERT =
      "INSERT INTO run (%s, id, cluster, job, restart, uid, nodes, node_count) VALUES (%s?)"
          .formatted(COLUMNS, "?, ".repeat(26));

  private static final String UPDATE =
      "UPDATE run SET " + COLUMNS.replace(",", " = ?,") + " = ? WHERE id = ?";

  private final Sql sql;
  private final long horizon;
  private final Map<RunRow.Key, List<RunRow>> stored = new HashMap<>();
  private final Map<RunRow.Key, List<RunDraft>> drafts = new LinkedHashMap<>();

  private RunWriter(Sql sql) {
    this.sql = sql;
    horizon = sql.counter("horizon");
  }

  static void store(Sql sql, List<CheckedDelivery> deliveries, StackWriter stacks) {
    Set<Long> jobs = new HashSet<>();
    for (CheckedDelivery delivery : deliveries) {
      delivery.outcomes().forEach(outcome -> jobs.add(outcome.run().job()));
      delivery.evidence().forEach(piece -> jobs.add(piece.run().job()));
      for (CheckedSample sample : delivery.samples()) {
        if (sample.run() != null) {
          jobs.add(sample.run().job());
        }
      }
    }
    if (!jobs.isEmpty()) {
      RunWriter writer = new RunWriter(sql);
      for (RunRow row : RunRow.byJob(sql, jobs)) {
        writer.stored.computeIfAbsent(row.key(), key -> new ArrayList<>()).add(row);
      }
      deliveries.forEach(delivery -> writer.add(delivery, stacks));
      writer.save();
    }
  }

  private void add(CheckedDelivery delivery, StackWriter stacks) {
    for (CheckedSample sample : delivery.samples()) {
      Long stack = stacks.stackIds().get(sample.digest());
      long identity = stacks.idOf(sample.identity());
      if (sample.run() != null && stack != null) {
        draft(delivery, sample.run(), sample.taken())
            .ifPresent(
                run -> {
                  run.sampledBy(delivery.node());
                  run.step(sample.step())
                      .add(delivery.node(), sample, stack, identity, this::digest);
                });
      }
    }
    for (Outcome outcome : delivery.outcomes()) {
      boolean running = outcome.state() != null && !outcome.isFinal();
      draft(delivery, outcome.run(), running ? outcome.asked().toEpochMilli() : 0)
          .ifPresent(run -> run.add(RunRow.SlurmAnswer.of(outcome)));
    }
    for (CheckedDelivery.CheckedEvidence piece : delivery.evidence()) {
      var stored = new StoredEvidence.Piece(piece.kind(), stacks.idOf(piece.body()));
      draft(delivery, piece.run(), 0).ifPresent(run -> run.add(stored));
    }
  }

  /**
   * The run that a delivery belongs to. Empty if retention has deleted it, since storing it again
   * would count it twice in the totals.
   */
  private Optional<RunDraft> draft(CheckedDelivery delivery, Run run, long active) {
    RunRow.Key key = RunRow.Key.of(delivery.cluster(), run);
    RunRow.HookFacts reported = RunRow.HookFacts.of(run, active, delivery.aheadMillis());
    List<RunDraft> candidates = drafts.computeIfAbsent(key, this::storedDrafts);
    RunDraft nearest = null;
    long least = Long.MAX_VALUE;
    for (RunDraft candidate : candidates) {
      long distance =
          candidate.distance(delivery.node(), reported, run.nodes()).orElse(Long.MAX_VALUE);
      if (distance < least) {
        least = distance;
        nearest = candidate;
      }
    }
    if (nearest == null) {
      if (Math.max(reported.lastActive(), Objects.requireNonNullElse(reported.epilog(), 0L))
          < horizon) {
        return Optional.empty();
      }
      nearest = new RunDraft(key, reported, run.nodes());
      candidates.add(nearest);
    }
    nearest.add(reported);
    return Optional.of(nearest);
  }

  private List<RunDraft> storedDrafts(RunRow.Key key) {
    return new ArrayList<>(
        stored.getOrDefault(key, List.of()).stream().map(RunDraft::new).toList());
  }

  private String digest(long stack) {
    return sql.first("SELECT digest FROM stack WHERE id = ?", row -> row.getString(1), stack)
        .orElseThrow();
  }

  private void save() {
    List<RunDraft> all = drafts.values().stream().flatMap(List::stream).toList();
    long next = sql.reserve("run", (int) all.stream().filter(draft -> draft.old() == null).count());
    Sql.Batch inserts = sql.batch(INSERT);
    Sql.Batch updates = sql.batch(UPDATE);
    Sql.Batch unreviewed = sql.batch("INSERT INTO unreviewed VALUES (?)");
    for (RunDraft draft : all) {
      RunRow old = draft.old();
      RunRow row = draft.row(old == null ? next++ : old.id());
      if (row.equals(old)) {
        continue;
      }
      RunRow.Key key = row.key();
      if (old == null) {
        Object[] fixed = {
          row.id(), key.cluster(), key.job(), key.restart(), key.uid(), row.nodes(), row.nodeCount()
        };
        inserts.add(Sql.concat(values(row), fixed));
      } else {
        updates.add(Sql.concat(values(row), row.id()));
      }
      if (row.revision() == row.reviewedRevision()) {
        unreviewed.add(row.id());
      }
    }
    inserts.run();
    updates.run();
    unreviewed.run();
  }

  /** The values of {@link #COLUMNS}. */
  private static @Nullable Object[] values(RunRow row) {
    RunRow.HookFacts hooks = row.hooks();
    RunRow.SlurmAnswer answer = row.slurm();
    return new @Nullable Object[] {
      hooks.effectiveStart(),
      hooks.user(),
      hooks.account(),
      hooks.partition(),
      hooks.sluid(),
      hooks.slurmStart(),
      hooks.firstProlog(),
      hooks.lastProlog(),
      hooks.epilog(),
      hooks.lastActive(),
      row.heard(),
      row.answer() == null ? null : answer.asked(),
      answer.name(),
      answer.state() == null ? null : answer.state().name(),
      answer.exitCode(),
      answer.ended(),
      answer.arrayJob(),
      answer.arrayTask(),
      row.evidenceJson(),
      row.revision() + 1
    };
  }
}
