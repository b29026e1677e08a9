package stackprint.internal.sql;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * A row of the table {@code node}. Its timeline's last change is null until it sends a host view.
 */
record NodeRow(
    long id,
    String cluster,
    String name,
    long seen,
    long dropped,
    Timeline.@Nullable Change latest) {
  static NodeRow read(ResultSet row) throws SQLException {
    Long stack = Sql.number(row, "stack");
    long id = row.getLong("id");
    return new NodeRow(
        id,
        row.getString("cluster"),
        row.getString("name"),
        row.getLong("seen"),
        row.getLong("dropped"),
        stack == null
            ? null
            : new Timeline.Change(id, row.getLong("changed"), stack, Sql.number(row, "previous")));
  }

  /** With no cluster, those of all clusters. */
  static List<NodeRow> all(Handle handle, @Nullable String cluster) {
    return cluster == null
        ? Sql.list(handle, "SELECT * FROM node", NodeRow::read)
        : Sql.list(handle, "SELECT * FROM node WHERE cluster = ?", NodeRow::read, cluster);
  }

  static List<NodeRow> named(Handle handle, Collection<String> names) {
    return Sql.list(
        handle, "SELECT * FROM node WHERE name = ANY(?)", NodeRow::read, Sql.texts(names));
  }
}
