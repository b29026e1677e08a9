package stackprint.internal.activity.unwind;

import java.util.ArrayDeque;
import java.util.Deque;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/**
 * How to find the caller's frame from one instruction of an x86-64 function. It comes from
 * .eh_frame, which compilers write even without -g, in the format of DWARF 5, section 6.4.
 *
 * @param function the address at which the function begins
 * @param base the register from which the caller's stack pointer is reckoned
 * @param offset what is added to that register
 * @param indirect whether the sum is the address of the caller's stack pointer. GCC does that in a
 *     function that realigns its stack.
 * @param savedRbp where the caller's rbp is, counted from the caller's stack pointer, or else one
 *     of the constants here
 * @param outermost whether the function has no caller, as _start has none
 */
record FrameLayout(
    long function, long base, long offset, boolean indirect, long savedRbp, boolean outermost) {
  /** DWARF's numbers for the registers. */
  static final int RBP = 6;

  static final int RSP = 7;
  private static final int RETURN_ADDRESS = 16;
  private static final int NO_REGISTER = -1;

  /** Values of {@code savedRbp}. A real one is negative. */
  static final long RBP_UNCHANGED = 0;

  static final long RBP_AT_RBP = 1;
  static final long RBP_LOST = 2;

  /** The first bytes of .eh_frame_hdr: version 1, and the encodings that all linkers use. */
  private static final long USUAL_INDEX = 0x3b031b01;

  private static final int MOST_BYTES = 1 << 20;
  private static final int DW_OP_DEREF = 0x06;
  private static final int DW_OP_BREG_RBP = 0x76;

  /** Fails for code that has no table, or one of an unusual form. */
  static FrameLayout at(ProcessMemory memory, long address) throws Unreadable {
    Bytes bytes = memory.constant;
    long index = memory.fileAt(address).frameIndex();
    if (index == 0 || bytes.u32(index) != USUAL_INDEX) {
      throw bytes.malformed("the code has no index of its frames");
    }
    long table = index + 12;
    long low = 0;
    for (long high = bytes.u32(index + 8); high - low > 1; ) {
      long middle = (low + high) / 2;
      if (index + (int) bytes.u32(table + 8 * middle) <= address) {
        low = middle;
      } else {
        high = middle;
      }
    }
    long function = index + (int) bytes.u32(table + 8 * low);
    long entry = index + (int) bytes.u32(table + 8 * low + 4);
    if (address < function || address >= function + bytes.u32(entry + 12)) {
      throw bytes.malformed("the function has no table");
    }
    return new Instructions(bytes, function, address).follow(entry);
  }

  /** Follows a function's call frame instructions up to one address. */
  private static final class Instructions {
    private final Bytes bytes;
    private final long function;
    private final long wanted;
    private final Deque<FrameLayout> remembered = new ArrayDeque<>();
    private long at;
    private long location;
    private long dataFactor;
    private long base = NO_REGISTER;
    private long offset;
    private boolean indirect;
    private long savedRbp = RBP_UNCHANGED;
    private boolean outermost;

    Instructions(Bytes bytes, long function, long wanted) {
      this.bytes = bytes;
      this.function = function;
      this.wanted = wanted;
      location = function;
    }

    /** Each function's entry points to a common entry, whose instructions come first. */
    FrameLayout follow(long entry) throws Unreadable {
      long common = entry + 4 - bytes.u32(entry + 4);
      String augmentation = bytes.string(common + 9);
      at = common + 10 + augmentation.length();
      // "S" marks the frame of a signal handler.
      if (!augmentation.matches("zP?L?R") || number(false) != 1) {
        throw bytes.malformed("the function's table has an unusual form");
      }
      dataFactor = number(true);
      at++;
      skipBlock();
      runTo(common + 4 + bytes.u32(common));
      at = entry + 16;
      skipBlock();
      runTo(entry + 4 + bytes.u32(entry));
      return layout();
    }

    private FrameLayout layout() {
      return new FrameLayout(function, base, offset, indirect, savedRbp, outermost);
    }

    private void runTo(long end) throws Unreadable {
      if (end - at > MOST_BYTES) {
        throw bytes.malformed("the function's table is too long");
      }
      while (at < end && location <= wanted) {
        int code = bytes.u8(at++);
        switch (code >> 6) {
          case 1 -> location += code & 0x3f;
          case 2 -> save(code & 0x3f, number(false) * dataFactor);
          case 3 -> save(code & 0x3f, RBP_UNCHANGED);
          default -> extended(code);
        }
      }
    }

    private void extended(int code) throws Unreadable {
      switch (code) {
        case 0x00 -> {}
        case 0x02 -> location += fixed(1);
        case 0x03 -> location += fixed(2);
        case 0x04 -> location += fixed(4);
        case 0x05, 0x11 -> save(number(false), number(code == 0x11) * dataFactor);
        case 0x06, 0x08 -> save(number(false), RBP_UNCHANGED);
        case 0x07 -> {
          long register = number(false);
          outermost |= register == RETURN_ADDRESS;
          save(register, RBP_LOST);
        }
        case 0x09 -> {
          save(number(false), RBP_LOST);
          number(false);
        }
        case 0x0a -> remembered.push(layout());
        case 0x0b -> restore();
        case 0x0c, 0x12 -> {
          reckonFrom(number(false));
          offset = code == 0x12 ? number(true) * dataFactor : number(false);
        }
        case 0x0d -> reckonFrom(number(false));
        case 0x0e -> offset = number(false);
        case 0x0f -> frameExpression();
        case 0x10 -> {
          // An expression of two bytes: rbp + 0.
          save(number(false), bytes.startsWith(at, "\2\166\0") ? RBP_AT_RBP : RBP_LOST);
          skipBlock();
        }
        case 0x13 -> offset = number(true) * dataFactor;
        case 0x2e -> number(false);
        default -> throw bytes.malformed("the function's table has an unusual instruction");
      }
    }

    private void reckonFrom(long register) {
      base = register;
      indirect = false;
    }

    private void save(long register, long where) {
      savedRbp = register == RBP ? where : savedRbp;
    }

    private void restore() throws Unreadable {
      FrameLayout earlier = remembered.poll();
      if (earlier == null) {
        throw bytes.malformed("the function's table is damaged");
      }
      base = earlier.base;
      offset = earlier.offset;
      indirect = earlier.indirect;
      savedRbp = earlier.savedRbp;
    }

    /** Only "the value at rbp + offset" is understood. */
    private void frameExpression() throws Unreadable {
      long length = number(false);
      long end = at + length;
      boolean fromRbp = bytes.u8(at++) == DW_OP_BREG_RBP;
      offset = number(true);
      indirect = true;
      base = fromRbp && at + 1 == end && bytes.u8(at) == DW_OP_DEREF ? RBP : NO_REGISTER;
      at = end;
    }

    private void skipBlock() throws Unreadable {
      long length = number(false);
      at += length;
    }

    private long fixed(int length) throws Unreadable {
      at += length;
      return bytes.u32(at - length) & ((1L << (8 * length)) - 1);
    }

    /** A number in LEB128. None in these tables needs more than five bytes. */
    private long number(boolean signed) throws Unreadable {
      long value = 0;
      for (int shift = 7; shift <= 35; shift += 7) {
        int part = bytes.u8(at++);
        value |= (long) (part & 0x7f) << (shift - 7);
        if (part < 0x80) {
          return signed && part >= 0x40 ? value - (1L << shift) : value;
        }
      }
      throw bytes.malformed("the function's table is damaged");
    }
  }
}
