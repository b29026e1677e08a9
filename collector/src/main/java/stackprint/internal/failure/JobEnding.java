package stackprint.internal.failure;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.run.JobState;
import stackprint.internal.text.StallText;

/** How Slurm says that a job ended, in plain words. */
final class JobEnding {
  /** By number, from 1. */
  private static final List<String> SIGNALS =
      List.of(
          "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(" ", -1));

  /** A shell's exit code for a command that a signal ended is this plus the signal's number. */
  private static final int BY_SIGNAL = 128;

  private JobEnding() {}

  /**
   * Empty if the job has not ended, or Slurm's state adds nothing to the headline.
   *
   * @param unexplained whether the output shows no cause, so that the exit code is the only clue
   */
  static Optional<String> of(FailedRun run, boolean unexplained) {
    Outcome outcome = run.outcome().filter(Outcome::isFinal).orElse(null);
    if (outcome == null) {
      return Optional.empty();
    }
    return switch (Objects.requireNonNull(outcome.state())) {
      case COMPLETED -> Optional.of("The batch script exited with 0, but its last step failed.");
      case FAILED -> exit(String.valueOf(outcome.exitCode()), unexplained);
      case TIMEOUT -> timeLimit(run, outcome).map(limit -> limit + lastOutput(run, outcome));
      default -> Optional.of("Slurm records the job as " + outcome.state() + ".");
    };
  }

  private static Optional<String> timeLimit(FailedRun run, Outcome outcome) {
    Instant ended = outcome.ended();
    Optional<String> asked = run.timeLimit().map(time -> "Its limit was " + withUnits(time) + ".");
    if (asked.isPresent() || ended == null) {
      return asked;
    }
    long seconds = Duration.between(outcome.run().prolog(), ended).toSeconds();
    return Optional.of("Slurm ended it after " + StallText.duration(Math.max(0, seconds)) + ".");
  }

  /** Whether the job was still at work, or had fallen silent. */
  private static String lastOutput(FailedRun run, Outcome outcome) {
    return run.lastOutput()
        .map(
            last ->
                last.wasSilent()
                    ? " Its last output came "
                        + StallText.duration(last.secondsBeforeEnd())
                        + " before the end."
                    : " It was still printing output at the end, so it was probably still at work."
                        + timeNeeded(run, outcome))
        .orElse("");
  }

  /** Worked out from a last line such as "draw 560/2400". */
  private static String timeNeeded(FailedRun run, Outcome outcome) {
    Pattern count = Pattern.compile("\\D*+(([1-9]\\d{0,8})(?:/| of )(\\d{1,9}))(?![\\d/])");
    Matcher last =
        run.firstError().stream()
            .flatMap(error -> Excerpt.messages(error.excerpts()).stream())
            .map(count::matcher)
            .filter(Matcher::lookingAt)
            .reduce((earlier, later) -> later)
            .orElse(null);
    Instant ended = outcome.ended();
    if (last == null || ended == null) {
      return "";
    }
    double share = Double.parseDouble(last.group(2)) / Double.parseDouble(last.group(3));
    double minutes = Duration.between(outcome.run().prolog(), ended).toSeconds() / 60.0 / share;
    return share >= 1
        ? ""
        : " If \"%s\" counts the whole run, it needs about %s."
            .formatted(last.group(1), StallText.duration(60 * (long) Math.ceil(minutes)));
  }

  /** squeue leaves out the hours where there are none, so 2:00 is two minutes. */
  private static String withUnits(String time) {
    return time.matches("\\d+:00") ? time.replace(":00", " min") : "--time=" + time;
  }

  /** Slurm writes the exit code and the signal as 1:0. */
  private static Optional<String> exit(String status, boolean unexplained) {
    if (!status.matches("\\d{1,3}:\\d{1,3}") || status.equals("0:0")) {
      return Optional.of("Slurm records the job as " + JobState.FAILED + ".");
    }
    int code = Integer.parseInt(status.substring(0, status.indexOf(':')));
    int signal = Integer.parseInt(status.substring(status.indexOf(':') + 1));
    return Optional.of(
        signal > 0
            ? "The job was ended by " + signal(signal) + "."
            : "The job exited with code " + code + "." + (unexplained ? meaning(code) : ""));
  }

  private static String meaning(int code) {
    return switch (code) {
      case 124 -> " The timeout command gives that code when its time runs out.";
      case 126 -> " A shell gives that code when a command may not be run.";
      case 127 -> " A shell gives that code when it cannot find a command.";
      case 141 ->
          " With pipefail, a shell gives that code when a command such as head closes a pipe early.";
      default ->
          code > BY_SIGNAL && code <= BY_SIGNAL + SIGNALS.size()
              ? " A shell gives that code when " + signal(code - BY_SIGNAL) + " ends a command."
              : "";
    };
  }

  private static String signal(int number) {
    return "signal "
        + number
        + (number <= SIGNALS.size() ? " (SIG" + SIGNALS.get(number - 1) + ")" : "");
  }
}
