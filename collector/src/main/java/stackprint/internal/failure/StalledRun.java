package stackprint.internal.failure;

import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.HangPattern;
import stackprint.internal.api.JobText;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.text.StallText;

/** What a stall, or the ranks' last activity, adds to the answer for a job. */
public final class StalledRun {
  /**
   * Ways of ending that a stall explains. Any other error either came before the stall or says
   * more.
   */
  private static final Set<Cause> EXPLAINED =
      EnumSet.of(Cause.UNKNOWN, Cause.HANG, Cause.TIME_LIMIT, Cause.CANCELLED, Cause.PREEMPTED);

  private static final int MOST_LINES = 3;

  /** Each has its words in advice.tsv. */
  public enum Kind {
    RANK_STALLED,
    RANK_PAUSED,
    RANK_BLOCKED,
    RANK_GONE,
    ALL_RANKS_WAIT,
    WAITING_AT_THE_LIMIT,
    ALL_WAITING_AT_THE_LIMIT,
    ALL_IN_MPI_AT_THE_LIMIT;

    /** The kind of a stall in which the others wait for a rank in this state. */
    public static Kind of(ProcessState state) {
      return switch (state) {
        case GONE -> RANK_GONE;
        case STOPPED -> RANK_PAUSED;
        case BLOCKED -> RANK_BLOCKED;
        default -> RANK_STALLED;
      };
    }
  }

  private StalledRun() {}

  public static boolean explains(Cause cause) {
    return EXPLAINED.contains(cause);
  }

  /** The kind of an answer that says where a job was at its time limit, from its headline. */
  public static Optional<String> kindAtTheLimit(String headline) {
    return Stream.<Enum<?>>concat(Stream.of(HangPattern.values()), Stream.of(Kind.values()))
        .map(Json::word)
        .filter(kind -> Advice.of(Cause.TIME_LIMIT, kind).get("message").equals(headline))
        .findFirst();
  }

  /**
   * The stall that never ended, if any. A job that completed has none, unless its output shows a
   * failure. A failed step is not enough: it may have been retried, or left running on purpose.
   */
  private static Optional<Stall> lasting(FailedRun run) {
    boolean completed =
        run.outcome()
            .filter(outcome -> outcome.state() == JobState.COMPLETED)
            .filter(outcome -> !outcome.mayHaveFailed() || run.firstError().isEmpty())
            .isPresent();
    return Stall.latestIn(run.evidence())
        .filter(stall -> !completed && stall.status() != Stall.Status.RESUMED)
        .filter(stall -> !isOfProgram(stall) || stayedSilentUntilTheLimit(run, stall));
  }

  private static boolean isOfProgram(Stall stall) {
    return stall.activity().stream().anyMatch(group -> group.program() != null);
  }

  private static boolean stayedSilentUntilTheLimit(FailedRun run, Stall stall) {
    Outcome end = run.outcome().filter(one -> one.state() == JobState.TIMEOUT).orElse(null);
    Instant ended = end == null ? null : end.ended();
    return end != null
        && run.lastOutput().stream()
            .noneMatch(
                last ->
                    ended != null
                        && ended.minusSeconds(last.secondsBeforeEnd()).isAfter(stall.seen()));
  }

  /** Replaces a vague or missing first error with the stall. */
  static Optional<FirstError> corrected(FailedRun run, Optional<FirstError> seen) {
    Stall stall = lasting(run).orElse(null);
    if (stall == null || seen.filter(error -> !explains(error.cause())).isPresent()) {
      return seen;
    }
    ActivityGroup culprit = stall.culprit().orElse(null);
    List<Excerpt> lines = new ArrayList<>();
    stall.activity().stream()
        .limit(MOST_LINES)
        .forEach(group -> lines.add(new Excerpt(Excerpt.ACTIVITY, null, null, group.sentence())));
    if (!stall.holds()) {
      return seen.map(
          error -> error.cause() == Cause.TIME_LIMIT ? waiting(error, stall, lines) : error);
    }
    return Optional.of(
        culprit == null
            ? error(Kind.ALL_RANKS_WAIT, Hostlist.EMPTY, null, lines, seen)
            : error(
                Kind.of(culprit.state()),
                Objects.requireNonNullElse(culprit.nodes(), Hostlist.EMPTY),
                culprit.ranks(),
                lines,
                seen));
  }

  /** The time limit stays the cause, and nobody is blamed, since the pause may have been work. */
  private static FirstError waiting(FirstError limit, Stall stall, List<Excerpt> activity) {
    Kind general =
        stall.culpritKnown()
            ? Kind.WAITING_AT_THE_LIMIT
            : HangPattern.allInMpi(stall.activity())
                ? Kind.ALL_IN_MPI_AT_THE_LIMIT
                : Kind.ALL_WAITING_AT_THE_LIMIT;
    return atTheLimit(
        limit,
        HangPattern.of(stall.activity()).map(Json::word).orElse(Json.word(general)),
        activity);
  }

  /** The time limit's error, with what the job was last seen doing. */
  public static FirstError atTheLimit(FirstError limit, String kind, List<Excerpt> activity) {
    return new FirstError(
        limit.cause(),
        kind,
        limit.nodes(),
        limit.ranks(),
        limit.everywhere(),
        limit.followOn(),
        limit.worked(),
        limit.step(),
        Stream.concat(activity.stream(), limit.excerpts().stream()).toList(),
        limit.unread());
  }

  /** A stall as a job's first error, with the timeouts that the job has printed since. */
  public static FirstError error(
      Kind kind,
      Hostlist nodes,
      @Nullable String ranks,
      List<Excerpt> activity,
      Optional<FirstError> printed) {
    List<Excerpt> lines = new ArrayList<>(activity);
    printed
        .filter(error -> error.cause() == Cause.HANG)
        .ifPresent(
            error ->
                error.excerpts().stream()
                    .filter(line -> !line.source().equals(Excerpt.ACTIVITY))
                    .forEach(lines::add));
    return new FirstError(
        Cause.HANG,
        Json.word(kind),
        nodes,
        ranks,
        false,
        0,
        printed.map(FirstError::worked).orElse(false),
        printed.map(FirstError::step).orElse(null),
        lines,
        List.of());
  }

  /** Adds how long the job had stalled, or what its ranks were last seen doing. */
  static Failure join(FailedRun run, Failure failure) {
    List<String> sentences =
        new ArrayList<>(explains(failure.cause()) ? sentences(run) : afterTheError(run));
    if (explains(failure.cause())
        && lasting(run).filter(StalledRun::hasUnevenBatches).isPresent()) {
      sentences.add(
          "A distributed backward pass needs every rank, so the ranks may have run different numbers of batches.");
    }
    // At the time limit, the pattern gives the whole answer.
    lasting(run)
        .filter(stall -> stall.holds() && explains(failure.cause()))
        .flatMap(stall -> HangPattern.of(stall.activity()))
        .ifPresent(
            pattern -> sentences.add(Advice.of(Cause.HANG, Json.word(pattern)).get("meaning")));
    return sentences.isEmpty()
        ? failure
        : failure.stalled(
            String.join(
                " ",
                Stream.concat(Stream.ofNullable(failure.happened()), sentences.stream()).toList()),
            explains(failure.cause()) ? since(run) : null);
  }

  /** Whether some ranks sleep in a backward pass while the rest wait in another collective. */
  private static boolean hasUnevenBatches(Stall stall) {
    return stall.activity().stream().anyMatch(ActivityGroup::waiting)
        && stall.activity().stream()
            .filter(group -> !group.waiting())
            .map(group -> group.details().contains(ProcessActivity.ON_BACKWARD_PASS))
            .reduce(Boolean::logicalAnd)
            .orElse(false);
  }

  /** Why a job that had an error did not end by itself. */
  private static List<String> afterTheError(FailedRun run) {
    return lasting(run)
        .filter(Stall::holds)
        .flatMap(Stall::culprit)
        .filter(culprit -> culprit.state() == ProcessState.GONE)
        .map(
            gone ->
                List.of(
                    "The job did not end, because its other ranks went on waiting.",
                    "With srun --kill-on-bad-exit it would have."))
        .orElse(List.of());
  }

  private static List<String> sentences(FailedRun run) {
    Stall stall = lasting(run).orElse(null);
    if (stall == null) {
      // With no server, a stall is known only from the message in the job's output.
      boolean told =
          run.firstError().stream()
              .flatMap(error -> error.excerpts().stream())
              .anyMatch(line -> line.source().equals(Excerpt.ACTIVITY));
      boolean runs = run.outcome().filter(now -> now.state() == JobState.RUNNING).isPresent();
      return told && runs ? List.of("The job is still running, and holds its nodes.") : List.of();
    }
    String quiet = "It had shown no progress since " + JobText.time(stall.since()) + " UTC.";
    boolean timedOut = run.outcome().filter(end -> end.state() == JobState.TIMEOUT).isPresent();
    if (stall.holds()) {
      return List.of(
          ((since(run) != null ? quiet.replace(" had ", " has ") : quiet)
                  + " "
                  + (timedOut ? "It then reached its time limit." : StallText.sequel(stall)))
              .strip());
    } else if (isOfProgram(stall)) {
      return List.of(quiet);
    }
    return List.of(
        quiet
            + (timedOut ? " At " : " That may have been healthy work. At ")
            + JobText.time(stall.seen())
            + " UTC, "
            + Words.and(
                    stall.activity().stream().limit(MOST_LINES).map(StalledRun::withCall).toList())
                .replace(" is ", " was ")
                .replace(" are ", " were ")
            + ".");
  }

  /** Such as "rank 0 on node1 is in MPI_Allreduce". */
  private static String withCall(ActivityGroup group) {
    return group.mpiCall() == null
        ? group.summary()
        : group.who() + (group.count() == 1 ? " is in " : " are in ") + group.mpiCall();
  }

  /** Since when the job has been stalled; null unless it still runs. */
  private static @Nullable Instant since(FailedRun run) {
    return lasting(run)
        .filter(stall -> stall.status() == Stall.Status.STALLED)
        .filter(
            stall ->
                run.outcome()
                    .filter(outcome -> outcome.isFinal() || outcome.run().epilog() != null)
                    .isEmpty())
        .map(Stall::since)
        .orElse(null);
  }
}
