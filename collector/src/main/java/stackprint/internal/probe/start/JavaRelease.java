package stackprint.internal.probe.start;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.jar.Manifest;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Bytes;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/** The release of the java in "java -jar", and the release that the jar's main class needs. */
record JavaRelease(JobContext job) {
  private static final long END_OF_ZIP = 0x06054b50;
  private static final long LISTED_FILE = 0x02014b50;
  private static final int END_BYTES = 22;
  private static final int MOST_BYTES = 1 << 16;

  /** A class file's major version is this much above its release of Java. */
  private static final int CLASS_OFFSET = 44;

  /** The facts that stand beside the command's options. */
  Map<String, String> read(List<String> command) {
    int at = command.indexOf("-jar") + 1;
    if (at == 0 || at == command.size() || !Paths.name(command.get(0)).equals("java")) {
      return Map.of();
    }
    // After a main class, -jar is an argument of the program.
    for (int word = 1; word < at; word++) {
      if (!command.get(word).startsWith("-")
          && !command.get(word - 1).matches("-cp|-classpath|-p|--[\\w-]+")) {
        return Map.of();
      }
    }
    String has = new Compilers(job).fileOf(command.get(0)).flatMap(this::releaseOf).orElse(null);
    Entry jar = job.root().find(job.path(command.get(at))).orElse(null);
    try {
      int needs = has == null || jar == null ? 0 : neededBy(job.root().open(jar));
      return has == null || needs <= 0
          ? Map.of()
          : Map.of("java", has, "java-needed", String.valueOf(needs));
    } catch (Unreadable | IOException | IllegalArgumentException damaged) {
      return Map.of();
    }
  }

  /** Java 8 keeps its launcher in jre/bin, and Linux distributions' builds of it lack the file. */
  private Optional<String> releaseOf(String java) {
    String home = Paths.parent(Paths.parent(java)).replaceFirst("/jre$", "");
    String named = "/usr/lib/jvm/java-(?:1\\.)?(\\d{1,2})[.-].*";
    return job.root()
        .match(home + "/release", "^JAVA_VERSION=\"(?:1\\.)?(\\d{1,2})")
        .or(
            () ->
                Optional.of(home)
                    .filter(one -> one.matches(named))
                    .map(one -> one.replaceFirst(named, "$1")));
  }

  private static int neededBy(Bytes jar) throws Unreadable, IOException {
    Manifest manifest = new Manifest(new ByteArrayInputStream(start(jar, "META-INF/MANIFEST.MF")));
    String main = manifest.getMainAttributes().getValue("Main-Class");
    byte[] code =
        main == null ? new byte[0] : start(jar, main.strip().replace('.', '/') + ".class");
    return code.length < 8 || code[0] != (byte) 0xca ? 0 : (code[7] & 0xff) - CLASS_OFFSET;
  }

  /** The first bytes of a file in a zip that has no comment; none if it is not there. */
  private static byte[] start(Bytes zip, String name) throws Unreadable, IOException {
    long end = zip.size() - END_BYTES;
    if (end < 0 || zip.u32(end) != END_OF_ZIP) {
      return new byte[0];
    }
    int length = name.getBytes(UTF_8).length;
    for (long at = zip.u32(end + 16);
        at < end && zip.u32(at) == LISTED_FILE;
        at += 46L + zip.u16(at + 28) + zip.u16(at + 30) + zip.u16(at + 32)) {
      if (zip.u16(at + 28) == length && zip.startsWith(at + 46, name)) {
        long header = zip.u32(at + 42);
        long data = header + 30 + zip.u16(header + 26) + zip.u16(header + 28);
        byte[] stored = zip.range(data, (int) Math.min(MOST_BYTES, zip.u32(at + 20)));
        return zip.u16(at + 10) == 0 ? stored : inflated(stored);
      }
    }
    return new byte[0];
  }

  private static byte[] inflated(byte[] stored) throws IOException {
    Inflater inflater = new Inflater(true);
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(stored), inflater)) {
      return in.readNBytes(MOST_BYTES / 2);
    } finally {
      inflater.end();
    }
  }
}
