package stackprint.internal.sql;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jdbi.v3.core.statement.UnableToExecuteStatementException;
import org.jspecify.annotations.Nullable;

/** The few things that every table's code does. */
final class Sql {
  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

  private static final int VALUES_AT_ONCE = 64;

  private Sql() {}

  /** One statement, run for many rows at once. */
  static final class Batch {
    private final String sql;
    private final List<@Nullable Object[]> rows = new ArrayList<>();

    Batch(String sql) {
      this.sql = sql;
    }

    void add(@Nullable Object... values) {
      rows.add(values);
    }

    /** How many rows each changed. It goes straight to JDBC, as Jdbi looks up each value's type. */
    int[] run(Handle handle) {
      if (rows.isEmpty()) {
        return new int[0];
      }
      try (PreparedStatement statement = handle.getConnection().prepareStatement(sql)) {
        for (Object[] row : rows) {
          for (int i = 0; i < row.length; i++) {
            statement.setObject(i + 1, row[i]);
          }
          statement.addBatch();
        }
        return statement.executeBatch();
      } catch (SQLException e) {
        throw new UnableToExecuteStatementException(e, null);
      }
    }
  }

  /** Makes something of the current row. */
  interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /**
   * The first argument may be {@link #numbers} or {@link #texts}, for {@code = ANY(?)}. H2 searches
   * that array from its start for each row that it finds, so a long one is asked for in parts.
   */
  static <T> List<T> list(Handle handle, String sql, Reader<T> reader, Object... arguments) {
    if (arguments.length == 0 || !(arguments[0] instanceof Object[] values)) {
      return query(handle, sql, reader, arguments);
    }
    List<T> rows = new ArrayList<>();
    for (int from = 0; from < values.length; from += VALUES_AT_ONCE) {
      Object[] part = arguments.clone();
      part[0] = Arrays.copyOfRange(values, from, Math.min(values.length, from + VALUES_AT_ONCE));
      rows.addAll(query(handle, sql, reader, part));
    }
    return rows;
  }

  private static <T> List<T> query(
      Handle handle, String sql, Reader<T> reader, Object[] arguments) {
    Query query = handle.createQuery(sql);
    for (int i = 0; i < arguments.length; i++) {
      Object value = arguments[i];
      query.bind(i, (position, statement, context) -> statement.setObject(position, value));
    }
    return query.map((row, context) -> reader.read(row)).list();
  }

  static <T> Optional<T> first(Handle handle, String sql, Reader<T> reader, Object... arguments) {
    return list(handle, sql, reader, arguments).stream().findFirst();
  }

  static Object numbers(Collection<Long> values) {
    return values.toArray(Long[]::new);
  }

  static Object texts(Collection<String> values) {
    return values.toArray(String[]::new);
  }

  static @Nullable Long number(ResultSet row, String column) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? null : value;
  }

  /** Waits for other servers' writes, and holds them off until this transaction ends. */
  static void takeTurn(Handle handle) {
    list(handle, "SELECT amount FROM counter WHERE name = 'run' FOR UPDATE", row -> row.getLong(1));
  }

  static long counter(Handle handle, String name) {
    return first(handle, "SELECT amount FROM counter WHERE name = ?", row -> row.getLong(1), name)
        .orElseThrow();
  }

  /** The first of {@code count} new ids for a table. */
  static long reserve(Handle handle, String table, int count) {
    if (count == 0) {
      return 0;
    }
    long last = counter(handle, table);
    handle.execute("UPDATE counter SET amount = ? WHERE name = ?", last + count, table);
    return last + 1;
  }

  static int day(long millis) {
    return (int) Math.floorDiv(millis, DAY_MILLIS);
  }

  static long startOf(long day) {
    return day * DAY_MILLIS;
  }

  /**
   * Text that both databases keep and index alike: PostgreSQL takes no NUL, no half of a surrogate
   * pair, and no index entry above 2,700 bytes.
   */
  static String storable(String text, int most) {
    StringBuilder kept = new StringBuilder();
    text.codePoints()
        .limit(most)
        .forEach(
            c ->
                kept.appendCodePoint(
                    c == 0 || Character.getType(c) == Character.SURROGATE ? 0xFFFD : c));
    return kept.toString();
  }
}
