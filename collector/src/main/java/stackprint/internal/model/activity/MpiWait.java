package stackprint.internal.model.activity;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of MPI call in which a rank can wait for another. */
public enum MpiWait {
  SEND("Send|Ssend|Rsend"),
  RECEIVE("Recv|Mrecv|Probe|Mprobe"),
  /** The call does not show whether the rank sends or receives. */
  MESSAGE("Sendrecv(_replace)?|(Wait|Test)(all|any|some)?|Im?probe"),
  COLLECTIVE(
      "Barrier|Bcast|(Allr|R)educe|Reduce_scatter(_block)?|(Allg|G)atherv?|Scatterv?|Alltoall[vw]?"
          + "|(Exs|S)can|Neighbor_\\w+|Comm_(dup|split|split_type|create)|Cart_create"
          + "|Win_(create|allocate|fence|free)"),
  FINALIZE("Finalize");

  private final Pattern calls;

  MpiWait(String calls) {
    this.calls = Pattern.compile("MPI_(" + calls + ")");
  }

  /** Empty for any other call, such as MPI_Wtime or MPI_File_write. */
  public static Optional<MpiWait> of(@Nullable String call) {
    return Stream.of(values())
        .filter(kind -> call != null && kind.calls.matcher(call).matches())
        .findFirst();
  }

  /** Null unless the text has the form of a call's name. It comes from the job's user. */
  static @Nullable String checked(@Nullable String call) {
    return call != null && call.matches("MPI_[A-Z][a-z_]{1,40}") ? call : null;
  }
}
