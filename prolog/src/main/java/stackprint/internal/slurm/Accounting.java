package stackprint.internal.slurm;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.run.Run;

/**
 * Asks Slurm for what the Prolog and Epilog are not told: a job's name, its array ids and how it
 * ended.
 */
public final class Accounting {
  /** How far the controller's clock may be ahead of a node's. */
  private static final Duration SKEW = Duration.ofSeconds(2);

  /** Past this age, a run that sacct calls running may be one whose end slurmdbd has missed. */
  private static final Duration YOUNG = Duration.ofMinutes(5);

  /** How long a hidden failure waits for slurmdbd. The controller forgets a job in five minutes. */
  private static final Duration LAG = Duration.ofSeconds(100);

  /** The name that slurmdbd gives a job when it hears of the job's end before its start. */
  private static final String UNNAMED = "allocation";

  private static final String SACCT_FIELDS =
      "JobIDRaw,JobID,State,ExitCode,Start,End,JobName,DerivedExitCode";
  private static final String SQUEUE_FIELDS =
      "JobID,RestartCnt,State,exit_code,EndTime,ArrayJobID,ArrayTaskID,UserID,Name,DerivedEC";

  private Accounting() {}

  /**
   * One call of sacct for all the runs, and one of squeue for each run on which sacct lags or is
   * silent. A site may have no accounting, and either daemon may be down; runs then go unanswered.
   */
  public static Map<Run, Outcome> ask(Slurm slurm, Collection<Run> runs) {
    Map<Run, Outcome> known = new HashMap<>();
    Instant now = Instant.now();
    boolean accounting = false;
    try {
      List<AccountedRun> rows = AccountedRun.ask(slurm, SACCT_FIELDS, "--jobs=" + ids(runs));
      accounting = true;
      runs.forEach(run -> fromSacct(run, rows, now).ifPresent(found -> known.put(run, found)));
    } catch (IOException e) {
      // sacct failed, so squeue is asked about all the runs.
    }
    List<Run> open = runs.stream().filter(run -> !settles(known.get(run), now)).toList();
    try {
      for (Run run : open) {
        List<List<String>> rows = slurm.squeue(run.job().toString(), SQUEUE_FIELDS);
        Outcome queued = fromSqueue(run, rows, now);
        if (!accounting || !awaitsItsSteps(known.get(run), queued)) {
          known.merge(run, queued, Accounting::better);
        }
      }
    } catch (IOException e) {
      // The caller asks again.
    }
    return known;
  }

  /**
   * Whether a script exited with 0 after a step had failed, and the accounting has yet to hear of
   * it. Only the accounting can say whether that step was the last.
   */
  static boolean awaitsItsSteps(@Nullable Outcome accounted, Outcome queued) {
    Instant ended = queued.ended();
    return queued.state() == JobState.COMPLETED
        && queued.mayHaveFailed()
        && (accounted == null || !accounted.isFinal())
        && ended != null
        && ended.plus(LAG).isAfter(queued.asked());
  }

  /** squeue is more up to date, unless it has forgotten the job. */
  private static Outcome better(Outcome accounted, Outcome queued) {
    return queued.state() == JobState.ENDED && accounted.isFinal() ? accounted : queued;
  }

  private static boolean settles(@Nullable Outcome accounted, Instant now) {
    if (accounted == null || accounted.name() == null) {
      return false;
    }
    Run run = accounted.run();
    return accounted.isFinal() || (run.epilog() == null && run.prolog().plus(YOUNG).isAfter(now));
  }

  private static String ids(Collection<Run> runs) {
    return String.join(",", runs.stream().map(run -> run.job().toString()).distinct().toList());
  }

  /**
   * Picks the run's row from those of a requeued job, and of older jobs with the same id. It is the
   * last row that started before the run's Prolog and had not ended by then. sacct has no restart
   * count until 24.11.
   */
  static Optional<Outcome> fromSacct(Run run, List<AccountedRun> rows, Instant now) {
    AccountedRun found = null;
    Instant latest = Instant.MIN;
    for (AccountedRun accounted : rows) {
      List<String> row = accounted.row();
      Instant start = time(row.get(4));
      Instant end = time(row.get(5));
      if (row.get(0).equals(run.job().toString())
          && start != null
          && start.isAfter(latest)
          && !start.isAfter(run.prolog().plus(SKEW))
          && (end == null || !end.isBefore(run.prolog().minus(SKEW)))) {
        found = accounted;
        latest = start;
      }
    }
    if (found == null) {
      return Optional.empty();
    }
    List<String> own = found.row();
    String[] array = own.get(1).split("_");
    Long arrayJob = array.length == 2 ? number(array[0]) : null;
    Long task = array.length == 2 ? number(array[1]) : null;
    String name = own.get(6).equals(UNNAMED) ? null : own.get(6);
    JobState state = JobState.parse(own.get(2));
    Instant ended = time(own.get(5));
    String exit = ended == null ? null : own.get(3);
    return Optional.of(
        new Outcome(
            run, now, name, state, exit, ended, arrayJob, task, found.stepFailed(own.get(7))));
  }

  /** The controller forgets only jobs that are over, so a run that it does not list has ended. */
  static Outcome fromSqueue(Run run, List<List<String>> rows, Instant now) {
    for (List<String> row : rows) {
      if (row.get(0).equals(run.job().toString()) && row.get(7).equals(run.uid().toString())) {
        boolean requeued = !row.get(1).equals(run.restart().toString());
        JobState state = requeued ? JobState.REQUEUED : JobState.parse(row.get(2));
        boolean ended = !requeued && state.isOver();
        String exit = ended ? exitCode(row.get(3)) : null;
        Instant end = ended ? time(row.get(4)) : null;
        Long task = number(row.get(6));
        Long arrayJob = task == null ? null : number(row.get(5));
        return new Outcome(
            run, now, row.get(8), state, exit, end, arrayJob, task, stepFailed(row.get(9)));
      }
    }
    return new Outcome(run, now, null, JobState.ENDED, null, null, null, null, null);
  }

  /** Null if no step failed, so that a healthy job's report does not grow. */
  static @Nullable Boolean stepFailed(String derivedExitCode) {
    return exitCode(derivedExitCode).matches("0:0|") ? null : true;
  }

  /** squeue 22.05 prints the status as wait() gives it, and later ones as "code:signal". */
  static String exitCode(String printed) {
    Long status = number(printed);
    return status == null ? printed : (status >> 8 & 0xff) + ":" + (status & 0x7f);
  }

  static @Nullable Instant time(String seconds) {
    Long epoch = number(seconds);
    return epoch == null ? null : Instant.ofEpochSecond(epoch);
  }

  static @Nullable Long number(String text) {
    return text.matches("\\d{1,15}") ? Long.valueOf(text) : null;
  }
}
