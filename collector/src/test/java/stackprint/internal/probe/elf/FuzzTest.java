package stackprint.internal.probe.elf;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;
import stackprint.testing.Caches;
import stackprint.testing.Elf;
import stackprint.testing.Needs;
import stackprint.testing.Shell;
import stackprint.testing.StandIns;

/**
 * Damages real files at random and reads all of each. Only {@link Unreadable} may come of it, after
 * a bounded amount of reading. {@code -Dstackprint.fuzzSeconds=600} makes each test a long run.
 */
class FuzzTest {
  private static final int ROUNDS = 3000;
  private static final long SECONDS = Long.getLong("stackprint.fuzzSeconds", 0);
  private static final long MOST_READ = 1L << 30;
  private static final long[] EDGES = {
    0,
    1,
    -1,
    8,
    0x7f,
    0xff,
    0x7fff,
    0xffff,
    0x7fffffff,
    0x80000000L,
    0xffffffffL,
    1L << 32,
    Long.MAX_VALUE,
    Long.MIN_VALUE,
    -16
  };

  @TempDir Path folder;

  private interface Reader {
    void read(Bytes bytes) throws Unreadable;
  }

  @Test
  void noElfFileCrashesTheReader() throws IOException {
    List<byte[]> seeds = new ArrayList<>();
    Path needed =
        StandIns.libfabric("1.22.0")
            .exportsAt("FABRIC_1.7", "fi_getinfo")
            .at(folder.resolve("needed"));
    Supplier<Elf> nccl =
        () ->
            StandIns.withGpuCode(StandIns.nccl("2.28.9", "13.0", 6), "sm_90", "compute_90")
                .exportsAt("V_1", "a")
                .flags("-Wl,-z,noseparate-code,-z,max-page-size=16");
    for (Elf elf :
        List.of(
            nccl.get().imports("fi_getinfo").needs(needed).rpath("$ORIGIN"),
            nccl.get().flags("-Wl,--hash-style=sysv"),
            nccl.get().compiledBy("aarch64-linux-gnu-gcc"),
            StandIns.openMpi("4.1.6"),
            Elf.program("puts(\"1.2.3\");").runpath("/x"))) {
      seeds.add(Files.readAllBytes(elf.at(folder.resolve("seed"))));
    }
    fuzz("ELF", seeds, FuzzTest::readElf);
  }

  private static void readElf(Bytes bytes) throws Unreadable {
    ElfFile elf = ElfFile.read(bytes);
    Symbols symbols = new Symbols(elf);
    for (Symbols.Import wanted : symbols.imports(need -> false)) {
      symbols.provides(wanted, Symbols.hash(wanted.name()));
    }
    symbols.text("ompi_version_string");
    ReturnedConstants.of(elf, symbols, "ncclGetVersion").dotted();
    Fatbin.targets(elf);
    Fatbin.allEntries(elf);
    Rodata rodata = new Rodata(elf);
    rodata.match("NCCL version ", "\\d+");
    rodata.bare("[\\d.]+");
  }

  @Test
  void noCacheCrashesTheReader() throws IOException {
    List<byte[]> seeds = new ArrayList<>();
    for (String place : List.of("lib", "lib/glibc-hwcaps/x86-64-v2", "lib/tls")) {
      StandIns.nccl("2.28.9").at(folder.resolve(place + "/libnccl.so.2"));
    }
    Path conf = Files.writeString(folder.resolve("conf"), folder + "/lib\n");
    Path file = folder.resolve("cache");
    Shell.run(Needs.program("ldconfig"), "-X", "-i", "-f", conf, "-C", file).ok();
    seeds.add(Files.readAllBytes(file));
    seeds.add(Caches.afterAnOldOne(seeds.get(0)));
    fuzz(
        "ld.so.cache",
        seeds,
        bytes -> {
          LdCache cache = new LdCache(bytes);
          for (String name : List.of("libnccl.so.2", "libc.so.6", "", "libz.so.99999999999")) {
            cache.find(name, Arch.X86_64);
          }
        });
  }

  private static void fuzz(String what, List<byte[]> seeds, Reader reader) {
    long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(SECONDS);
    long refused = 0;
    long round = 0;
    for (; round < ROUNDS || System.nanoTime() < end; round++) {
      Random random = new Random(round);
      byte[] seed = seeds.get((int) (round % seeds.size()));
      try {
        reader.read(
            bytes(
                damaged(seed, offsetsRead(seed, reader), random),
                random.nextInt(20) == 0 ? 10L << 30 : 0,
                new BitSet()));
      } catch (Unreadable e) {
        refused++;
      } catch (RuntimeException | Error e) {
        throw new AssertionError(what + ", round " + round, e);
      }
    }
    System.out.printf(
        "%s: %d inputs, %d refused, in a heap of %d MB%n",
        what, round, refused, Runtime.getRuntime().maxMemory() >> 20);
    assertThat(refused).isBetween(round / 50, round - round / 50);
  }

  private static final Map<byte[], int[]> READ = new HashMap<>();

  /**
   * The parts of a seed that the reader looks at and that are not padding: damage elsewhere tests
   * nothing.
   */
  private static int[] offsetsRead(byte[] seed, Reader reader) {
    return READ.computeIfAbsent(
        seed,
        key -> {
          BitSet touched = new BitSet();
          try {
            reader.read(bytes(seed, 0, touched));
          } catch (Unreadable e) {
            throw new AssertionError("a seed must be whole", e);
          }
          return touched.stream().filter(at -> seed[at] != 0).toArray();
        });
  }

  private static byte[] damaged(byte[] seed, int[] offsets, Random random) {
    ByteBuffer file =
        ByteBuffer.wrap(Arrays.copyOf(seed, seed.length + 16)).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 1 << random.nextInt(6); i > 0; i--) {
      int at =
          random.nextInt(8) == 0 ? random.nextInt(128) : offsets[random.nextInt(offsets.length)];
      long value =
          random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextInt(seed.length);
      switch (random.nextInt(5)) {
        case 0 -> file.put(at, (byte) (file.get(at) ^ 1 << random.nextInt(8)));
        case 1 -> file.putShort(at & ~1, (short) value);
        case 2 -> file.putInt(at & ~3, (int) value);
        case 3 -> file.putLong(at & ~7, value);
        default -> file.putInt(at & ~3, file.getInt(offsets[random.nextInt(offsets.length)] & ~3));
      }
    }
    return Arrays.copyOf(
        file.array(), random.nextInt(20) == 0 ? random.nextInt(seed.length) : seed.length);
  }

  /** The file, followed by so many zeros. */
  private static Bytes bytes(byte[] file, long zeros, BitSet touched) {
    long[] read = {0};
    return new Bytes(
        "fuzzed",
        file.length + zeros,
        (offset, into) -> {
          read[0] += into.length;
          assertThat(read[0]).as("bytes read").isLessThan(MOST_READ);
          if (offset < file.length) {
            int length = (int) Math.min(into.length, file.length - offset);
            System.arraycopy(file, (int) offset, into, 0, length);
            touched.set((int) offset, (int) offset + length);
          }
        });
  }
}
