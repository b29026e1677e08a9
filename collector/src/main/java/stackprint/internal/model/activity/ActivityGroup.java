package stackprint.internal.model.activity;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.value.Hostlist;

/**
 * Ranks that are doing the same thing, in the form that reports show.
 *
 * @param ranks such as 0-3,7; null where their numbers are not known
 * @param nodes null for ranks that are gone, if it is not known where they ran
 * @param waiting whether there is positive evidence that they wait for other ranks
 * @param where the innermost function that is the user's own
 * @param file what they are blocked on; that of the first, if each has its own
 * @param details all that is known of them, in a phrase
 * @param mpiCall the call in which compiled ranks stayed, such as MPI_Send
 * @param program null unless these are no ranks, but the processes of a program with no peers
 */
public record ActivityGroup(
    @Nullable String ranks,
    @Nullable Hostlist nodes,
    Integer count,
    ProcessState state,
    Boolean waiting,
    @Nullable String where,
    @Nullable String file,
    String details,
    List<String> stack,
    List<String> nativeStack,
    @Nullable String mpiCall,
    @Nullable ProgramPart program) {
  private static final int LONGEST_LIST = 60;
  private static final int LONGEST_STORED_LIST = 300;

  public ActivityGroup {
    Fields.required(count, "count");
    state = Objects.requireNonNullElse(state, ProcessState.UNKNOWN);
    waiting = Boolean.TRUE.equals(waiting);
    where = where == null ? null : Excerpt.safe(where);
    file = file == null ? null : Excerpt.safe(file);
    details = Excerpt.safe(Objects.requireNonNullElse(details, ""));
    stack = Fields.list(stack).stream().map(Excerpt::safe).toList();
    nativeStack = Fields.list(nativeStack).stream().map(Excerpt::safe).toList();
    mpiCall = MpiWait.checked(mpiCall);
    if (ranks != null && !ranks.matches("[\\d,-]+")) {
      throw new BadInput("\"ranks\" is not a list of ranks");
    }
  }

  /** A copy that leaves out a list of ranks or nodes if it is too long to store. */
  public ActivityGroup shortened() {
    return new ActivityGroup(
        ranks == null || ranks.length() > LONGEST_STORED_LIST ? null : ranks,
        nodes == null || nodes.toString().length() > LONGEST_STORED_LIST ? null : nodes,
        count,
        state,
        waiting,
        where,
        file,
        details,
        stack,
        nativeStack,
        mpiCall,
        program);
  }

  /** Such as "rank 1 on node2", or "128 ranks on gpu[01-16]". */
  public String who() {
    if (state == ProcessState.UNKNOWN && nodes != null) {
      return nodes.within(LONGEST_LIST);
    }
    if (program != null) {
      return program.who(count);
    }
    String on = nodes == null ? "" : " on " + nodes.within(LONGEST_LIST);
    if (ranks == null || ranks.length() > LONGEST_LIST) {
      return (count == 1 ? "a rank" : count + " ranks") + on;
    }
    return (count == 1 ? "rank " : "ranks ") + ranks + on;
  }

  /** Such as "rank 1 on node2 is sleeping". It names no file and no function. */
  public String summary() {
    String verb = count == 1 ? " is " : " are ";
    if (program != null) {
      return who() + verb + program.doing().words();
    }
    return who()
        + (state == ProcessState.UNKNOWN
            ? " did not answer"
            : waiting ? verb + "waiting" : verb + state.word());
  }

  /** The summary and the details. */
  public String sentence() {
    return summary() + (details.isEmpty() ? "" : ": " + details);
  }

  /** Without the names of the user's files and functions. */
  public ActivityGroup withoutText() {
    return new ActivityGroup(
        ranks,
        nodes,
        count,
        state,
        waiting,
        null,
        null,
        mpiCall == null ? "" : "in " + mpiCall,
        List.of(),
        List.of(),
        mpiCall,
        program == null ? null : program.withoutText());
  }
}
