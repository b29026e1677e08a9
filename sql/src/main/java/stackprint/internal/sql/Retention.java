package stackprint.internal.sql;

import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import org.jdbi.v3.core.Handle;

/** Deletes old runs, and what only they needed. Daily totals and the timelines of nodes stay. */
final class Retention {
  private static final int RUNS_IN_A_TURN = 2_000;
  private static final int NODES_IN_A_TURN = 200;

  private Retention() {}

  /** In many short turns, so that reports are not held up. */
  static void deleteBefore(Database database, LocalDate keptFrom) {
    int day = (int) keptFrom.toEpochDay();
    boolean more = true;
    while (more) {
      more = database.write(handle -> deleteRuns(handle, day));
    }
    List<NodeRow> nodes = database.read(handle -> NodeRow.all(handle, null));
    for (int from = 0; from < nodes.size(); from += NODES_IN_A_TURN) {
      List<NodeRow> some = nodes.subList(from, Math.min(nodes.size(), from + NODES_IN_A_TURN));
      database.change(handle -> trimNodes(handle, some, day));
    }
  }

  /** A run stays until the totals have it. Returns whether there may be more to delete. */
  private static boolean deleteRuns(Handle handle, int day) {
    long cutoff = Sql.startOf(day);
    List<Long> ids =
        Sql.list(
            handle,
            "SELECT id FROM run WHERE started < ? AND revision = reviewed LIMIT ?",
            row -> row.getLong(1),
            cutoff,
            RUNS_IN_A_TURN);
    if (!ids.isEmpty()) {
      Sql.Batch deletes = new Sql.Batch("DELETE FROM run WHERE id = ?");
      ids.forEach(deletes::add);
      deletes.run(handle);
      raiseHorizon(handle, cutoff);
      return true;
    }
    if (Sql.first(
            handle, "SELECT id FROM run WHERE started < ? LIMIT 1", row -> row.getLong(1), cutoff)
        .isEmpty()) {
      Postings.deleteBefore(handle, Postings.week(day));
      handle.execute("DELETE FROM stack WHERE used < ?", day);
      handle.execute("DELETE FROM part WHERE used < ?", day);
      handle.execute("DELETE FROM pin WHERE NOT EXISTS (SELECT 1 FROM run WHERE run.id = pin.run)");
    }
    return false;
  }

  /** A node that has not been heard from in all that time has left the fleet. */
  private static void trimNodes(Handle handle, List<NodeRow> nodes, int day) {
    Sql.Batch sightings = new Sql.Batch("DELETE FROM sighting WHERE node = ? AND on_day < ?");
    for (NodeRow node : nodes) {
      boolean gone =
          node.seen() < Sql.startOf(day)
              && handle.execute(
                      "DELETE FROM node WHERE id = ? AND seen = ?", node.id(), node.seen())
                  > 0;
      if (gone) {
        handle.execute("DELETE FROM node_change WHERE node = ?", node.id());
      }
      sightings.add(node.id(), gone ? Integer.MAX_VALUE : day);
    }
    if (Arrays.stream(sightings.run(handle)).sum() > 0) {
      raiseHorizon(handle, Sql.startOf(day));
    }
  }

  private static void raiseHorizon(Handle handle, long time) {
    handle.execute("UPDATE counter SET amount = GREATEST(amount, ?) WHERE name = 'horizon'", time);
  }
}
