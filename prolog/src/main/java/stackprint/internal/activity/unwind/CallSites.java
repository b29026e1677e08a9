package stackprint.internal.activity.unwind;

import java.util.OptionalLong;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/** Reads the x86-64 call instruction that comes before a return address. */
final class CallSites {
  private static final int CALL = 0xe8;
  private static final int INDIRECT = 0xff;
  private static final int CALL_THROUGH_TABLE = 0x15ff;
  private static final int JUMP_THROUGH_TABLE = 0x25ff;
  private static final long ENDBR64 = 0xfa1e0ff3L;
  private static final int BND = 0xf2;

  private final ProcessMemory memory;
  private final Bytes code;

  CallSites(ProcessMemory memory) {
    this.memory = memory;
    code = memory.constant;
  }

  /** Whether the value can be a return address. */
  boolean followsCall(long address) throws Unreadable {
    if (!memory.isCode(address - 1)) {
      return false;
    }
    for (int length = 2; length <= 7; length++) {
      if (indirectCallLength(address - length) == length) {
        return true;
      }
    }
    return target(address).isPresent();
  }

  /** 0 if there is no such call. */
  private int indirectCallLength(long at) throws Unreadable {
    int operand = code.u8(at + 1);
    if (code.u8(at) != INDIRECT || ((operand >> 3) & 7) != 2) {
      return 0;
    }
    boolean scaled = (operand & 7) == 4;
    int length = scaled ? 3 : 2;
    return switch (operand >> 6) {
      case 0 -> ((scaled ? code.u8(at + 2) : operand) & 7) == 5 ? length + 4 : length;
      case 1 -> length + 1;
      case 2 -> length + 4;
      default -> 2;
    };
  }

  /** The function that was called, also in another library. Empty for a call through a pointer. */
  OptionalLong target(long returnAddress) throws Unreadable {
    long operand = returnAddress + (int) code.u32(returnAddress - 4);
    long target = 0;
    if (code.u8(returnAddress - 5) == CALL && memory.isCode(operand)) {
      target = behindStub(operand);
    } else if (code.u16(returnAddress - 6) == CALL_THROUGH_TABLE) {
      target = code.u64(operand);
    }
    return memory.isCode(target) ? OptionalLong.of(target) : OptionalLong.empty();
  }

  /** A stub in the PLT jumps to the address that the loader has put in the GOT. */
  private long behindStub(long function) throws Unreadable {
    long at = code.u32(function) == ENDBR64 ? function + 4 : function;
    at += code.u8(at) == BND ? 1 : 0;
    return code.u16(at) == JUMP_THROUGH_TABLE
        ? code.u64(at + 6 + (int) code.u32(at + 2))
        : function;
  }
}
