package stackprint.internal.probe.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/**
 * The AMD GPUs that a file carries code for, from its {@code .hip_fatbin} section. Clang puts a
 * bundle there for each source file, with entries such as hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-.
 */
public final class OffloadBundles {
  private static final String MAGIC = "__CLANG_OFFLOAD_BUNDLE__";
  private static final int ALIGNMENT = 4096;
  private static final int MOST_BUNDLES = 2048;
  private static final int MOST_ENTRIES = 128;
  private static final int LONGEST_NAME = 256;

  private OffloadBundles() {}

  /**
   * All the file's targets, if none of them fits. Empty if one does, or if that cannot be told, as
   * when a bundle is compressed.
   */
  public static Set<String> targetsUnless(ElfFile elf, Predicate<String> fits) throws Unreadable {
    ElfFile.Span section = elf.section(".hip_fatbin").orElse(new ElfFile.Span(0, 0));
    Bytes bytes = elf.bytes();
    Set<String> targets = new TreeSet<>();
    long done = 0;
    for (int i = 0; done < section.size(); i++) {
      long size = i < MOST_BUNDLES ? read(bytes, section.offset() + done, targets) : 0;
      if (size <= 0 || targets.stream().anyMatch(fits)) {
        return Set.of();
      }
      // A zero byte may end the bundle, and the next one starts on a new page.
      done += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
      if (done < section.size() && bytes.u8(section.offset() + done) == 0) {
        done += ALIGNMENT;
      }
    }
    return targets;
  }

  /** Adds the targets of one bundle, and returns its size; 0 if it is no plain bundle. */
  private static long read(Bytes bytes, long start, Set<String> targets) throws Unreadable {
    long entries = bytes.startsWith(start, MAGIC) ? bytes.u64(start + MAGIC.length()) : 0;
    long at = start + MAGIC.length() + 8;
    long size = 0;
    for (int i = 0; i < entries; i++) {
      long length = bytes.u64(at + 16);
      if (i == MOST_ENTRIES || length < 0 || length > LONGEST_NAME) {
        return 0;
      }
      bytes.require(start + bytes.u64(at), bytes.u64(at + 8));
      size = Math.max(size, bytes.u64(at) + bytes.u64(at + 8));
      String name = new String(bytes.range(at + 24, (int) length), ISO_8859_1);
      if (!name.startsWith("host-")) {
        targets.add(name.replaceFirst(".*?-amdhsa-+(unknown-+)?([\\w-]+).*", "$2"));
      }
      at += 24 + length;
    }
    return size;
  }
}
