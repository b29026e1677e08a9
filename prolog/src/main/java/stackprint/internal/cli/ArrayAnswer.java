package stackprint.internal.cli;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.output.RankList;
import stackprint.internal.slurm.JobRecord;
import stackprint.internal.text.Grid;
import stackprint.internal.text.ReportText;

/**
 * The failed tasks of an array, grouped by cause.
 *
 * @param tasks how many have started
 * @param unread how many failed tasks were left out, because there are too many
 * @param groups the largest first
 */
record ArrayAnswer(Integer schema, Long array, Integer tasks, Integer unread, List<Group> groups) {
  private static final int MOST_READ = 1000;

  /** The tasks that failed in one way, such as 0-3,7, and the failure of the first of them. */
  record Group(Cause cause, String tasks, Integer count, Hostlist badNodes, Failure failure) {}

  /** Finds why a task failed. Looking at its files too takes longer. */
  interface TaskExaminer {
    @Nullable Failure examine(JobRecord task, boolean withFiles);
  }

  static ArrayAnswer of(long array, List<JobRecord> jobs, TaskExaminer examiner) {
    List<JobRecord> started =
        jobs.stream()
            .filter(job -> job.outcome().arrayTask() != null && !job.run().nodes().isEmpty())
            .sorted(Comparator.comparing(ArrayAnswer::number))
            .toList();
    List<JobRecord> suspect =
        started.stream()
            .filter(
                job -> job.outcome().mayHaveFailed() || job.outcome().state() == JobState.PREEMPTED)
            .toList();
    Map<Cause, Map<Integer, Failure>> byCause = new EnumMap<>(Cause.class);
    for (JobRecord task : suspect.subList(0, Math.min(MOST_READ, suspect.size()))) {
      Failure failure = examiner.examine(task, false);
      // Only the first task of a group is shown.
      if (failure != null && !byCause.containsKey(failure.cause())) {
        failure = examiner.examine(task, true);
      }
      if (failure != null) {
        byCause
            .computeIfAbsent(failure.cause(), cause -> new TreeMap<>())
            .put(number(task), failure);
      }
    }
    List<Group> groups =
        byCause.values().stream()
            .map(ArrayAnswer::group)
            .sorted(Comparator.comparing(group -> -group.count))
            .toList();
    return new ArrayAnswer(
        Json.SCHEMA, array, started.size(), Math.max(0, suspect.size() - MOST_READ), groups);
  }

  private static int number(JobRecord task) {
    return Objects.requireNonNull(task.outcome().arrayTask()).intValue();
  }

  private static Group group(Map<Integer, Failure> tasks) {
    Failure first = tasks.values().iterator().next();
    Hostlist bad = Hostlist.union(tasks.values().stream().map(Failure::badNodes).toList());
    return new Group(first.cause(), RankList.folded(tasks.keySet()), tasks.size(), bad, first);
  }

  Hostlist badNodes() {
    return Hostlist.union(groups.stream().map(Group::badNodes).toList());
  }

  String text(boolean markdown) {
    int failed = groups.stream().mapToInt(Group::count).sum();
    String heading =
        "array %s: %s of %s tasks failed%s"
            .formatted(
                array,
                failed,
                tasks,
                unread == 0 ? "" : ", and " + unread + " more that were not read");
    StringBuilder text =
        new StringBuilder(
            markdown ? "**Stackprint: " + heading + "**\n" : "stackprint: " + heading + "\n");
    Grid grid = new Grid("CAUSE", "COUNT", "TASKS");
    groups.forEach(group -> grid.row(Json.word(group.cause), group.count.toString(), group.tasks));
    text.append(grid.hasRows() ? "\n" + grid.render(markdown) : "");
    for (Group group : groups) {
      ReportText words =
          ReportText.of(Report.ofNothing().failedBy(group.failure))
              .headed("job " + array + "_" + group.tasks.split("\\D", 2)[0]);
      text.append('\n').append(markdown ? words.markdown() : words.text());
    }
    return text.toString();
  }
}
