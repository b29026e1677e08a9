package stackprint.internal.sql;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.Digest;
import stackprint.internal.model.Hostlist;

/**
 * The index behind every filter: for each week and term, the runs that have it. Any mix of filters
 * is then a few unions and intersections a week, however rare or common each is. An instance
 * gathers changes, so that a batch of runs writes each row once.
 */
final class Postings {
  private static final int HASH_BITS = 50;

  private record Place(int week, long block) {}

  private record Edit(BitSet added, BitSet removed) {}

  private record Row(long term, long block, BitSet runs) {
    static Row read(ResultSet row) throws SQLException {
      return new Row(row.getLong(1), row.getLong(2), RunSet.decode(row.getBytes(3)));
    }
  }

  private final Map<Place, Map<String, Edit>> edits = new HashMap<>();

  static int week(int day) {
    return day / 7;
  }

  /** The week leads, so that a commit touches few of the index's pages. */
  private static long key(int week, String term) {
    long hash = Long.parseUnsignedLong(Digest.of(term).toString(), 0, 16, 16);
    return (long) week << HASH_BITS | hash >>> (Long.SIZE - HASH_BITS);
  }

  /** The runs of a week that have any of the terms. */
  static RunSet any(Handle handle, int week, Collection<String> terms) {
    RunSet runs = new RunSet();
    Sql.list(
            handle,
            "SELECT term, block, runs FROM posting WHERE term = ANY(?)",
            Row::read,
            Sql.numbers(terms.stream().map(term -> key(week, term)).toList()))
        .forEach(row -> runs.addAll(row.block(), row.runs()));
    return runs;
  }

  static void deleteBefore(Handle handle, int week) {
    handle.execute("DELETE FROM posting WHERE term < ?", (long) week << HASH_BITS);
  }

  /** Notes that a run's tally changes. */
  void replace(RunRow run, @Nullable Tally old, Tally now) {
    Set<String> added = now.allTerms();
    Set<String> removed = old == null ? new HashSet<>() : old.allTerms();
    if (old != null && week(old.day()) == week(now.day())) {
      added.removeAll(removed);
      removed.removeAll(now.allTerms());
    } else {
      for (String node : Hostlist.parse(run.nodes()).names()) {
        added.add(Term.NODE.is(node));
        removed.add(Term.NODE.is(node));
      }
    }
    int bit = (int) (run.id() % RunSet.BLOCK);
    added.forEach(term -> edit(now, run, term).added().set(bit));
    if (old != null) {
      removed.forEach(term -> edit(old, run, term).removed().set(bit));
    }
  }

  private Edit edit(Tally tally, RunRow run, String term) {
    return edits
        .computeIfAbsent(
            new Place(week(tally.day()), run.id() / RunSet.BLOCK), place -> new HashMap<>())
        .computeIfAbsent(term, key -> new Edit(new BitSet(0), new BitSet(0)));
  }

  void save(Handle handle) {
    Sql.Batch inserts = new Sql.Batch("INSERT INTO posting (runs, term, block) VALUES (?, ?, ?)");
    Sql.Batch updates = new Sql.Batch("UPDATE posting SET runs = ? WHERE term = ? AND block = ?");
    Sql.Batch deletes = new Sql.Batch("DELETE FROM posting WHERE term = ? AND block = ?");
    edits.forEach(
        (place, terms) -> {
          Map<Long, Edit> byKey = new TreeMap<>();
          terms.forEach((term, edit) -> byKey.put(key(place.week(), term), edit));
          Map<Long, BitSet> stored = new HashMap<>();
          // Given a plain condition on an index's second column, H2 ignores a list for its first.
          Sql.list(
                  handle,
                  "SELECT term, block, runs FROM posting WHERE term = ANY(?) AND block + 0 = ?",
                  Row::read,
                  Sql.numbers(byKey.keySet()),
                  place.block())
              .forEach(row -> stored.put(row.term(), row.runs()));
          byKey.forEach(
              (key, edit) -> {
                BitSet runs = stored.getOrDefault(key, new BitSet());
                runs.andNot(edit.removed());
                runs.or(edit.added());
                if (runs.isEmpty()) {
                  deletes.add(key, place.block());
                } else {
                  (stored.containsKey(key) ? updates : inserts)
                      .add(RunSet.encode(runs), key, place.block());
                }
              });
        });
    inserts.run(handle);
    updates.run(handle);
    deletes.run(handle);
  }
}
