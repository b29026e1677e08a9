package stackprint.internal.activity.unwind;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import stackprint.internal.probe.files.Unreadable;

/** Follows a stack outwards from one frame, as a debugger does. */
final class Unwinder {
  private static final int MOST_FRAMES = 256;

  /** How far above the stack pointer a frame pointer is sought. */
  private static final int LARGEST_FRAME = 64 << 10;

  private static final long UNKNOWN = 0;

  private final ProcessMemory memory;
  private final CallSites calls;
  private final Map<Long, FrameLayout> layouts = new HashMap<>();

  Unwinder(ProcessMemory memory) {
    this.memory = memory;
    calls = new CallSites(memory);
  }

  /**
   * The address at which each function will continue, the innermost first. It is empty unless every
   * frame fits, up to the program's entry point.
   *
   * @param stack gives the word at an address
   */
  Optional<List<Long>> from(long instruction, long stackPointer, LongUnaryOperator stack) {
    List<Long> frames = new ArrayList<>(List.of(instruction));
    long sp = stackPointer;
    long rbp = UNKNOWN;
    try {
      while (frames.size() < MOST_FRAMES) {
        FrameLayout layout = layoutBefore(frames.get(frames.size() - 1));
        if (layout.outermost()) {
          // A leftover address in _start is no stack.
          return Optional.of(frames).filter(all -> all.size() > 2);
        } else if (layout.base() == FrameLayout.RBP && rbp == UNKNOWN) {
          rbp = framePointer(layout, sp, stack);
        } else if (layout.base() != FrameLayout.RBP && layout.base() != FrameLayout.RSP) {
          break;
        }
        long sum = (layout.base() == FrameLayout.RBP ? rbp : sp) + layout.offset();
        long callersSp = layout.indirect() ? stack.applyAsLong(sum) : sum;
        long returnAddress = callersSp > sp ? stack.applyAsLong(callersSp - 8) : 0;
        if (!calls.followsCall(returnAddress)) {
          break;
        }
        if (layout.savedRbp() < 0) {
          rbp = stack.applyAsLong(callersSp + layout.savedRbp());
        } else if (layout.savedRbp() != FrameLayout.RBP_UNCHANGED) {
          rbp = layout.savedRbp() == FrameLayout.RBP_AT_RBP ? stack.applyAsLong(rbp) : UNKNOWN;
        }
        sp = callersSp;
        frames.add(returnAddress);
      }
      return Optional.empty();
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }

  private FrameLayout layoutBefore(long address) throws Unreadable {
    FrameLayout layout = layouts.get(address);
    if (layout == null) {
      layout = FrameLayout.at(memory, address - 1);
      layouts.put(address, layout);
    }
    return layout;
  }

  /**
   * /proc does not show rbp. In a function that uses it as a frame pointer, it points just below
   * the return address of a call to that same function.
   */
  private long framePointer(FrameLayout layout, long sp, LongUnaryOperator stack)
      throws Unreadable {
    for (long at = sp; at < sp + LARGEST_FRAME; at += 8) {
      long word = stack.applyAsLong(at + 8);
      if (memory.isCode(word) && calls.target(word).orElse(0) == layout.function()) {
        return at;
      }
    }
    return UNKNOWN;
  }
}
