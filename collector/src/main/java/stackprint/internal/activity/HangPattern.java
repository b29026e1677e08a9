package stackprint.internal.activity;

import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.MpiWait;
import stackprint.internal.model.activity.ProgramPart;
import stackprint.internal.model.activity.ProgramWait;
import stackprint.internal.model.evidence.Stall;

/** The well-known ways of being stuck. Each has its words in advice.tsv. */
public enum HangPattern {
  ALL_RANKS_SEND,
  ALL_RANKS_RECEIVE,
  UNMATCHED_MESSAGES,
  COLLECTIVE_OF_SOME_RANKS,
  DIFFERENT_COLLECTIVES,
  SOME_RANKS_FINISHED,

  COMPUTING_AT_THE_LIMIT,
  ASLEEP_AT_THE_LIMIT,
  STUCK_ON_OLD_LOCK_FILE,
  JOINED_BEFORE_READING,
  CHILD_OUTPUT_UNREAD,
  STUCK_ON_CHILD,
  STUCK_ON_POOL,
  STUCK_ON_LOCK,
  STUCK_ON_THREAD,
  STUCK_ON_FILE_LOCK,
  STUCK_READING_PIPE,
  STUCK_WRITING_PIPE,
  STUCK_ON_FIFO,
  STUCK_ON_STDIN,
  STUCK_ON_SOCKET,
  STUCK_ON_FILE_SYSTEM,
  PAUSED_AT_THE_LIMIT,
  IDLE_AT_THE_LIMIT;

  /** The pattern of a program's processes, or of ranks that all wait in MPI calls. */
  public static Optional<HangPattern> of(List<ActivityGroup> groups) {
    List<ProgramWait> waits =
        groups.stream()
            .map(ActivityGroup::program)
            .filter(Objects::nonNull)
            .map(ProgramPart::doing)
            .toList();
    return waits.isEmpty()
        ? Optional.ofNullable(allInMpi(groups) ? groups : null).flatMap(HangPattern::ofCalls)
        : Optional.of(ofProgram(waits.get(0), waits.subList(1, waits.size())));
  }

  /** Whether there are several ranks, and each is in an MPI call that can wait for another. */
  public static boolean allInMpi(List<ActivityGroup> groups) {
    return groups.stream().mapToInt(ActivityGroup::count).sum() > 1
        && groups.stream().allMatch(group -> MpiWait.of(group.mpiCall()).isPresent());
  }

  private static Optional<HangPattern> ofCalls(List<ActivityGroup> groups) {
    Set<MpiWait> kinds = EnumSet.noneOf(MpiWait.class);
    groups.forEach(group -> MpiWait.of(group.mpiCall()).ifPresent(kinds::add));
    // A stall keeps only so many groups, and the rest could be anywhere.
    if (groups.size() >= Stall.MOST_GROUPS || kinds.equals(Set.of(MpiWait.FINALIZE))) {
      return Optional.empty();
    } else if (kinds.contains(MpiWait.FINALIZE)) {
      return Optional.of(SOME_RANKS_FINISHED);
    } else if (kinds.equals(Set.of(MpiWait.COLLECTIVE))) {
      boolean differ = groups.stream().map(ActivityGroup::mpiCall).distinct().count() > 1;
      return differ ? Optional.of(DIFFERENT_COLLECTIVES) : Optional.empty();
    } else if (kinds.contains(MpiWait.COLLECTIVE)) {
      return Optional.of(COLLECTIVE_OF_SOME_RANKS);
    } else if (kinds.equals(Set.of(MpiWait.SEND))) {
      return Optional.of(ALL_RANKS_SEND);
    }
    return Optional.of(
        kinds.equals(Set.of(MpiWait.RECEIVE)) ? ALL_RANKS_RECEIVE : UNMATCHED_MESSAGES);
  }

  private static HangPattern ofProgram(ProgramWait first, List<ProgramWait> children) {
    if (children.contains(ProgramWait.COMPUTING)) {
      return COMPUTING_AT_THE_LIMIT;
    } else if (first == ProgramWait.CHILD && children.contains(ProgramWait.QUEUE_WRITE)) {
      return JOINED_BEFORE_READING;
    } else if (first == ProgramWait.CHILD && children.contains(ProgramWait.PIPE_WRITE)) {
      return CHILD_OUTPUT_UNREAD;
    } else if (first == ProgramWait.POOL && children.isEmpty()) {
      return STUCK_ON_THREAD;
    }
    // An idle worker waits on a lock or a pipe too, which says nothing unless it is being joined.
    return ofProcess(
        children.stream()
            .filter(child -> child != ProgramWait.CHILD && first.dependsOnAnother())
            .filter(child -> first == ProgramWait.CHILD || !child.dependsOnAnother())
            .findFirst()
            .orElse(first));
  }

  private static HangPattern ofProcess(ProgramWait wait) {
    return switch (wait) {
      case COMPUTING -> COMPUTING_AT_THE_LIMIT;
      case TIMER -> ASLEEP_AT_THE_LIMIT;
      case OLD_LOCK_FILE -> STUCK_ON_OLD_LOCK_FILE;
      case CHILD -> STUCK_ON_CHILD;
      case POOL -> STUCK_ON_POOL;
      case LOCK -> STUCK_ON_LOCK;
      case THREAD -> STUCK_ON_THREAD;
      case FILE_LOCK -> STUCK_ON_FILE_LOCK;
      case PIPE_READ -> STUCK_READING_PIPE;
      case PIPE_WRITE, QUEUE_WRITE -> STUCK_WRITING_PIPE;
      case FIFO -> STUCK_ON_FIFO;
      case STDIN -> STUCK_ON_STDIN;
      case SOCKET -> STUCK_ON_SOCKET;
      case FILE_SYSTEM -> STUCK_ON_FILE_SYSTEM;
      case PAUSED -> PAUSED_AT_THE_LIMIT;
      case OTHER -> IDLE_AT_THE_LIMIT;
    };
  }
}
