package stackprint.internal.sql;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;
import stackprint.internal.api.Change;
import stackprint.internal.api.Comparison;
import stackprint.internal.api.JobList;
import stackprint.internal.api.JobReport;
import stackprint.internal.api.JobSummary;
import stackprint.internal.model.BadInput;
import stackprint.internal.model.Json;
import stackprint.internal.model.View;

/** The runs that one viewer may see. To them, any other run does not exist. */
public final class Jobs {
  private static final String RUN = "run:";
  private static final int MOST_OTHER_RUNS = 50;
  private static final String PIN = " WHERE uid = ? AND user_name = ? AND name = ?";

  private final Database database;
  private final Reviewer reviewer;
  private final Viewer viewer;

  Jobs(Database database, Reviewer reviewer, Viewer viewer) {
    this.database = database;
    this.reviewer = reviewer;
    this.viewer = viewer;
  }

  public JobList list(JobQuery query) {
    return database.read(handle -> JobPager.page(new JobSearch(handle, viewer, query), query));
  }

  /**
   * The newest run of a job that is named 4211 or 4211_7, or the run that is named run:12.
   *
   * @throws BadInput if the name has none of those forms
   */
  public Optional<Long> find(String cluster, String name) {
    return database.read(handle -> find(handle, cluster, name).map(RunRow::id));
  }

  private Optional<RunRow> find(Handle handle, String cluster, String name) {
    if (name.matches(RUN + "\\d{1,18}")) {
      return row(handle, Long.parseLong(name.substring(RUN.length())));
    }
    JobName job = JobName.parse(name);
    if (job.task() == null) {
      return runsOf(handle, cluster, job.job()).findFirst();
    }
    JobQuery query = new JobQuery();
    query.job = job;
    query.anyOf(Term.CLUSTER, List.of(cluster));
    return new JobSearch(handle, viewer, query).after(query.from, 1).stream().findFirst();
  }

  public Optional<JobReport> report(long run, StepChoice step) {
    return database.read(
        handle ->
            row(handle, run)
                .flatMap(
                    row -> {
                      List<JobSummary> others =
                          runsOf(handle, row.key().cluster(), row.key().job())
                              .filter(other -> other.id() != run)
                              .limit(MOST_OTHER_RUNS)
                              .map(RunRow::summary)
                              .toList();
                      return OpenRun.of(handle, reviewer, row).report(step, others);
                    }));
  }

  /**
   * What changed since the run that is named, or else the pinned one, or else the last that
   * completed.
   *
   * @throws BadInput if {@code against} names no run
   */
  public Optional<Comparison> changes(long run, @Nullable String against) {
    return database.read(handle -> row(handle, run).map(row -> changes(handle, row, against)));
  }

  private Comparison changes(Handle handle, RunRow row, @Nullable String against) {
    OpenRun after = OpenRun.of(handle, reviewer, row);
    if (against != null) {
      RunRow picked =
          find(handle, row.key().cluster(), against)
              .orElseThrow(() -> new BadInput("there is no job " + against + " to compare with"));
      return compare(handle, picked, after, Comparison.Basis.PICKED);
    }
    return pinned(handle, row)
        .filter(pinned -> pinned.id() != row.id())
        .map(pinned -> compare(handle, pinned, after, Comparison.Basis.PINNED))
        .or(
            () ->
                lastCompleted(handle, row)
                    .map(last -> compare(handle, last, after, Comparison.Basis.LAST_COMPLETED)))
        .orElseGet(() -> new Comparison(Json.SCHEMA, null, after.summary(), null, null, List.of()));
  }

  private Comparison compare(Handle handle, RunRow other, OpenRun after, Comparison.Basis basis) {
    OpenRun before = OpenRun.of(handle, reviewer, other);
    for (View view : List.of(View.LOADED, View.HOST)) {
      if (!before.stacks(view).isEmpty() && !after.stacks(view).isEmpty()) {
        return new Comparison(
            Json.SCHEMA,
            before.summary(),
            after.summary(),
            basis,
            view,
            Change.between(before.stacks(view), after.stacks(view)));
      }
    }
    return new Comparison(Json.SCHEMA, before.summary(), after.summary(), basis, null, List.of());
  }

  private Optional<RunRow> lastCompleted(Handle handle, RunRow row) {
    String name = row.slurm().name();
    if (name == null) {
      return Optional.empty();
    }
    JobQuery query = new JobQuery();
    query.anyOf(Term.NAME, List.of(name));
    query.anyOf(Term.UID, List.of(row.key().uid()));
    query.anyOf(Term.USER, List.of(row.hooks().user()));
    query.anyOf(Term.STATE, List.of("COMPLETED"));
    return new JobSearch(handle, viewer, query).after(Position.of(row), 1).stream().findFirst();
  }

  /** Whether its user's jobs of its name are compared with this run. */
  public boolean isPinned(long run) {
    return database.read(
        handle ->
            row(handle, run)
                .flatMap(row -> pinned(handle, row))
                .filter(pinned -> pinned.id() == run)
                .isPresent());
  }

  /**
   * Pins a run in place of any other of its user and name, or unpins it. False if there is none.
   */
  public boolean pin(long run, boolean pinned) {
    return database.write(
        handle -> {
          Optional<Object[]> key = row(handle, run).map(Jobs::pinKey);
          key.ifPresent(
              owner -> {
                handle.execute(
                    "DELETE FROM pin" + PIN + (pinned ? "" : " AND run = " + run), owner);
                if (pinned) {
                  handle.execute(
                      "INSERT INTO pin VALUES (?, ?, ?, ?)", owner[0], owner[1], owner[2], run);
                }
              });
          return key.isPresent();
        });
  }

  private Optional<RunRow> pinned(Handle handle, RunRow row) {
    return Sql.first(handle, "SELECT run FROM pin" + PIN, found -> found.getLong(1), pinKey(row))
        .flatMap(id -> row(handle, id));
  }

  private static Object[] pinKey(RunRow row) {
    return new Object[] {
      row.key().uid(),
      row.hooks().user(),
      Sql.storable(Objects.toString(row.slurm().name(), ""), Arrival.MAX_NAME)
    };
  }

  private Optional<RunRow> row(Handle handle, long run) {
    return RunRow.byId(handle, List.of(run)).stream().filter(viewer::sees).findFirst();
  }

  private Stream<RunRow> runsOf(Handle handle, String cluster, long job) {
    return RunRow.byJob(handle, List.of(job)).stream()
        .filter(row -> row.key().cluster().equals(cluster) && viewer.sees(row))
        .sorted(
            Comparator.<RunRow>comparingLong(row -> row.hooks().started())
                .thenComparingInt(row -> row.key().restart())
                .reversed());
  }
}
