package stackprint.internal.output;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.report.Cause;

/** Chooses the event that shows what went wrong first. */
final class FirstCause {
  /** How many lines may lie between a process's last message and the report of its end. */
  private static final int LAST_WORDS = 15;

  private static final int ONE_MESSAGE = 30;

  /** How many lines a command may print after its error, such as a compiler's notes. */
  private static final int LAST_LINES = 2;

  /**
   * The choice.
   *
   * @param event the line that names the cause
   * @param outcome the line that it explains, which may be the same
   */
  record Choice(OutputEvent event, OutputEvent outcome, Cause cause, String kind) {
    Choice(OutputEvent event, OutputEvent outcome) {
      this(
          event,
          outcome,
          event.is(Role.MESSAGE) ? Cause.PROGRAM_ERROR : event.cause(),
          event.pattern.kind());
    }
  }

  private final List<OutputEvent> events;

  FirstCause(List<OutputEvent> independent) {
    events = independent;
  }

  Optional<Choice> choose() {
    return firstFatal()
        .or(
            () ->
                first(
                    event ->
                        event.is(Role.WAIT)
                            && event.cause() != Cause.UNKNOWN
                            && event.isLast()
                            && !event.isWarning()
                            && !(event.mild && event.handled)))
        .or(() -> first(event -> event.is(Role.EXIT) && event.isLast()))
        .or(() -> first(event -> event.is(Role.EXIT) && !onlySlurmEndedIt()))
        .or(() -> first(event -> event.is(Role.END)))
        .or(
            () ->
                first(
                    event ->
                        event.is(Role.CAUSE, Role.EXCEPTION, Role.WAIT, Role.FOLLOW_ON)
                            && event.isLast()
                            && !event.handled
                            && !event.isWarning()))
        .or(() -> first(FailureSigns::isFinalComplaint))
        .or(() -> first(event -> event.is(Role.TEARDOWN) && event.cause() != Cause.UNKNOWN))
        .or(() -> first(FirstCause::isLateComplaint))
        .map(this::explained);
  }

  /** Too weak to show that a job has failed, but the likely reason if it is known to have. */
  private static boolean isLateComplaint(OutputEvent event) {
    return (event.pattern.kind().equals("error-message")
            || (event.is(Role.HINT) && event.cause() == Cause.MISSING_SOFTWARE))
        && !event.mild
        && !event.handled
        && event.isLast()
        && event.file.plainLines - event.plainLines
            // Lmod and conda follow their errors with a page of advice.
            <= (event.pattern.kind().equals("no-module") ? ONE_MESSAGE : LAST_LINES);
  }

  private Optional<OutputEvent> first(Predicate<OutputEvent> test) {
    return events.stream().filter(test).findFirst();
  }

  private Optional<OutputEvent> last(Predicate<OutputEvent> test) {
    return events.stream().filter(test).reduce((earlier, later) -> later);
  }

  private static boolean isFatal(OutputEvent event) {
    return event.is(Role.EXIT)
        ? event.status() < 0
        : event.is(Role.CAUSE, Role.VAGUE, Role.EXCEPTION) && !event.mild;
  }

  /**
   * An error that is followed by work was survived, unless its process is then reported to have
   * ended. Python prints its buffered progress as it dies, and other ranks may continue for a
   * while.
   */
  private Optional<OutputEvent> firstFatal() {
    Optional<OutputEvent> afterAllWork = first(event -> isFatal(event) && event.isLast());
    List<OutputEvent> before =
        events.subList(0, afterAllWork.map(events::indexOf).orElse(events.size()));
    OutputEvent exit =
        before.stream()
            .filter(event -> event.is(Role.EXIT) && (afterAllWork.isEmpty() || event.isLast()))
            .findFirst()
            .orElse(null);
    if (exit == null) {
      return afterAllWork.isPresent() || onlySlurmEndedIt()
          ? afterAllWork
          : lastBurst(before, null);
    } else if (!exit.isLast() && onlySlurmEndedIt()) {
      return afterAllWork;
    }
    return lastBurst(events.subList(0, events.indexOf(exit) + 1), exit)
        // srun may report a task's exit before it has passed on the task's last lines.
        .or(() -> afterAllWork)
        .or(
            () ->
                first(
                    event ->
                        isFatal(event)
                            && event.exception != null
                            && !event.handled
                            && event.order > exit.order
                            && event.file == exit.file
                            && !event.file.activity.recoveredSince(event.mark)));
  }

  /**
   * Finds the last burst of errors that could have led to the exit, and returns the first error in
   * it.
   */
  private static Optional<OutputEvent> lastBurst(
      List<OutputEvent> before, @Nullable OutputEvent exit) {
    List<OutputEvent> errors =
        before.stream()
            .filter(event -> isFatal(event) && !event.handled)
            .filter(
                event ->
                    event.exception != null
                        || event.is(Role.EXIT)
                        || !event.file.activity.workedSince(event.mark)
                        || (exit != null
                            && (exit.cause() == event.cause()
                                || (exit.file == event.file
                                    && exit.mark.progress() - event.mark.progress() < 2))))
            .toList();
    return errors.stream()
        .filter(event -> errors.get(errors.size() - 1).mark.progress() - event.mark.progress() < 2)
        .findFirst();
  }

  /** Whether Slurm stopped a job in which no rank was waiting for another. */
  private boolean onlySlurmEndedIt() {
    return first(event -> event.is(Role.END)).isPresent()
        && first(event -> event.is(Role.FOLLOW_ON, Role.WAIT) && event.isLast()).isEmpty();
  }

  /** Looks for a line that says more than the one that was chosen. */
  private Choice explained(OutputEvent base) {
    if (base.is(Role.HINT, Role.MESSAGE)) {
      return new Choice(base, base);
    } else if (base.is(Role.CAUSE)) {
      return new Choice(base.cause() == Cause.CRASH ? hint(base).orElse(base) : base, base);
    }
    return named(base)
        .or(() -> hint(base))
        .or(() -> lastWords(base))
        .map(better -> new Choice(better, base))
        .orElse(new Choice(base, base));
  }

  /** Another line that gives the cause, for an event whose own line does not. */
  private Optional<OutputEvent> named(OutputEvent base) {
    if (base.is(Role.EXCEPTION)) {
      // Look in the rest of its message, or in an exception that is chained to it.
      return firstCause(
          event ->
              event.line > base.line
                  && event.isNear(base, ONE_MESSAGE)
                  && (event.exception == null || event.order == base.order || event.isNear(base, 2))
                  && event.cause() != Cause.CRASH);
    } else if (base.is(Role.END)) {
      // A library may only warn that it is still waiting, until the time runs out.
      boolean outOfTime = base.cause() == Cause.TIME_LIMIT || base.cause() == Cause.CANCELLED;
      // A worker that has logged its exception may leave the job waiting before it has done any
      // work.
      return firstCause(
              event ->
                  event.cause() == base.cause()
                      || (outOfTime
                          && event.exception != null
                          && !event.handled
                          && event.cause() != Cause.MISSING_SOFTWARE
                          && event.file.activity.now().progress() == 0))
          .or(
              () ->
                  first(
                      event ->
                          outOfTime
                              && event.is(Role.WAIT)
                              && event.cause() != Cause.UNKNOWN
                              && event.isLast()));
    } else if (base.cause() == Cause.KILLED) {
      return firstCause(
          event ->
              event.cause() == Cause.HOST_OUT_OF_MEMORY || event.cause() == Cause.NODE_FAILURE);
    } else if (base.is(Role.EXIT) && base.status() < 0 && base.status() != ExitStatus.ABORT) {
      return firstCause(event -> event.cause() == Cause.CRASH);
    }
    boolean saysNothing = base.cause() == Cause.UNKNOWN || base.cause() == Cause.HANG;
    return firstCause(event -> mayExplain(event, base))
        .or(
            () ->
                first(
                    event ->
                        event.is(Role.EXCEPTION)
                            && event.isLast()
                            && !event.handled
                            && (saysNothing || event.isNear(base, ONE_MESSAGE))));
  }

  private Optional<OutputEvent> firstCause(Predicate<OutputEvent> test) {
    return first(
        event ->
            event.is(Role.CAUSE)
                && (event.isLast() || (!event.mild && !event.file.activity.workedSince(event.mark)))
                && !(event.handled && event.mild)
                && test.test(event));
  }

  /** Whether a cause may account for an abort, an exit or a timeout. */
  private boolean mayExplain(OutputEvent cause, OutputEvent base) {
    if (cause.cause() == Cause.CRASH && base.cause() == Cause.PROGRAM_ERROR) {
      // Ranks crash as MPI_Abort takes them down.
      return false;
    } else if (cause.isWarning()) {
      // A warning about an optional package is no reason for a timeout.
      return base.cause() != Cause.HANG
          && Math.abs(cause.plainLines - base.plainLines) <= ONE_MESSAGE
          && !(base.is(Role.WAIT) && cause.cause() == Cause.MISSING_SOFTWARE);
    }
    return !cause.mild
        || base.is(Role.VAGUE)
        || cause.file != base.file
        || cause.order < base.order;
  }

  private Optional<OutputEvent> hint(OutputEvent base) {
    return first(
        event ->
            event.is(Role.HINT)
                && event.isLast()
                && event.pattern.explains().contains(base.cause()));
  }

  /** An error message that the program itself printed just before it exited. */
  private Optional<OutputEvent> lastWords(OutputEvent base) {
    boolean byItself =
        base.is(Role.EXIT)
            ? base.cause() == Cause.UNKNOWN
            : base.pattern.kind().equals("mpi-abort");
    Predicate<OutputEvent> near =
        event ->
            event.is(Role.MESSAGE)
                && !event.mild
                && event.file == base.file
                && (event.origin.task() == Origin.NONE
                    || base.fields.containsKey("tasks")
                    || !event.origin.differsFrom(base.origin));
    int place = events.indexOf(base);
    return !byItself
        ? Optional.empty()
        : first(
                near.and(
                    event ->
                        event.pattern.kind().equals("error-message")
                            && event.mark.progress() >= base.mark.progress() - 1
                            && Math.abs(event.plainLines - base.plainLines) <= LAST_WORDS))
            .or(
                () ->
                    last(
                        near.and(
                            event ->
                                (base.is(Role.EXIT) || event.order < base.order)
                                    && event.mark.progress() >= base.mark.progress() - 1
                                    && Math.abs(event.plainLines - base.plainLines) <= 2)))
            .or(
                () ->
                    events.subList(0, place).stream()
                        .filter(
                            event ->
                                event.is(Role.MESSAGE)
                                    && !event.mild
                                    && !event.handled
                                    && event.pattern.kind().equals("error-message")
                                    && event.isLast())
                        .reduce((earlier, later) -> later));
  }
}
