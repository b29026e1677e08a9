package stackprint.internal.activity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.launch.Background;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.ProgramWait;

/**
 * What the kernel shows of a process's main thread at one moment.
 *
 * @param waitsOn what it sleeps or is blocked on, in words
 * @param file null unless it is blocked on one, and the kernel lets its call be read
 * @param kind the same wait, as it counts for a program with no peers
 */
record KernelWait(
    ProcessState state, @Nullable String waitsOn, @Nullable String file, ProgramWait kind) {
  static final String ON_A_CONNECTION = "a connection";

  private static final int MAX_PATH = 1024;

  private record Kind(Pattern function, ProcessState state, String words, ProgramWait ofProgram) {
    Kind(String function, ProcessState state, String words, ProgramWait ofProgram) {
      this(Pattern.compile(function), state, words, ofProgram);
    }
  }

  /**
   * The kinds of wait, recognised by the kernel function in which the thread sleeps. The first
   * match counts.
   */
  private static final List<Kind> KINDS =
      List.of(
          new Kind(
              "nanosleep|pause|sigsuspend|sigtimedwait",
              ProcessState.SLEEPING,
              ProcessActivity.ON_A_TIMER,
              ProgramWait.TIMER),
          new Kind("futex", ProcessState.SLEEPING, "a lock or a queue", ProgramWait.LOCK),
          new Kind(
              "pipe|fifo|wait_for_partner", ProcessState.BLOCKED, "a pipe", ProgramWait.PIPE_READ),
          new Kind(
              "locks_|setlk|flock", ProcessState.BLOCKED, "a file lock", ProgramWait.FILE_LOCK),
          new Kind(
              "fuse|request_wait_answer|rpc_|nfs|^cl_|^ll_|^osc_|^mdc_|ldlm|cxiWait|ceph|io_schedule|(folio|page).*(wait|lock)|wait_on_page",
              ProcessState.BLOCKED,
              "a file system",
              ProgramWait.FILE_SYSTEM),
          new Kind("accept", ProcessState.SLEEPING, ON_A_CONNECTION, ProgramWait.SOCKET),
          new Kind("^do_wait", ProcessState.SLEEPING, "a child", ProgramWait.CHILD),
          new Kind("poll|select", ProcessState.SLEEPING, "poll or select", ProgramWait.OTHER),
          new Kind(
              "sk_wait|wait_woken|unix_|skb_|connect",
              ProcessState.SLEEPING,
              "a socket",
              ProgramWait.SOCKET));

  private static final boolean ARM = System.getProperty("os.arch").equals("aarch64");

  /** The system calls whose first argument is an open file: read, write, fsync, flock and so on. */
  private static final Set<Long> ON_AN_OPEN_FILE =
      ARM
          ? Set.of(
              25L, 32L, 46L, 47L, 57L, 61L, 63L, 64L, 65L, 66L, 67L, 68L, 69L, 70L, 80L, 82L, 83L)
          : Set.of(
              0L, 1L, 3L, 5L, 17L, 18L, 19L, 20L, 72L, 73L, 74L, 75L, 77L, 217L, 285L, 295L, 296L);

  /**
   * The system calls whose first argument is a path: open, stat, access, rename, mkdir and so on.
   */
  private static final Set<Long> PATH_FIRST =
      ARM ? Set.of(43L, 49L) : Set.of(2L, 4L, 6L, 21L, 80L, 82L, 83L, 87L, 89L, 137L);

  /** The system calls whose second argument is a path: openat, statx and the like. */
  private static final Set<Long> PATH_SECOND =
      ARM
          ? Set.of(34L, 35L, 38L, 48L, 56L, 78L, 79L, 276L, 291L, 437L, 439L)
          : Set.of(257L, 258L, 262L, 263L, 264L, 267L, 269L, 316L, 332L, 437L, 439L);

  static KernelWait of(ProcFiles proc) {
    String[] stat = StepCounters.fields(proc.text("stat"));
    String state = stat.length == 0 ? "" : stat[0];
    if (state.isEmpty() || state.equals("R") || state.equalsIgnoreCase("T")) {
      return new KernelWait(
          state.isEmpty()
              ? ProcessState.GONE
              : state.equals("R") ? ProcessState.RUNNING : ProcessState.STOPPED,
          null,
          null,
          state.equalsIgnoreCase("T") ? ProgramWait.PAUSED : ProgramWait.OTHER);
    }
    String function = proc.text("wchan");
    Kind kind =
        KINDS.stream()
            .filter(one -> one.function.matcher(function).find())
            .findFirst()
            .orElse(null);
    boolean blocked = state.equals("D") || (kind != null && kind.state == ProcessState.BLOCKED);
    return new KernelWait(
        blocked ? ProcessState.BLOCKED : ProcessState.SLEEPING,
        kind != null ? kind.words : blocked ? "a file system or a device" : null,
        blocked ? fileOfCall(proc) : null,
        kind != null ? kind.ofProgram : blocked ? ProgramWait.FILE_SYSTEM : ProgramWait.OTHER);
  }

  /**
   * Whether this process may read another's current system call. Taking a stack needs the same
   * permission.
   */
  static boolean mayAttach(ProcFiles proc) {
    return !proc.text("syscall").isEmpty();
  }

  /** The number and arguments of the system call that it is in; empty if it is in none. */
  static List<Long> call(ProcFiles proc) {
    String[] words = proc.text("syscall").strip().split(" 0x", -1);
    return words.length < 7 || !words[0].matches("\\d+")
        ? List.of()
        : IntStream.range(0, words.length)
            .mapToObj(i -> Long.parseUnsignedLong(words[i], i == 0 ? 10 : 16))
            .toList();
  }

  private static @Nullable String fileOfCall(ProcFiles proc) {
    List<Long> call = call(proc);
    if (call.isEmpty()) {
      return null;
    }
    long number = call.get(0);
    long first = call.get(1);
    String file = "";
    if (ON_AN_OPEN_FILE.contains(number)) {
      file = proc.link("fd/" + first);
    } else if (PATH_FIRST.contains(number)) {
      file = textAt(proc, first);
    } else if (PATH_SECOND.contains(number)) {
      file = textAt(proc, call.get(2));
      // An empty path means the open file itself.
      file = file.isEmpty() ? proc.link("fd/" + first) : file;
    }
    return file.isEmpty() || file.startsWith("pipe:[") ? null : file;
  }

  private static String textAt(ProcFiles proc, long address) {
    String text = new String(bytesAt(proc, address, MAX_PATH), UTF_8);
    return text.substring(0, Math.max(0, text.indexOf('\0')));
  }

  /** What a blocked call was given. Reading it can block too, behind a page fault. */
  static byte[] bytesAt(ProcFiles proc, long address, int most) {
    try {
      return Background.within(
          Duration.ofSeconds(1),
          () -> {
            try (RandomAccessFile memory =
                new RandomAccessFile(proc.root() + "/" + proc.pid() + "/mem", "r")) {
              byte[] bytes = new byte[most];
              memory.seek(address);
              return Arrays.copyOf(bytes, Math.max(0, memory.read(bytes)));
            }
          });
    } catch (IOException e) {
      return new byte[0];
    }
  }

  /**
   * What several samples of one process show. It counts as blocked or stopped only if it was so in
   * all of them, and as running if it was so in any.
   */
  static KernelWait over(List<KernelWait> samples) {
    KernelWait last = samples.get(samples.size() - 1);
    if (last.state == ProcessState.GONE || samples.stream().allMatch(last::equals)) {
      return last;
    }
    boolean slept = samples.stream().allMatch(one -> one.state == ProcessState.SLEEPING);
    return new KernelWait(
        slept ? ProcessState.SLEEPING : ProcessState.RUNNING, null, null, ProgramWait.OTHER);
  }
}
