package stackprint.internal.activity;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.model.activity.ProgramWait;

/**
 * Tells what a process waits for, more finely than {@link KernelWait}, and from all its threads.
 */
final class ProgramWaits {
  private static final boolean ARM = System.getProperty("os.arch").equals("aarch64");

  /** The numbers of system calls. */
  private static final List<Long> READS = ARM ? List.of(63L, 65L) : List.of(0L, 19L);

  private static final List<Long> WRITES = ARM ? List.of(64L, 66L) : List.of(1L, 20L);
  private static final List<Long> POLLS = ARM ? List.of(73L) : List.of(7L, 271L);
  private static final List<Long> SELECTS = ARM ? List.of(72L) : List.of(23L, 270L);

  private static final int MOST_THREADS = 512;
  private static final int MOST_POLLED = 64;
  private static final int POLLFD_BYTES = 8;

  private static final Pattern JOINS =
      Pattern.compile("^(join|_wait) .*/(multiprocessing/process|subprocess)\\.py$");

  private static final Pattern POOLS =
      Pattern.compile("/(multiprocessing/pool|concurrent/futures/\\w+)\\.py$");

  private static final Pattern FLUSHES_QUEUE = Pattern.compile("^_finalize_join .*/queues\\.py$");

  /** A two-way multiprocessing.Pipe is a pair of sockets. */
  private static final Pattern CONNECTION =
      Pattern.compile("^(recv|poll|wait) .*/multiprocessing/connection\\.py$");

  private ProgramWaits() {}

  /** At this moment. */
  static ProgramWait of(ProcFiles proc) {
    KernelWait wait = KernelWait.of(proc);
    List<String> threads = proc.list("task").stream().limit(MOST_THREADS).toList();
    if (threads.stream().anyMatch(id -> proc.text("task/" + id + "/stat").contains(") R "))) {
      return ProgramWait.COMPUTING;
    }
    ProgramWait main = ofMainThread(proc, wait);
    if (main != ProgramWait.LOCK) {
      return main;
    }
    List<String> waits = threads.stream().map(id -> proc.text("task/" + id + "/wchan")).toList();
    if (PythonStack.isPython(proc) && waits.stream().anyMatch(one -> one.contains("pipe_write"))) {
      // A process cannot end until its queue's feeder thread has written everything.
      return ProgramWait.QUEUE_WRITE;
    }
    return waits.stream().allMatch(one -> one.contains("futex")) ? main : ProgramWait.THREAD;
  }

  private static ProgramWait ofMainThread(ProcFiles proc, KernelWait wait) {
    List<Long> call = KernelWait.call(proc);
    long number = call.isEmpty() ? -1 : call.get(0);
    if (READS.contains(number) && call.get(1) == 0 && !proc.link("fd/0").matches("/(?!dev/).*")) {
      return ProgramWait.STDIN;
    } else if ((POLLS.contains(number) && call.get(2) == 0)
        || (SELECTS.contains(number) && call.get(1) == 0)) {
      // Python sleeps like this before 3.11.
      return ProgramWait.TIMER;
    } else if (POLLS.contains(number)) {
      return ofPoll(proc, call.get(1), call.get(2));
    } else if (wait.kind() == ProgramWait.PIPE_READ && wait.file() != null) {
      return ProgramWait.FIFO;
    }
    // The call's number cannot be read where attaching is forbidden.
    boolean writes = WRITES.contains(number) || proc.text("wchan").contains("pipe_write");
    return wait.kind() == ProgramWait.PIPE_READ && writes ? ProgramWait.PIPE_WRITE : wait.kind();
  }

  /**
   * Python polls a socket that has a timeout, and the pipes of a child whose output it collects.
   */
  private static ProgramWait ofPoll(ProcFiles proc, long address, long count) {
    int length = POLLFD_BYTES * (int) Math.max(0, Math.min(count, MOST_POLLED));
    ByteBuffer polled =
        ByteBuffer.wrap(KernelWait.bytesAt(proc, address, length)).order(ByteOrder.LITTLE_ENDIAN);
    List<String> files = new ArrayList<>();
    for (int at = 0; at + POLLFD_BYTES <= polled.limit(); at += POLLFD_BYTES) {
      files.add(proc.link("fd/" + polled.getInt(at)).replaceFirst(":.*", ""));
    }
    return switch (String.join(" ", files.stream().distinct().toList())) {
      case "socket" -> ProgramWait.SOCKET;
      case "pipe" -> ProgramWait.PIPE_READ;
      default -> ProgramWait.OTHER;
    };
  }

  /** Python's library waits for children and pools with locks, pipes and timers. */
  static ProgramWait refined(ProgramWait wait, PythonStack stack) {
    if (wait == ProgramWait.SOCKET && stack.hasCalled(CONNECTION)) {
      return ProgramWait.PIPE_READ;
    } else if (!wait.dependsOnAnother() && wait != ProgramWait.TIMER) {
      return wait;
    } else if (stack.hasCalled(FLUSHES_QUEUE)) {
      return ProgramWait.QUEUE_WRITE;
    } else if (stack.hasCalled(POOLS) && stack.usersPlace().isPresent()) {
      return ProgramWait.POOL;
    }
    return stack.hasCalled(JOINS) ? ProgramWait.CHILD : wait;
  }

  /** Who holds the file lock that the process waits for, if that is a process on this node. */
  static Optional<String> lockHolder(ProcFiles proc) {
    long holder = 0;
    for (String line : ProcFiles.text(Path.of("/proc/locks")).lines().toList()) {
      // Those that wait follow the holder, as in "1: -> FLOCK ADVISORY WRITE 412 08:01:77 0 EOF".
      String[] words = line.replace("->", "").split(" +", -1);
      long pid = words.length > 4 ? ProcFiles.number(words[4]) : 0;
      if (!line.contains("->")) {
        holder = pid;
      } else if (pid == proc.pid()) {
        String name = ProcFiles.of(holder).text("comm").strip();
        return name.isEmpty()
            ? Optional.empty()
            : Optional.of("process " + holder + " (" + name + ") holds the lock");
      }
    }
    return Optional.empty();
  }
}
