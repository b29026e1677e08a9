package stackprint.internal.clues;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** Bounded looks at a user's files. What cannot be read counts as empty. */
final class Disk {
  private static final int MOST_LISTED = 2000;

  /** All the tasks of an array may fail, and search one shared file system, at the same time. */
  private static final int MOST_SEARCHED = 500;

  private static final int DEEPEST = 5;

  private Disk() {}

  static String name(Path file) {
    return String.valueOf(file.getFileName());
  }

  static Path parent(Path file) {
    Path parent = file.getParent();
    return parent == null ? file : parent;
  }

  /** The longest start of the path that exists. It may be a broken link. */
  static Path existingPart(Path file) {
    Path part = file;
    while (part.getParent() != null && !Files.exists(part, NOFOLLOW_LINKS)) {
      part = parent(part);
    }
    return part;
  }

  static List<Path> list(Path folder) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.limit(MOST_LISTED).sorted().toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of();
    }
  }

  /** A folder and those below it, the nearest first. It does not enter Python environments. */
  static List<Path> foldersBelow(Path top) {
    List<Path> found = new ArrayList<>(List.of(top));
    Deque<Path> open = new ArrayDeque<>(found);
    int left = MOST_SEARCHED;
    while (!open.isEmpty() && left > 0) {
      Path folder = open.remove();
      // Names with an ending are nearly always files, and asking about each is what costs.
      List<Path> entries =
          list(folder).stream()
              .filter(entry -> !name(entry).matches(".+\\.[a-zA-Z]\\w{0,5}|\\.git|\\.cache"))
              .limit(Math.min(left, MOST_SEARCHED / DEEPEST))
              .toList();
      left -= entries.size() + 1;
      for (Path entry : entries.stream().filter(Files::isDirectory).toList()) {
        found.add(entry);
        if (entry.getNameCount() - top.getNameCount() < DEEPEST && !isEnvironment(entry)) {
          open.add(entry);
        }
      }
    }
    return found;
  }

  static boolean isEnvironment(Path folder) {
    return Files.exists(folder.resolve("pyvenv.cfg")) || Files.exists(folder.resolve("conda-meta"));
  }

  static byte[] start(Path file, int most) {
    if (!Files.isRegularFile(file)) {
      return new byte[0];
    }
    try (InputStream in = Files.newInputStream(file)) {
      return in.readNBytes(most);
    } catch (IOException e) {
      return new byte[0];
    }
  }

  static String text(Path file, int mostBytes) {
    return new String(start(file, mostBytes), UTF_8);
  }

  /** When it was last written, moved or given another mode; the far future if it is missing. */
  static Instant changed(Path file) {
    try {
      return ((FileTime) Files.getAttribute(file, "unix:ctime")).toInstant();
    } catch (IOException e) {
      return Instant.MAX;
    }
  }

  static boolean isOnNetwork(Path file) {
    try {
      return Files.getFileStore(existingPart(file))
          .type()
          .matches("nfs.*|lustre|gpfs|beegfs|ceph|panfs|wekafs|cifs|dvs|fuse\\..*");
    } catch (IOException e) {
      return false;
    }
  }
}
