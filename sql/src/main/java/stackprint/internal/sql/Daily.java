package stackprint.internal.sql;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** A row of the table {@code daily}. Its users are pairs of a subject's id and a count of runs. */
record Daily(Key key, long jobs, long nodeSeconds, long completed, long failed, ByteBuffer users) {
  /** Which row it is, given the subject's kind. */
  record Key(int day, long subject, String cluster) {}

  /** Takes one user's count. */
  interface UserCount {
    void accept(int user, int jobs);
  }

  private static final int DAYS_AT_ONCE = 31;
  private static final String SELECT =
      "SELECT on_day, subject, cluster, jobs, node_seconds, completed, failed, users FROM daily WHERE kind = ?";

  private static Daily read(ResultSet row) throws SQLException {
    return new Daily(
        new Key(row.getInt(1), row.getLong(2), row.getString(3)),
        row.getLong(4),
        row.getLong(5),
        row.getLong(6),
        row.getLong(7),
        ByteBuffer.wrap(row.getBytes(8)));
  }

  static Optional<Daily> find(Handle handle, Subject.Kind kind, Key key) {
    return Sql.first(
        handle,
        SELECT + " AND on_day = ? AND subject = ? AND cluster = ?",
        Daily::read,
        kind.name(),
        key.day(),
        key.subject(),
        key.cluster());
  }

  static void each(Handle handle, Subject.Kind kind, Period period, Consumer<Daily> action) {
    each(handle, kind, period, "", List.of(), action);
  }

  /** Only these subjects' rows. The sum keeps H2 from choosing another way through the index. */
  static void each(
      Handle handle, Subject.Kind kind, Period period, Set<Long> subjects, Consumer<Daily> action) {
    each(handle, kind, period, " AND subject + 0 = ANY(?)", List.of(Sql.numbers(subjects)), action);
  }

  /** Some days at a time, so that a long period is never all in memory. */
  private static void each(
      Handle handle,
      Subject.Kind kind,
      Period period,
      String condition,
      List<Object> more,
      Consumer<Daily> action) {
    for (int day = period.firstDay(); day <= period.lastDay(); day += DAYS_AT_ONCE) {
      List<Object> arguments =
          new ArrayList<>(
              List.of(kind.name(), day, Math.min(period.lastDay(), day + DAYS_AT_ONCE - 1)));
      arguments.addAll(more);
      for (Daily row :
          Sql.list(
              handle,
              SELECT + " AND on_day BETWEEN ? AND ?" + condition,
              Daily::read,
              arguments.toArray())) {
        if (period.covers(row.key().cluster())) {
          action.accept(row);
        }
      }
    }
  }

  void eachUser(UserCount action) {
    for (int at = 0; at < users.limit(); at += 2 * Integer.BYTES) {
      action.accept(users.getInt(at), users.getInt(at + Integer.BYTES));
    }
  }
}
