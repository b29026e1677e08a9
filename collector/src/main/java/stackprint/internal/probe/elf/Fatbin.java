package stackprint.internal.probe.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/** The GPUs that a file carries code for, from the headers in its {@code .nv_fatbin} section. */
public final class Fatbin {
  private static final long MAGIC = 0xba55ed50L;
  private static final int PTX = 1;
  private static final int CUBIN = 2;

  /** There is a container for each source file, and nearly all have the same targets. */
  private static final int CONTAINERS = 8;

  private static final int MOST_CONTAINERS = 256;
  private static final int MOST_ENTRIES = 128;

  /** The compiler names a function so for each kernel, which the host calls to launch it. */
  private static final String KERNEL_STUB = "__device_stub_";

  private static final int MOST_NAME_BYTES = 1 << 20;

  /**
   * The code of one source file for one target.
   *
   * @param major with {@code minor}, the version of the code's format, such as PTX 7.8
   */
  public record Entry(boolean ptx, long target, int major, int minor) {}

  private Fatbin() {}

  public static boolean in(ElfFile elf) throws Unreadable {
    return elf.section(".nv_fatbin").isPresent();
  }

  /** Whether the start of the symbol table shows a kernel. A stripped file shows none. */
  public static boolean namesKernel(ElfFile elf) throws Unreadable {
    ElfFile.Span names = elf.section(".strtab").orElse(new ElfFile.Span(0, 0));
    byte[] text = elf.bytes().range(names.offset(), (int) Math.min(names.size(), MOST_NAME_BYTES));
    return new String(text, ISO_8859_1).contains(KERNEL_STUB);
  }

  /** Such as sm_90 and compute_90. Empty if there is none, or if the list may be incomplete. */
  public static List<String> targets(ElfFile elf) throws Unreadable {
    return targets(entries(elf, false));
  }

  /** The targets of some entries, with machine code first. */
  public static List<String> targets(List<Entry> entries) {
    return entries.stream()
        .sorted(Comparator.comparing(Entry::ptx).thenComparing(Entry::target))
        .map(entry -> (entry.ptx() ? "compute_" : "sm_") + entry.target())
        .distinct()
        .toList();
  }

  /**
   * All the file's code, or none if there is too much to read. A program may have static libraries
   * whose containers each serve one kind of GPU, so the first few do not stand for the rest.
   */
  public static List<Entry> allEntries(ElfFile elf) throws Unreadable {
    return entries(elf, true);
  }

  private static List<Entry> entries(ElfFile elf, boolean all) throws Unreadable {
    List<Entry> entries = new ArrayList<>();
    List<Entry> apart = new ArrayList<>();
    // A file that was device-linked, as NCCL is, keeps its PTX apart, for the driver to link.
    boolean whole =
        read(elf, ".nv_fatbin", all ? MOST_CONTAINERS : CONTAINERS, all, entries)
            && read(elf, "__nv_relfatbin", 1, false, apart);
    apart.stream().filter(Entry::ptx).forEach(entries::add);
    return whole ? entries : List.of();
  }

  private static boolean read(
      ElfFile elf, String name, int containers, boolean toTheEnd, List<Entry> found)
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
          found.add(
              new Entry(
                  kind == PTX,
                  bytes.u32(entry + 28),
                  bytes.u16(entry + 26),
                  bytes.u16(entry + 24)));
        }
        entry += bytes.u32(entry + 4) + bytes.u64(entry + 8);
      }
      at = (at + 7) & ~7L;
    }
    return !toTheEnd || at + 16 > end;
  }
}
