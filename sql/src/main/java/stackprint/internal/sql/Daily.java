package stackprint.internal.sql;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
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

  /** One day's rows of one kind. */
  static List<Daily> on(Handle handle, Subject.Kind kind, int day) {
    return Sql.list(handle, SELECT + " AND on_day = ?", Daily::read, kind.name(), day);
  }

  /** Day by day, so that a long period is never all in memory. */
  static void each(Handle handle, Subject.Kind kind, Period period, Consumer<Daily> action) {
    for (int day = period.firstDay(); day <= period.lastDay(); day++) {
      for (Daily row : on(handle, kind, day)) {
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
