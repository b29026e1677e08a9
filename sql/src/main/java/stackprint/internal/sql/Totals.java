package stackprint.internal.sql;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jdbi.v3.core.Handle;

/** Gathers changes to the daily totals, so that a batch of runs writes each row once. */
final class Totals {
  private static final class Delta {
    long jobs;
    long nodeSeconds;
    long completed;
    long failed;
    final Map<Integer, Integer> users = new HashMap<>();

    boolean isZero() {
      return jobs == 0 && nodeSeconds == 0 && completed == 0 && failed == 0 && users.isEmpty();
    }

    void addUser(int user, int count) {
      users.merge(user, count, (a, b) -> a + b == 0 ? null : a + b);
    }

    void add(Daily stored) {
      jobs += stored.jobs();
      nodeSeconds += stored.nodeSeconds();
      completed += stored.completed();
      failed += stored.failed();
      stored.eachUser(this::addUser);
    }

    byte[] encodedUsers() {
      ByteBuffer pairs = ByteBuffer.allocate(users.size() * 2 * Integer.BYTES);
      new TreeMap<>(users).forEach((user, count) -> pairs.putInt(user).putInt(count));
      return pairs.array();
    }
  }

  private final Map<Daily.Key, Delta> deltas = new HashMap<>();

  /** Adds a run with a sign of 1, and takes it out with -1. */
  void count(String cluster, Tally tally, int sign) {
    tally
        .uses()
        .forEach(
            (subject, nodes) -> {
              Delta delta =
                  deltas.computeIfAbsent(
                      new Daily.Key(tally.day(), Long.parseLong(subject), cluster),
                      key -> new Delta());
              delta.jobs += sign;
              delta.nodeSeconds += sign * tally.seconds() * nodes;
              delta.completed += tally.ending() == Tally.Ending.COMPLETED ? sign : 0;
              delta.failed += tally.ending() == Tally.Ending.FAILED ? sign : 0;
              delta.addUser(Math.toIntExact(tally.user()), sign);
            });
  }

  void save(Handle handle) {
    deltas.values().removeIf(Delta::isZero);
    Map<Long, Subject> subjects =
        Subject.byId(handle, deltas.keySet().stream().map(Daily.Key::subject).distinct().toList());
    String where = " WHERE kind = ? AND on_day = ? AND subject = ? AND cluster = ?";
    Sql.Batch inserts =
        new Sql.Batch(
            "INSERT INTO daily (jobs, node_seconds, completed, failed, users, kind, on_day, subject, cluster) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    Sql.Batch updates =
        new Sql.Batch(
            "UPDATE daily SET jobs = ?, node_seconds = ?, completed = ?, failed = ?, users = ?"
                + where);
    Sql.Batch deletes = new Sql.Batch("DELETE FROM daily" + where);
    deltas.forEach(
        (key, sum) -> {
          Subject.Kind kind = Objects.requireNonNull(subjects.get(key.subject())).kind();
          Optional<Daily> old = Daily.find(handle, kind, key);
          old.ifPresent(sum::add);
          if (sum.jobs == 0) {
            deletes.add(kind.name(), key.day(), key.subject(), key.cluster());
          } else {
            (old.isEmpty() ? inserts : updates)
                .add(
                    sum.jobs,
                    sum.nodeSeconds,
                    sum.completed,
                    sum.failed,
                    sum.encodedUsers(),
                    kind.name(),
                    key.day(),
                    key.subject(),
                    key.cluster());
          }
        });
    inserts.run(handle);
    updates.run(handle);
    deletes.run(handle);
  }
}
