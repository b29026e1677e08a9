package stackprint.internal.sql;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** A node's changes of host view. They follow from its sightings, in whatever order those came. */
final class Timeline {
  private Timeline() {}

  /** A row of {@code node_change}. A node's first has no previous stack. */
  record Change(long node, long at, long stack, @Nullable Long previous) {
    static Change read(ResultSet row) throws SQLException {
      return new Change(
          row.getLong("node"),
          row.getLong("changed"),
          row.getLong("stack"),
          Sql.number(row, "previous"));
    }

    /**
     * Whether a sighting leaves this the node's last change. On the day of a change it may not: a
     * return to an earlier stack is dated by that stack's last sighting of the day.
     */
    boolean standsAfter(long seenStack, long taken) {
      return seenStack == stack && (previous == null ? taken >= at : Sql.day(taken) > Sql.day(at));
    }
  }

  static final String INSERT = "INSERT INTO node_change VALUES (?, ?, ?, ?)";

  private record Sighting(long stack, long first, long last) {}

  /** The newest first. */
  static List<Change> before(Handle handle, long node, long time, int most) {
    return Sql.list(
        handle,
        "SELECT * FROM node_change WHERE node = ? AND changed < ? ORDER BY changed DESC LIMIT ?",
        Change::read,
        node,
        time,
        most);
  }

  /** Works out a node's changes again from a day on, and returns its last. */
  static @Nullable Change rebuild(Handle handle, long node, int day) {
    NavigableMap<Long, Long> stacks = new TreeMap<>();
    for (Sighting sighting :
        Sql.list(
            handle,
            """
            SELECT stack, first_seen, last_seen FROM sighting
            WHERE node = ? AND on_day >= ?
            ORDER BY (SELECT digest FROM stack WHERE stack.id = sighting.stack)
            """,
            row -> new Sighting(row.getLong(1), row.getLong(2), row.getLong(3)),
            node,
            day)) {
      stacks.put(sighting.first(), sighting.stack());
      stacks.put(sighting.last(), sighting.stack());
    }
    handle.execute(
        "DELETE FROM node_change WHERE node = ? AND changed >= ?", node, Sql.startOf(day));
    Change last = before(handle, node, Sql.startOf(day), 1).stream().findFirst().orElse(null);
    Sql.Batch inserts = new Sql.Batch(INSERT);
    for (Map.Entry<Long, Long> seen : stacks.entrySet()) {
      if (last == null || last.stack() != seen.getValue()) {
        last = new Change(node, seen.getKey(), seen.getValue(), last == null ? null : last.stack());
        inserts.add(node, last.at(), last.stack(), last.previous());
      }
    }
    inserts.run(handle);
    return last;
  }
}
