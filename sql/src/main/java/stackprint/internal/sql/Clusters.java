package stackprint.internal.sql;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jdbi.v3.core.Handle;

/**
 * The clusters that have reported.
 *
 * @param madeUp those whose history was invented for a demonstration
 */
public record Clusters(List<String> names, List<String> madeUp) {
  static Clusters read(Handle handle) {
    Map<String, Boolean> all = new TreeMap<>();
    Sql.list(
            handle,
            "SELECT name, made_up FROM cluster",
            row -> Map.entry(row.getString(1), row.getBoolean(2)))
        .forEach(entry -> all.put(entry.getKey(), entry.getValue()));
    return new Clusters(List.copyOf(all.keySet()), all.keySet().stream().filter(all::get).toList());
  }

  static void add(Handle handle, String name, boolean madeUp) {
    if (Sql.first(handle, "SELECT name FROM cluster WHERE name = ?", row -> row.getString(1), name)
        .isEmpty()) {
      handle.execute("INSERT INTO cluster VALUES (?, ?)", name, madeUp);
    }
  }
}
