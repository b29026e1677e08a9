package stackprint.internal.sql;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jdbi.v3.core.Handle;
import stackprint.internal.api.Fleet;
import stackprint.internal.model.Version;

/** Totals of one subject, added up. */
final class Sum {
  long jobs;
  long completed;
  long failed;
  private long nodeSeconds;
  private final BitSet users = new BitSet();

  /** By subject. */
  static Map<Subject, Sum> over(Handle handle, Subject.Kind kind, Period period) {
    Map<Long, Sum> sums = new HashMap<>();
    new TotalRow.Query(handle, kind, null)
        .over(period, row -> sums.computeIfAbsent(row.key().subject(), id -> new Sum()).add(row));
    Map<Subject, Sum> bySubject = new HashMap<>();
    Subject.byId(handle, sums.keySet())
        .forEach((id, subject) -> bySubject.put(subject, Objects.requireNonNull(sums.get(id))));
    return bySubject;
  }

  void add(TotalRow row) {
    jobs += row.jobs();
    completed += row.completed();
    failed += row.failed();
    nodeSeconds += row.nodeSeconds();
    row.eachUser((user, count) -> users.set(user));
  }

  long users() {
    return users.cardinality();
  }

  /** To a hundredth. */
  double nodeHours() {
    return Math.round(nodeSeconds / 36.0) / 100.0;
  }

  Fleet.Share share(Subject subject, long nodes) {
    return new Fleet.Share(
        subject.name(), Version.of(subject.detail()), nodes, jobs, users(), nodeHours());
  }
}
