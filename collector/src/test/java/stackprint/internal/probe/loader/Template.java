package stackprint.internal.probe.loader;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import stackprint.testing.Elf;

/**
 * A compiled file whose dynamic section is rewritten, since a compiler is too slow for thousands of
 * them.
 */
final class Template {
  static final int NEEDS = 3;
  static final int RPATH = 15;
  static final int RUNPATH = 29;

  private static final int SONAME = 14;
  private static final int FLAGS_1 = 0x6ffffffb;

  /** DT_CHECKSUM, which the loader does nothing with. */
  private static final int IGNORED = 0x6ffffdf8;

  private static final String PATH_ROOM = "R".repeat(400);
  private static final String SONAME_ROOM = "S".repeat(60);

  private final byte[] bytes;

  Template(Elf elf, Path scratch) throws IOException {
    for (int i = 0; i < NEEDS; i++) {
      elf.needs(Elf.library(needRoom(i)).at(scratch.resolve("need" + i)));
    }
    bytes =
        Files.readAllBytes(
            elf.rpath(PATH_ROOM)
                .flags(
                    "-Wl,-soname," + SONAME_ROOM, "-Wl,-z,nodelete", "-Wl,-z,noseparate-code", "-s")
                .at(scratch.resolve("template")));
  }

  private static String needRoom(int index) {
    return Character.toString('A' + index).repeat(60);
  }

  /** A null soname or path leaves that entry out. */
  byte[] with(String soname, List<String> needs, int pathTag, String path, boolean noDefaults) {
    ByteBuffer file = ByteBuffer.wrap(bytes.clone()).order(ByteOrder.LITTLE_ENDIAN);
    int dynamic = 0;
    for (int at = (int) file.getLong(32); dynamic == 0; at += 56) {
      dynamic = file.getInt(at) == 2 ? (int) file.getLong(at + 8) : 0;
    }
    int strings = 0;
    for (int at = dynamic; file.getLong(at) != 0; at += 16) {
      strings = file.getLong(at) == 5 ? (int) file.getLong(at + 8) : strings;
    }
    for (int at = dynamic; file.getLong(at) != 0; at += 16) {
      int tag = (int) file.getLong(at);
      int text = strings + (int) file.getLong(at + 8);
      if (tag == SONAME) {
        set(file, at, SONAME, text, soname);
      } else if (tag == RPATH) {
        set(file, at, pathTag, text, path);
      } else if (tag == FLAGS_1 && noDefaults) {
        file.putLong(at + 8, file.getLong(at + 8) | 0x800);
      } else if (tag == 1 && file.get(text) < 'A' + NEEDS) {
        int index = file.get(text) - 'A';
        set(file, at, 1, text, index < needs.size() ? needs.get(index) : null);
      }
    }
    return file.array();
  }

  private static void set(ByteBuffer file, int entry, int tag, int text, String value) {
    file.putLong(entry, value == null ? IGNORED : tag);
    if (value != null) {
      file.put(text, (value + "\0").getBytes(UTF_8));
    }
  }
}
