package stackprint.internal.probe.elf;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/** The GPUs that a file carries code for, from the headers in its {@code .nv_fatbin} section. */
public final class Fatbin {
  private static final long MAGIC = 0xba55ed50L;
  private static final int PTX = 1;
  private static final int CUBIN = 2;

  /** There is a container for each source file, and nearly all have the same targets. */
  private static final int CONTAINERS = 8;

  private static final int MOST_ENTRIES = 128;

  private Fatbin() {}

  public static boolean in(ElfFile elf) throws Unreadable {
    return elf.section(".nv_fatbin").isPresent();
  }

  /** Such as sm_90 and compute_90. Empty if there is none, or if the list may be incomplete. */
  public static List<String> targets(ElfFile elf) throws Unreadable {
    Set<Long> machineCode = new TreeSet<>();
    Set<Long> ptx = new TreeSet<>();
    // A file that was device-linked, as NCCL is, keeps its PTX apart, for the driver to link.
    boolean whole =
        read(elf, ".nv_fatbin", CONTAINERS, machineCode, ptx)
            && read(elf, "__nv_relfatbin", 1, new TreeSet<>(), ptx);
    List<String> targets = new ArrayList<>();
    machineCode.forEach(number -> targets.add("sm_" + number));
    ptx.forEach(number -> targets.add("compute_" + number));
    return whole ? targets : List.of();
  }

  private static boolean read(
      ElfFile elf, String name, int containers, Set<Long> machineCode, Set<Long> ptx)
      throws Unreadable {
    ElfFile.Span section = elf.section(name).orElse(new ElfFile.Span(0, 0));
    Bytes bytes = elf.bytes();
    long at = section.offset();
    long end = at + section.size();
    for (int i = 0; i < containers && at + 16 <= end && bytes.u32(at) == MAGIC; i++) {
      long entry = at + bytes.u16(at + 6);
      bytes.require(entry, bytes.u64(at + 8));
      at = entry + bytes.u64(at + 8);
      for (int entries = 0; entry < at; entries++) {
        int kind = bytes.u16(entry);
        if (entries == MOST_ENTRIES) {
          return false;
        } else if (kind == PTX || kind == CUBIN) {
          (kind == PTX ? ptx : machineCode).add(bytes.u32(entry + 28));
        }
        entry += bytes.u32(entry + 4) + bytes.u64(entry + 8);
      }
      at = (at + 7) & ~7L;
    }
    return true;
  }
}
