package stackprint.internal.activity.unwind;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.launch.Background;
import stackprint.internal.probe.files.Unreadable;

/**
 * Finds the frames of a process's main thread while it runs.
 *
 * <p>The kernel shows the stack pointer only of a thread that sleeps. Below that pointer lie the
 * frames of calls that have returned, and those look just like live ones. So the stack of a running
 * thread is copied several times, and is unwound only from a return address that was written
 * between two copies.
 */
final class LiveStack {
  /**
   * MPICH over UCX spends most of its time in one call, so few copies differ in a return address.
   */
  private static final int MOST_COPIES = 600;

  /** A loop that leaves its stack alone for so many copies calls no function. */
  private static final int MOST_EQUAL_COPIES = 100;

  private static final int LEAST_COPIES = 25;
  private static final int APART_MILLIS = 1;

  /** A thread must be found this often, since once could be in passing. */
  private static final int LEAST_FINDS = 2;

  private static final int ENOUGH_FINDS = 6;
  private static final int MOST_STARTS_A_COPY = 32;

  /** Of a larger stack, this much is watched at each end. */
  private static final int WATCHED_BYTES = 256 << 10;

  /** A part of the stack at one moment. */
  private record Copy(long start, ByteBuffer bytes) {
    boolean holds(long address) {
      return address >= start && address - start <= bytes.limit() - 8;
    }

    long word(long address) {
      return bytes.getLong((int) (address - start));
    }
  }

  private final ProcFiles proc;
  private final ProcessMemory memory;
  private final ProcessMemory.Range whole;
  private final Unwinder unwinder;
  private final CallSites calls;

  LiveStack(ProcFiles proc, ProcessMemory memory, ProcessMemory.Range whole) {
    this.proc = proc;
    this.memory = memory;
    this.whole = whole;
    unwinder = new Unwinder(memory);
    calls = new CallSites(memory);
  }

  /** The outer frames that stayed the same while it was watched, the innermost first. */
  List<Long> steadyFrames() throws Unreadable {
    List<List<Long>> found = new ArrayList<>();
    List<Copy> earlier = List.of();
    int finds = 0;
    int limit = MOST_EQUAL_COPIES;
    for (int i = 0; i < limit && (finds < ENOUGH_FINDS || i < LEAST_COPIES); i++) {
      Background.pause(APART_MILLIS);
      String call = proc.text("syscall");
      List<Copy> copies = copy();
      int before = found.size();
      if (call.contains(" ") && call.equals(proc.text("syscall"))) {
        // The line ends with the stack pointer and the instruction pointer.
        String[] words = call.strip().split(" 0x", -1);
        long sp = Long.parseUnsignedLong(words[words.length - 2], 16);
        long instruction = Long.parseUnsignedLong(words[words.length - 1], 16);
        unwinder.from(instruction, sp, wordsOf(copies)).ifPresent(found::add);
      } else {
        limit = earlier.isEmpty() || earlier.equals(copies) ? limit : MOST_COPIES;
        for (int part = 0; part < earlier.size(); part++) {
          found.addAll(fromChanges(earlier.get(part), copies.get(part), wordsOf(copies)));
        }
      }
      finds += found.size() > before ? 1 : 0;
      earlier = copies;
    }
    return finds < LEAST_FINDS ? List.of() : found.stream().reduce(LiveStack::shared).orElseThrow();
  }

  private List<List<Long>> fromChanges(Copy then, Copy now, LongUnaryOperator stack)
      throws Unreadable {
    List<List<Long>> found = new ArrayList<>();
    int starts = 0;
    int lowestChange = now.bytes.mismatch(then.bytes);
    long top = now.start + now.bytes.limit() - 8;
    long bottom = lowestChange < 0 ? top + 8 : now.start + lowestChange / 8 * 8L;
    for (long at = top; at >= bottom && starts < MOST_STARTS_A_COPY; at -= 8) {
      long word = now.word(at);
      if (word != then.word(at) && calls.followsCall(word)) {
        starts++;
        unwinder.from(word, at + 8, stack).ifPresent(found::add);
      }
    }
    return found;
  }

  private List<Copy> copy() {
    long size = whole.end() - whole.start();
    return size <= 2 * WATCHED_BYTES
        ? List.of(copy(whole.start(), (int) size))
        : List.of(
            copy(whole.start(), WATCHED_BYTES), copy(whole.end() - WATCHED_BYTES, WATCHED_BYTES));
  }

  private Copy copy(long start, int length) {
    return new Copy(
        start, ByteBuffer.wrap(memory.now(start, length)).order(ByteOrder.LITTLE_ENDIAN));
  }

  private LongUnaryOperator wordsOf(List<Copy> copies) {
    return address -> {
      for (Copy copy : copies) {
        if (copy.holds(address)) {
          return copy.word(address);
        }
      }
      return address >= whole.start() && address < whole.end() ? copy(address, 8).word(address) : 0;
    };
  }

  /** The outer frames that two stacks have in common. */
  static List<Long> shared(List<Long> one, List<Long> other) {
    int count = 0;
    while (count < Math.min(one.size(), other.size())
        && one.get(one.size() - 1 - count).equals(other.get(other.size() - 1 - count))) {
      count++;
    }
    return one.subList(one.size() - count, one.size());
  }
}
