package stackprint.internal.slurm;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.launch.Background;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.run.Run;
import stackprint.internal.model.value.Hostlist;

/**
 * Looks jobs up in the controller, which forgets them minutes after their end, and in the
 * accounting.
 */
public record JobRecords(Slurm slurm) {
  private static final String SQUEUE_FIELDS =
      "JobID,ArrayJobID,ArrayTaskID,State,exit_code,UserID,UserName,NodeList,StartTime,EndTime,Name,WorkDir,DerivedEC,STDOUT,STDERR,BatchFlag,RestartCnt";
  private static final String SACCT_FIELDS =
      "JobIDRaw,JobID,JobID,State,ExitCode,UID,User,NodeList,Start,End,JobName,WorkDir,DerivedExitCode";

  private static final int MOST_TRIES = 4;

  /** sacct takes ten times as long with steps, and a user may run 100,000 jobs in a week. */
  private static final int MOST_WITH_STEPS = 1000;

  /**
   * The newest run of a job, or of each task of an array.
   *
   * @throws IOException if neither the controller nor the accounting answers
   */
  public List<JobRecord> named(String id) throws IOException {
    return find("--jobs=" + id, () -> accounted("--jobs=" + id));
  }

  /** A user's jobs of the last week. */
  public List<JobRecord> recent(long uid) throws IOException {
    return find("--user=" + uid, () -> lastWeek(uid));
  }

  private Map<Long, JobRecord> lastWeek(long uid) throws IOException {
    Map<Long, JobRecord> jobs = accounted("--allocations", "--uid=" + uid, "--starttime=now-7days");
    String completedIds =
        jobs.values().stream()
            .map(JobRecord::outcome)
            .filter(job -> job.state() == JobState.COMPLETED && !job.mayHaveFailed())
            .sorted(
                Comparator.comparing(
                    Outcome::ended, Comparator.nullsLast(Comparator.reverseOrder())))
            .limit(MOST_WITH_STEPS)
            .map(job -> job.run().job().toString())
            .collect(Collectors.joining(","));
    if (!completedIds.isEmpty()) {
      // An array's id brings all of its tasks, and some of those may be older.
      accounted("--uid=" + uid, "--jobs=" + completedIds).forEach(jobs::replace);
    }
    return jobs;
  }

  /** A user's jobs that the controller still has. */
  public List<JobRecord> queued(long uid) throws IOException {
    return slurm.squeueWhere("--user=" + uid, SQUEUE_FIELDS).stream()
        .map(JobRecords::fromSqueue)
        .toList();
  }

  /** The newest run of each job that sacct's options select, by the job's id. */
  private Map<Long, JobRecord> accounted(String... selection) throws IOException {
    Map<Long, JobRecord> jobs = new LinkedHashMap<>();
    String fields = SACCT_FIELDS + (slurm.isAtLeast("24.05") ? ",StdOut,StdErr" : "");
    for (AccountedRun run : AccountedRun.ask(slurm, fields, selection)) {
      List<String> cells = new ArrayList<>(run.row());
      String[] array = cells.get(1).split("_", 2);
      cells.set(1, array[0]);
      cells.set(2, array.length == 2 ? array[1] : "");
      JobRecord job = parse(cells, run.stepFailed(cells.get(12)));
      jobs.merge(
          job.run().job(),
          job,
          (one, other) -> one.run().prolog().isAfter(other.run().prolog()) ? one : other);
    }
    return jobs;
  }

  private interface AccountedJobs {
    Map<Long, JobRecord> get() throws IOException;
  }

  private List<JobRecord> find(String inQueue, AccountedJobs inAccounting) throws IOException {
    Map<Long, JobRecord> jobs = new LinkedHashMap<>();
    boolean accounted = false;
    try {
      jobs.putAll(inAccounting.get());
      accounted = true;
    } catch (IOException e) {
      // A site need not have accounting.
    }
    try {
      slurm.squeueWhere(inQueue, SQUEUE_FIELDS).stream()
          .map(JobRecords::fromSqueue)
          .forEach(job -> jobs.merge(job.run().job(), job, JobRecords::newer));
    } catch (IOException e) {
      if (!accounted) {
        throw e;
      }
    }
    return List.copyOf(jobs.values());
  }

  /**
   * The controller has the paths. While it says COMPLETING, the accounting may know the outcome.
   */
  private static JobRecord newer(JobRecord accounted, JobRecord queued) {
    boolean known =
        queued.outcome().state() == JobState.COMPLETING && accounted.outcome().isFinal();
    return known
        ? new JobRecord(
            accounted.outcome(), queued.workDir(), queued.stdout(), queued.stderr(), queued.batch())
        : queued;
  }

  private static JobRecord fromSqueue(List<String> row) {
    return parse(row, Accounting.stepFailed(row.get(12)));
  }

  /** sacct's rows have fewer fields than squeue's. */
  private static JobRecord parse(List<String> row, @Nullable Boolean stepFailed) {
    IntFunction<String> cell =
        at ->
            at >= row.size() || row.get(at).matches("N/A|\\(null\\)|None assigned")
                ? ""
                : row.get(at);
    Instant start = Objects.requireNonNullElse(Accounting.time(row.get(8)), Instant.EPOCH);
    Run run =
        new Run(
            number(row.get(0)),
            (int) number(cell.apply(16)),
            number(row.get(5)),
            row.get(6),
            null,
            start,
            start,
            null,
            Hostlist.parse(cell.apply(7)),
            null,
            null);
    JobState state = JobState.parse(row.get(3));
    Long task = Accounting.number(row.get(2));
    Outcome outcome =
        new Outcome(
            run,
            Instant.now(),
            row.get(10),
            state,
            state.isOver() ? Accounting.exitCode(row.get(4)) : null,
            state.isOver() ? Accounting.time(row.get(9)) : null,
            task == null ? null : number(row.get(1)),
            task,
            stepFailed);
    return new JobRecord(
        outcome, row.get(11), cell.apply(13), cell.apply(14), !cell.apply(15).equals("0"));
  }

  private static long number(String text) {
    return Objects.requireNonNullElse(Accounting.number(text), 0L);
  }

  /**
   * A job's batch script; empty if it is longer than the limit.
   *
   * @throws IOException if the controller has forgotten the job, or does not answer
   */
  public String batchScript(Run run, int maxChars) throws IOException {
    StringBuilder text = new StringBuilder();
    slurm.batchScript(run.job(), line -> text.append(text.length() > maxChars ? "" : line + "\n"));
    return text.length() > maxChars ? "" : text.toString();
  }

  /** The words after sbatch on the line that submitted a job, and when that was. */
  public record SubmitLine(List<String> words, Instant time) {}

  /** From the accounting. It has no words if that does not know the job. */
  public SubmitLine submitLine(Run run) throws IOException {
    List<List<String>> rows = new ArrayList<>();
    slurm.sacct("JobIDRaw,Submit,SubmitLine", rows::add, "--allocations", "--jobs=" + run.job());
    return rows.stream()
        .filter(row -> row.get(0).equals(run.job().toString()))
        .map(
            row ->
                new SubmitLine(
                    Stream.of(row.get(2).split(" ")).skip(1).toList(),
                    Objects.requireNonNullElse(Accounting.time(row.get(1)), Instant.EPOCH)))
        .reduce((earlier, later) -> later)
        .orElse(new SubmitLine(List.of(), Instant.EPOCH));
  }

  /** Empty where there is no step, or no accounting. */
  public Optional<LastStep> lastStep(Run run) {
    try {
      return onceEnded(run).stream()
          .flatMap(accounted -> Stream.ofNullable(accounted.lastStep()))
          .filter(step -> step.started().getEpochSecond() >= run.prolog().getEpochSecond())
          .max(Comparator.comparing(LastStep::number));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** slurmdbd may hear of a job's end a few seconds later than the controller does. */
  private List<AccountedRun> onceEnded(Run run) throws IOException {
    for (int tries = 1; ; tries++) {
      List<AccountedRun> runs =
          AccountedRun.ask(slurm, "JobIDRaw,End", "--jobs=" + run.job()).stream()
              .filter(accounted -> accounted.row().get(0).equals(run.job().toString()))
              .toList();
      if (tries == MOST_TRIES
          || runs.stream()
              .anyMatch(
                  accounted -> number(accounted.row().get(1)) >= run.prolog().getEpochSecond())) {
        return runs;
      }
      Background.pause(1000);
    }
  }
}
