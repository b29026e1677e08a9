package stackprint.internal.slurm;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.run.JobState;

/**
 * One run in Slurm's accounting: its own row of sacct's, and the last of its steps.
 *
 * @param row the fields that were asked for
 */
record AccountedRun(List<String> row, @Nullable LastStep lastStep) {
  private static final String STEP_FIELDS = "JobIDRaw,JobName,State,ExitCode,Start,End,";
  private static final int STEP_WIDTH = STEP_FIELDS.split(",").length;

  /** A job may have 40,000 steps, so the earlier ones are dropped as they are read. */
  static List<AccountedRun> ask(Slurm slurm, String fields, String... selection)
      throws IOException {
    List<AccountedRun> runs = new ArrayList<>();
    slurm.sacct(STEP_FIELDS + fields, row -> add(runs, row), selection);
    return runs;
  }

  /** sacct prints a run's steps below it. */
  static void add(List<AccountedRun> runs, List<String> row) {
    String id = row.get(0);
    if (!id.contains(".")) {
      runs.add(new AccountedRun(row.subList(STEP_WIDTH, row.size()), null));
    } else if (!runs.isEmpty()
        && id.matches("\\d+\\.\\d{1,9}")
        && !row.get(1).equals("stackprint")) {
      AccountedRun run = runs.get(runs.size() - 1);
      LastStep step = step(row);
      if (run.lastStep == null || step.number() > run.lastStep.number()) {
        runs.set(runs.size() - 1, new AccountedRun(run.row, step));
      }
    }
  }

  /** sacct calls a step CANCELLED whatever signal ended it, and after MPI_Abort too. */
  private static LastStep step(List<String> row) {
    JobState state = JobState.parse(row.get(2));
    boolean stopped =
        !state.isOver() || (state == JobState.CANCELLED && row.get(3).matches("0:(0|2|9|15)"));
    return new LastStep(
        Integer.parseInt(row.get(0).substring(row.get(0).indexOf('.') + 1)),
        state == JobState.COMPLETED
            ? LastStep.Ending.WORKED
            : stopped ? LastStep.Ending.KILLED : LastStep.Ending.FAILED,
        Objects.requireNonNullElse(Accounting.time(row.get(4)), Instant.EPOCH),
        Accounting.time(row.get(5)));
  }

  /**
   * Null if no step is known to have failed. The accounting takes DerivedExitCode when the script
   * ends, and never corrects it. srun returns before Slurm hears of its step's end, so that code
   * often lacks the last step.
   */
  @Nullable Boolean stepFailed(String derivedExitCode) {
    if (lastStep != null
        && lastStep.ended() != null
        && lastStep.ending() != LastStep.Ending.WORKED) {
      return true;
    }
    return Accounting.stepFailed(derivedExitCode);
  }
}
