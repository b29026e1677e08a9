package stackprint.internal.activity.unwind;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.ElfFile;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Unreadable;

/**
 * Names the code at an address. A node's ranks share the answers, since they run the same files.
 */
public final class CodeNames {
  private static final int SYMBOL = 24;
  private static final int STT_FUNC = 2;
  private static final Duration PATIENCE = Duration.ofSeconds(2);
  private static final Pattern FILE_AND_LINE = Pattern.compile("([^?].*?):([1-9]\\d{0,8})\\b.*");

  /**
   * gfortran's name for a procedure of a module, and GCC's for a specialised copy of a function.
   */
  private static final Pattern DECORATION = Pattern.compile("^__\\w+_MOD_|\\.[a-z_]*\\.?\\d*$");

  /**
   * A place in a program's source.
   *
   * @param file null if the program was built without -g
   */
  public record Place(String function, @Nullable String file, int line) {
    /** Such as "edges (wave.c:5)". */
    public String words() {
      return file == null ? function : function + " (" + Paths.name(file) + ":" + line + ")";
    }
  }

  /** An address as the file itself counts it. */
  private record Spot(String path, long address) {}

  private final @Nullable String addr2line;
  private final Map<Spot, List<String>> symbols = new ConcurrentHashMap<>();
  private final Map<Spot, Optional<Place>> places = new ConcurrentHashMap<>();

  /** Without the path of addr2line, a place has a function but no line. */
  public CodeNames(@Nullable String addr2line) {
    this.addr2line = addr2line;
  }

  /** All the names of the function that holds this address. */
  List<String> functions(ProcFiles proc, ProcessMemory.Loaded file, long address) {
    return symbols.computeIfAbsent(
        new Spot(file.path(), address - file.bias()),
        spot -> readSymbols(pathOf(proc, file), spot.address));
  }

  Optional<Place> place(ProcFiles proc, ProcessMemory.Loaded file, long address) {
    return places.computeIfAbsent(
        new Spot(file.path(), address - file.bias()),
        spot ->
            fromDebugData(pathOf(proc, file), spot.address)
                .or(
                    () ->
                        functions(proc, file, address).stream()
                            .findFirst()
                            .map(name -> new Place(plain(name), null, 0))));
  }

  /** /proc still gives the program itself after it has been rebuilt. */
  private static Path pathOf(ProcFiles proc, ProcessMemory.Loaded file) {
    String name = file.path().equals(proc.link("exe")) ? "exe" : "root/" + file.path();
    return proc.root().resolve(proc.pid() + "/" + name);
  }

  /** This also names a function that the compiler has inlined. */
  private Optional<Place> fromDebugData(Path file, long address) {
    if (addr2line == null) {
      return Optional.empty();
    }
    List<String> command =
        List.of(addr2line, "-f", "-C", "-e", file.toString(), "0x" + Long.toHexString(address));
    CommandResult answer = CommandResult.run(command, Map.of(), PATIENCE);
    List<String> lines = answer.lines();
    if (!answer.ok() || lines.size() != 2 || lines.get(0).startsWith("?")) {
      return Optional.empty();
    }
    Matcher source = FILE_AND_LINE.matcher(lines.get(1));
    // A C++ name is followed by its parameters, and eu-addr2line adds where it was inlined.
    String function = plain(lines.get(0).replaceFirst("(?<=\\w)(\\(| inlined at ).*", ""));
    return source.matches()
        ? Optional.of(new Place(function, source.group(1), Integer.parseInt(source.group(2))))
        : Optional.empty();
  }

  private static String plain(String symbol) {
    return symbol.equals("MAIN__") ? "the main program" : DECORATION.matcher(symbol).replaceAll("");
  }

  private static List<String> readSymbols(Path path, long address) {
    List<String> names = new ArrayList<>();
    if (!Files.isRegularFile(path)) {
      return names;
    }
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      Bytes bytes = new Bytes(path.toString(), file.length(), (at, into) -> read(file, at, into));
      ElfFile elf = ElfFile.read(bytes);
      boolean stripped = elf.section(".symtab").isEmpty();
      ElfFile.Span table = elf.section(stripped ? ".dynsym" : ".symtab").orElse(null);
      ElfFile.Span strings = elf.section(stripped ? ".dynstr" : ".strtab").orElse(null);
      for (long i = 0; table != null && strings != null && i < table.size() / SYMBOL; i++) {
        long at = table.offset() + i * SYMBOL;
        if ((bytes.u8(at + 4) & 0xf) == STT_FUNC
            && Long.compareUnsigned(address - bytes.u64(at + 8), bytes.u64(at + 16)) < 0) {
          names.add(bytes.string(strings.offset() + bytes.u32(at)));
        }
      }
      return names;
    } catch (IOException | Unreadable e) {
      return List.of();
    }
  }

  private static void read(RandomAccessFile file, long offset, byte[] into) throws Unreadable {
    try {
      file.seek(offset);
      file.readFully(into);
    } catch (IOException e) {
      throw Unreadable.malformed("the program", "it could not be read");
    }
  }
}
