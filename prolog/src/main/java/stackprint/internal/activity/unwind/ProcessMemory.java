package stackprint.internal.activity.unwind;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/** The memory of a running process, read through /proc. The process is not paused. */
final class ProcessMemory implements Closeable {
  private static final int PT_LOAD = 1;
  private static final int PT_GNU_EH_FRAME = 0x6474e550;
  private static final int PROGRAM_HEADER = 56;
  private static final long PAGE_MASK = -4096;

  /** The addresses from {@code start} to just before {@code end}. */
  record Range(long start, long end) {}

  /**
   * A program or library in memory.
   *
   * @param bias what is added to an address in the file to get the address in memory
   * @param frameIndex the address of its .eh_frame_hdr; 0 if it has none
   */
  record Loaded(String path, long bias, long frameIndex) {}

  /** A mapping of code, with the address of its file's ELF header. */
  private record Code(long end, String path, long header) {}

  /** For what does not change, such as code and unwind tables. It is cached. */
  final Bytes constant;

  private final RandomAccessFile file;
  private final TreeMap<Long, Code> code = new TreeMap<>();
  private final Map<Long, Loaded> loaded = new HashMap<>();
  private @Nullable Range stack;

  ProcessMemory(ProcFiles proc) throws IOException {
    Map<String, Long> headers = new HashMap<>();
    for (String line : proc.text("maps").lines().toList()) {
      // The addresses, permissions, offset, device, inode and path.
      String[] fields = line.split("(?<=\\p{XDigit}{8})-| +", 7);
      if (fields.length == 7 && !fields[6].equals("[vsyscall]")) {
        long start = Long.parseUnsignedLong(fields[0], 16);
        long end = Long.parseUnsignedLong(fields[1], 16);
        String path = fields[6];
        if (fields[3].matches("0+")) {
          headers.put(path, start);
        }
        if (path.equals("[stack]")) {
          stack = new Range(start, end);
        } else if (fields[2].contains("x") && !path.isEmpty()) {
          code.put(start, new Code(end, path, headers.getOrDefault(path, start)));
        }
      }
    }
    RandomAccessFile memory = new RandomAccessFile(proc.root() + "/" + proc.pid() + "/mem", "r");
    file = memory;
    constant = new Bytes("memory", Long.MAX_VALUE, (address, into) -> read(memory, address, into));
  }

  /** The main thread's. */
  Optional<Range> stack() {
    return Optional.ofNullable(stack);
  }

  /** What is there now. Whatever is not mapped reads as zeros. */
  byte[] now(long address, int length) {
    byte[] bytes = new byte[length];
    read(file, address, bytes);
    return bytes;
  }

  private static void read(RandomAccessFile memory, long address, byte[] into) {
    for (int at = 0; at < into.length; ) {
      int count;
      try {
        memory.seek(address + at);
        count = memory.read(into, at, into.length - at);
      } catch (IOException e) {
        count = 0;
      }
      at += count > 0 ? count : (int) -PAGE_MASK;
    }
  }

  boolean isCode(long address) {
    Map.Entry<Long, Code> mapping = code.floorEntry(address);
    return mapping != null && address < mapping.getValue().end;
  }

  /** The file whose code is at this address. */
  Loaded fileAt(long address) throws Unreadable {
    Map.Entry<Long, Code> mapping = code.floorEntry(address);
    if (mapping == null || address >= mapping.getValue().end) {
      throw constant.malformed("there is no code at the address");
    }
    Code found = mapping.getValue();
    Loaded known = loaded.get(found.header);
    if (known == null) {
      known = readHeader(found);
      loaded.put(found.header, known);
    }
    return known;
  }

  private Loaded readHeader(Code mapping) throws Unreadable {
    long header = mapping.header;
    if (!constant.startsWith(header, "\177ELF\2")) {
      throw constant.malformed("the code is not from a 64-bit ELF file");
    }
    long lowest = Long.MAX_VALUE;
    long frameIndex = 0;
    for (int i = 0; i < constant.u16(header + 56); i++) {
      long at = header + constant.u64(header + 32) + (long) i * PROGRAM_HEADER;
      if (constant.u32(at) == PT_LOAD) {
        lowest = Math.min(lowest, constant.u64(at + 16) & PAGE_MASK);
      } else if (constant.u32(at) == PT_GNU_EH_FRAME) {
        frameIndex = constant.u64(at + 16);
      }
    }
    long bias = header - lowest;
    return new Loaded(mapping.path, bias, frameIndex == 0 ? 0 : bias + frameIndex);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
