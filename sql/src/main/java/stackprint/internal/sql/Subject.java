package stackprint.internal.sql;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jdbi.v3.core.Handle;

/** Something of which daily totals are kept, and by which runs are found. */
record Subject(Kind kind, String name, String detail) {
  /** What its name and detail are. */
  enum Kind {
    /** Every run; both are empty. */
    ALL,
    /** A component and its version. */
    VERSION,
    /** A module's name, and what follows its first slash. */
    MODULE,
    /** A rule and a severity. */
    RULE,
    /** The versions that matter most, as a filter. */
    STACK,
    /** A user's name and uid. Users are counted within other subjects' totals. */
    USER
  }

  static final Subject ALL = new Subject(Kind.ALL, "", "");

  static Subject of(Kind kind, String name, String detail) {
    return new Subject(kind, Sql.storable(name, 400), Sql.storable(detail, 200));
  }

  static Map<Long, Subject> byId(Handle handle, Collection<Long> ids) {
    return find(handle, "id = ANY(?)", Sql.numbers(ids));
  }

  static Map<Long, Subject> named(Handle handle, Kind kind, String name) {
    return find(handle, "name = ? AND kind = ?", Sql.storable(name, 400), kind.name());
  }

  /** Their ids, with those that are new stored. */
  static Map<Subject, Long> store(Handle handle, Set<Subject> subjects) {
    Map<Subject, Long> ids = new HashMap<>();
    find(
            handle,
            "name = ANY(?)",
            Sql.texts(subjects.stream().map(Subject::name).distinct().toList()))
        .forEach((id, subject) -> ids.put(subject, id));
    List<Subject> fresh = subjects.stream().filter(subject -> !ids.containsKey(subject)).toList();
    long id = Sql.reserve(handle, "subject", fresh.size());
    Sql.Batch inserts = new Sql.Batch("INSERT INTO subject VALUES (?, ?, ?, ?)");
    for (Subject subject : fresh) {
      inserts.add(id, subject.kind().name(), subject.name(), subject.detail());
      ids.put(subject, id++);
    }
    inserts.run(handle);
    return ids;
  }

  private static Map<Long, Subject> find(Handle handle, String condition, Object... arguments) {
    Map<Long, Subject> found = new HashMap<>();
    Sql.list(
            handle,
            "SELECT id, kind, name, detail FROM subject WHERE " + condition,
            row ->
                Map.entry(
                    row.getLong(1),
                    new Subject(
                        Kind.valueOf(row.getString(2)), row.getString(3), row.getString(4))),
            arguments)
        .forEach(entry -> found.put(entry.getKey(), entry.getValue()));
    return found;
  }
}
