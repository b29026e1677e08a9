package stackprint.internal.probe.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/**
 * Works out whether an x86-64 file needs instructions that a CPU lacks.
 *
 * <p>Many files hold newer instructions behind a test of the CPU, so finding some proves nothing.
 * But with {@code -march} set to a CPU with AVX, a compiler writes every vector and floating-point
 * instruction in AVX's encoding. So a file counts only if it has next to none in the older
 * encoding, and shows no sign of testing the CPU.
 */
public final class CpuNeeds {
  private static final int WINDOW = 1 << 13;
  private static final int PARTS = 8;
  private static final int WINDOWS_A_PART = 8;

  /** Code of this size is searched for CPUID, once its samples have shown something. */
  private static final int MOST_WHOLE_BYTES = 4 << 20;

  /** A compiler's own static libraries bring a few instructions in the older encoding. */
  private static final int NEW_FOR_EACH_OLD = 10;

  /** This many of the older encoding, and more than of the newer, end the sampling. */
  private static final int ENOUGH_OLD = 64;

  private static final long ISA_NEEDED = 0xc0008002L;
  private static final int MOST_NOTE_BYTES = 1 << 10;

  /**
   * Names of functions that test the CPU, and of functions or files that are for one kind. glibc's
   * own libraries ask the loader, through _rtld_global_ro.
   */
  private static final Pattern CHOOSES =
      Pattern.compile(
          "(?i)avx|cpu_?(id|feat|flag|info|has|supp|cap|model|dispatch)|HardwareSupport"
              + "|SupportedTargets|ChosenTarget|simd_?(level|supp)|haswell|skylake|x86.64.v[34]"
              + "|_rtld_global_ro");

  private final Library file;
  private final Bytes bytes;
  private final Set<X86Extension> lacking;

  /** {@code lacking} is what the CPU does not have. */
  public CpuNeeds(Library file, Set<X86Extension> lacking) {
    this.file = file;
    this.lacking = lacking;
    bytes = file.elf().bytes();
  }

  /** From 2.33, glibc refuses to load a file whose note names a level above the CPU's. */
  public Optional<X86Extension> byNote() throws Unreadable {
    ElfFile.Span note = file.elf().section(".note.gnu.property").orElse(null);
    if (note == null) {
      return Optional.empty();
    }
    long end = note.offset() + Math.min(note.size(), MOST_NOTE_BYTES);
    // After the note's header, each property has a type, a size, and data padded to 8 bytes.
    for (long at = note.offset() + 16; at + 12 <= end; at += 8 + (bytes.u32(at + 4) + 7 & ~7L)) {
      if (bytes.u32(at) == ISA_NEEDED) {
        int level = 64 - Long.numberOfLeadingZeros(bytes.u32(at + 8) & 0xf);
        return List.of(X86Extension.SSE4_2, X86Extension.AVX2, X86Extension.AVX512).stream()
            .limit(Math.max(0, level - 1))
            .filter(lacking::contains)
            .findFirst();
      }
    }
    return Optional.empty();
  }

  /**
   * The oldest of the missing extensions that the file's code uses.
   *
   * @param builtForNewer whether the whole file is known to be built for a CPU that this one falls
   *     short of, so that a test of the CPU does not excuse it
   */
  public Optional<X86Extension> byCode(boolean builtForNewer) throws Unreadable {
    ElfFile.Span text = file.elf().section(".text").orElse(null);
    if (text == null) {
      return Optional.empty();
    }
    List<X86Instructions> samples = samples(text);
    Set<X86Extension> used = EnumSet.noneOf(X86Extension.class);
    samples.forEach(sample -> used.addAll(sample.extensions));
    used.retainAll(lacking);
    Optional<X86Extension> oldest = used.stream().findFirst();
    if (oldest.isEmpty() || newVectors(samples) < NEW_FOR_EACH_OLD * oldVectors(samples)) {
      return Optional.empty();
    }
    if (builtForNewer) {
      return oldest;
    }
    boolean unguarded =
        text.size() <= MOST_WHOLE_BYTES
            ? !X86Instructions.in(read(text.offset(), (int) text.size()), true).asksCpu
            : isEverywhere(oldest.get(), samples);
    return unguarded && !namesChoice() ? oldest : Optional.empty();
  }

  /** Evenly spread windows, in an order that visits each part of the code in turn. */
  private List<X86Instructions> samples(ElfFile.Span text) throws Unreadable {
    List<X86Instructions> samples = new ArrayList<>();
    int windows = PARTS * WINDOWS_A_PART;
    long stride = Math.max(WINDOW, text.size() / windows);
    for (int i = 0; i < windows; i++) {
      long start = Math.min(text.size(), stride * (i % PARTS * WINDOWS_A_PART + i / PARTS));
      int size = (int) Math.min(WINDOW, text.size() - start);
      boolean last = start + size == text.size();
      byte[] code =
          last ? read(text.offset() + start, size) : bytes.range(text.offset() + start, size);
      X86Instructions sample = X86Instructions.in(code, start == 0);
      samples.add(sample.hasData ? X86Instructions.in(new byte[0], true) : sample);
      if (oldVectors(samples) > Math.max(ENOUGH_OLD, newVectors(samples))) {
        return List.of();
      }
    }
    return samples;
  }

  /** The end of the code, padded so that its last instructions are decoded too. */
  private byte[] read(long offset, int size) throws Unreadable {
    return size == 0 ? new byte[0] : Arrays.copyOf(bytes.range(offset, size), size + 16);
  }

  /** A linker keeps the functions for one kind of CPU together. */
  private static boolean isEverywhere(X86Extension extension, List<X86Instructions> samples) {
    boolean[] parts = new boolean[PARTS];
    for (int i = 0; i < samples.size(); i++) {
      parts[i % PARTS] |= samples.get(i).extensions.contains(extension);
    }
    int without = 0;
    for (boolean has : parts) {
      without += has ? 0 : 1;
    }
    return without <= 1;
  }

  /** The test of the CPU may be in another library, which this one calls or is called by. */
  private boolean namesChoice() throws Unreadable {
    ElfFile.Span names = file.elf().section(".dynstr").orElse(new ElfFile.Span(0, 0));
    return CHOOSES.matcher(file.path().substring(file.folder().length())).find()
        || names.size() > MOST_WHOLE_BYTES
        || CHOOSES
            .matcher(new String(bytes.range(names.offset(), (int) names.size()), ISO_8859_1))
            .find();
  }

  private static int oldVectors(List<X86Instructions> samples) {
    return samples.stream().mapToInt(sample -> sample.oldVectors).sum();
  }

  private static int newVectors(List<X86Instructions> samples) {
    return samples.stream().mapToInt(sample -> sample.newVectors).sum();
  }
}
