package stackprint.internal.activity.unwind;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.launch.Background;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Unreadable;

/**
 * The steady part of a compiled program's stack, read from /proc without pausing the program. Only
 * x86-64 is understood.
 *
 * @param frames the address at which each function will continue, the innermost first; empty if
 *     they could not be found
 */
public record CompiledStack(List<Long> frames) {
  private static final boolean SUPPORTED = System.getProperty("os.arch").equals("amd64");

  /** Reading another process's memory can block, behind a page fault. */
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private static final Pattern MPI_LIBRARY = Pattern.compile("libmpi(ch|fort|cxx)?(fort)?[._]");

  /** As C and the Fortran compilers spell them: MPI_Send, PMPI_Send, mpi_send_, mpi_send_f08_. */
  private static final Pattern MPI_FUNCTION =
      Pattern.compile("p?mpi_([a-z])([a-z_]+?)(_f|_f08|_f08ts)?(_c|_large)?_*");

  private static final Pattern NOT_THE_USERS =
      Pattern.compile(
          "^(/usr)?/(lib|lib64|libexec|s?bin)/|^\\[|/(ld-|lib(c|m|pthread|stdc\\+\\+|gcc_s|gfortran"
              + "|gomp|omp|iomp5|ifcore\\w*|cuda\\w*|mpi\\w*)[.-])[^/]*$");

  /**
   * Where a program is.
   *
   * @param mpiCall the MPI function that it has called, as C spells it
   * @param place the innermost place in the user's own code
   */
  public record Position(@Nullable String mpiCall, CodeNames.@Nullable Place place) {
    public static final Position UNKNOWN = new Position(null, null);
  }

  /** It takes from 30 ms to a second. */
  public static CompiledStack read(ProcFiles proc) {
    try {
      return new CompiledStack(
          SUPPORTED ? Background.within(PATIENCE, () -> steadyFrames(proc)) : List.of());
    } catch (IOException e) {
      return new CompiledStack(List.of());
    }
  }

  private static List<Long> steadyFrames(ProcFiles proc) throws IOException, Unreadable {
    try (ProcessMemory memory = new ProcessMemory(proc)) {
      ProcessMemory.Range stack = memory.stack().orElse(null);
      return stack == null ? List.of() : new LiveStack(proc, memory, stack).steadyFrames();
    }
  }

  /** The frames that a later stack of the same process still has. */
  public CompiledStack sharedWith(CompiledStack later) {
    return new CompiledStack(LiveStack.shared(frames, later.frames));
  }

  public Position position(ProcFiles proc, CodeNames names) {
    try {
      return frames.isEmpty()
          ? Position.UNKNOWN
          : Background.within(PATIENCE, () -> named(proc, names));
    } catch (IOException e) {
      return Position.UNKNOWN;
    }
  }

  private Position named(ProcFiles proc, CodeNames names) throws IOException, Unreadable {
    try (ProcessMemory memory = new ProcessMemory(proc)) {
      // MPI's functions call each other, so the outermost call is the program's.
      for (int i = frames.size() - 1; i >= 0; i--) {
        long called = new CallSites(memory).target(frames.get(i)).orElse(0);
        // A function that ends with an MPI call may jump there, and leave no frame of its own.
        long inner = i == 0 ? 0 : frames.get(i - 1) - 1;
        long entered = isInMpi(memory, called) ? called : inner;
        if (isInMpi(memory, entered)) {
          return new Position(
              mpiName(names.functions(proc, memory.fileAt(entered), entered)).orElse(null),
              usersPlace(i, proc, memory, names));
        }
      }
      return new Position(null, usersPlace(0, proc, memory, names));
    }
  }

  private static boolean isInMpi(ProcessMemory memory, long address) throws Unreadable {
    return memory.isCode(address)
        && MPI_LIBRARY.matcher(Paths.name(memory.fileAt(address).path())).lookingAt();
  }

  /** Empty unless all the function's names that are MPI's mean the same call. */
  private static Optional<String> mpiName(List<String> symbols) {
    List<String> calls =
        symbols.stream()
            .map(symbol -> MPI_FUNCTION.matcher(symbol.toLowerCase(Locale.ROOT)))
            .filter(Matcher::matches)
            .map(name -> "MPI_" + name.group(1).toUpperCase(Locale.ROOT) + name.group(2))
            .distinct()
            .toList();
    return calls.size() == 1 ? Optional.of(calls.get(0)) : Optional.empty();
  }

  private CodeNames.@Nullable Place usersPlace(
      int innermost, ProcFiles proc, ProcessMemory memory, CodeNames names) throws Unreadable {
    // The two outermost frames are _start and the C library's.
    for (int i = innermost; i < frames.size() - 2; i++) {
      long call = frames.get(i) - 1;
      ProcessMemory.Loaded file = memory.fileAt(call);
      if (!NOT_THE_USERS.matcher(file.path()).find()) {
        return names.place(proc, file, call).orElse(null);
      }
    }
    return null;
  }
}
