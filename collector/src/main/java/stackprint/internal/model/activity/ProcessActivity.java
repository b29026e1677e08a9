package stackprint.internal.model.activity;

import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Fields;

/**
 * What the main thread of one process did over a few samples. No stack holds a variable's value.
 *
 * @param waitsOn what it sleeps or is blocked on, such as "a timer"
 * @param where the innermost function that is the user's own, as "load (train.py:22)"
 * @param stack the innermost Python frames; empty if they were not read
 * @param nativeStack the innermost C frames, where a person asked for them
 * @param moving whether its Python stack changed between the samples
 * @param inCollective whether every sample found it in a call that waits for other ranks
 * @param mpiCall the call in which a compiled rank stayed, such as MPI_Send
 * @param program null for a rank
 */
public record ProcessActivity(
    ProcessState state,
    @Nullable String waitsOn,
    @Nullable String file,
    @Nullable String where,
    List<String> stack,
    List<String> nativeStack,
    Boolean moving,
    Boolean inCollective,
    @Nullable String mpiCall,
    @Nullable ProgramPart program) {
  public static final int MOST_FRAMES = 8;

  public static final String ON_A_TIMER = "a timer";

  public static final String ON_BACKWARD_PASS = "PyTorch's backward pass";

  public ProcessActivity {
    state = Objects.requireNonNullElse(state, ProcessState.UNKNOWN);
    stack = frames(stack);
    nativeStack = frames(nativeStack);
    moving = Boolean.TRUE.equals(moving);
    inCollective = Boolean.TRUE.equals(inCollective);
    mpiCall = MpiWait.checked(mpiCall);
  }

  private static List<String> frames(List<String> all) {
    return Fields.list(all).stream().limit(MOST_FRAMES).toList();
  }

  /** For a process whose state is all that is known. */
  public static ProcessActivity of(ProcessState state) {
    return new ProcessActivity(
        state, null, null, null, List.of(), List.of(), false, false, null, null);
  }

  /** Such as "on a timer, in load (train.py:22)"; empty if only the state is known. */
  public String details() {
    StringJoiner text = new StringJoiner(", ");
    if (state == ProcessState.STOPPED) {
      text.add("by SIGSTOP or a debugger");
    }
    // How MPI sleeps inside a call says nothing.
    if (file != null || (waitsOn != null && mpiCall == null)) {
      text.add("on " + (file != null ? file : waitsOn));
    }
    if (moving) {
      text.add("moving through its code");
    }
    if (mpiCall != null) {
      text.add("in " + mpiCall);
    }
    if (where != null) {
      text.add((mpiCall != null ? "called from " : moving ? "last seen in " : "in ") + where);
    }
    if (!nativeStack.isEmpty() && mpiCall == null) {
      text.add("in " + nativeStack.get(0));
    }
    return text.toString();
  }
}
