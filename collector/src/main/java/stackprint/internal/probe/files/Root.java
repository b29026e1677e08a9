package stackprint.internal.probe.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.value.Paths;

/**
 * All access to a node's files goes through this class. Symlinks stay inside the tree, only regular
 * files are opened, reads are bounded, and every call is under the deadline. Each name is looked up
 * once, since thousands of nodes may be asking one shared file system.
 */
public final class Root implements AutoCloseable {
  /** Linux's own limit. */
  private static final int MOST_LINKS = 40;

  private static final int SMALL = 1 << 16;
  private static final int MOST_SEARCHED = 1 << 18;
  private static final Entry TOP = new Entry("/", Entry.Type.FOLDER, 0, true, "/");

  private final Tree tree;
  private final Deadline deadline;
  private final Map<String, Optional<Entry>> folders = new HashMap<>();
  private final Map<String, Optional<Entry>> resolved = new HashMap<>();
  private final Map<String, Optional<Entry>> entries = new HashMap<>();
  private final Map<String, Bytes> opened = new HashMap<>();
  private final List<RandomAccessFile> handles = new ArrayList<>();

  public Root(Tree tree, Deadline deadline) {
    this.tree = tree;
    this.deadline = deadline;
  }

  public Deadline deadline() {
    return deadline;
  }

  private interface Call<T> {
    T run() throws IOException;
  }

  private <T> T timed(String path, Call<T> call) throws Unreadable {
    String local = tree.local(path);
    if (local != null) {
      deadline.enter(local);
    }
    try {
      return call.run();
    } catch (IOException e) {
      throw Unreadable.of(path, e);
    } finally {
      deadline.leave();
    }
  }

  /** As {@link #timed}, but a failure gives nothing. */
  private <T> Optional<T> attempt(String path, Call<T> call) {
    try {
      return Optional.of(timed(path, call));
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }

  /** What an absolute path leads to, with every symlink followed. */
  public Optional<Entry> resolve(String path) throws Unreadable {
    int slash = path.lastIndexOf('/');
    String folder = path.substring(0, Math.max(0, slash));
    if (!folders.containsKey(folder)) {
      folders.put(folder, resolve(folder, path, new int[] {MOST_LINKS}));
    }
    Optional<Entry> parent = folders.getOrDefault(folder, Optional.empty());
    return step(parent, path.substring(slash + 1), path, new int[] {MOST_LINKS});
  }

  private Optional<Entry> resolve(String path, String asked, int[] linksLeft) throws Unreadable {
    Optional<Entry> found = Optional.of(TOP);
    for (String name : path.split("/")) {
      found = step(found, name, asked, linksLeft);
    }
    return found;
  }

  private Optional<Entry> step(Optional<Entry> from, String name, String asked, int[] linksLeft)
      throws Unreadable {
    if (from.isEmpty() || !from.get().isFolder()) {
      return Optional.empty();
    }
    return switch (name) {
      case "", "." -> from;
      case ".." -> entry(Paths.parent(from.get().path()));
      default -> follow(Paths.join(from.get().path(), name), asked, linksLeft);
    };
  }

  private Optional<Entry> follow(String path, String asked, int[] linksLeft) throws Unreadable {
    Optional<Entry> entry = entry(path);
    if (entry.isEmpty() || entry.get().type() != Entry.Type.LINK) {
      return entry;
    }
    if (!resolved.containsKey(path)) {
      if (--linksLeft[0] < 0) {
        throw new Unreadable(Unreadable.Cause.REFUSED, asked, "its symlinks form a loop");
      }
      String target = timed(path, () -> tree.target(path));
      resolved.put(path, resolve(Paths.join(Paths.parent(path), target), asked, linksLeft));
    }
    return resolved.getOrDefault(path, Optional.empty());
  }

  private Optional<Entry> entry(String path) throws Unreadable {
    if (path.equals("/")) {
      return Optional.of(TOP);
    }
    if (!entries.containsKey(path)) {
      entries.put(path, timed(path, () -> Optional.ofNullable(tree.stat(path))));
    }
    return entries.getOrDefault(path, Optional.empty());
  }

  /** As {@link #resolve}, but a path that cannot be read counts as missing. */
  public Optional<Entry> find(String path) {
    try {
      return resolve(path);
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }

  public boolean has(String path) {
    return find(path).isPresent();
  }

  /** Whether it is surely not there. A path that may not be read may still be. */
  public boolean isMissing(String path) {
    try {
      return resolve(path).isEmpty();
    } catch (Unreadable e) {
      return false;
    }
  }

  /** The text of a symlink. It need not name a file: many links in /proc do not. */
  public Optional<String> target(String link) {
    Optional<Entry> folder = find(Paths.parent(link));
    if (folder.isEmpty()) {
      return Optional.empty();
    }
    String path = Paths.join(folder.get().path(), Paths.name(link));
    return attempt(path, () -> tree.target(path));
  }

  /** The names in a folder, sorted; none if it cannot be listed. */
  public List<String> list(String folder) {
    Optional<Entry> entry = find(folder).filter(Entry::isFolder);
    if (entry.isEmpty()) {
      return List.of();
    }
    String path = entry.get().path();
    List<String> names = new ArrayList<>(attempt(path, () -> tree.list(path)).orElse(List.of()));
    Collections.sort(names);
    return names;
  }

  /** Up to {@code limit} bytes from the start of a file; empty if there is none. */
  public Optional<byte[]> read(String path, int limit) throws Unreadable {
    Optional<Entry> entry = resolve(path);
    if (entry.isEmpty()) {
      return Optional.empty();
    }
    String file = regularPath(entry.get());
    return Optional.of(
        timed(
            file,
            () -> {
              try (InputStream in = Files.newInputStream(tree.content(file))) {
                return in.readNBytes(limit);
              }
            }));
  }

  /** The start of a text file; empty if it cannot be read. */
  public Optional<String> text(String path, int limit) {
    try {
      return read(path, limit).map(bytes -> new String(bytes, UTF_8));
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }

  /** The first group of a pattern in a text file. ^ and $ match at each line. */
  public Optional<String> match(String path, String pattern) {
    return match(path, MOST_SEARCHED, pattern);
  }

  public Optional<String> match(String path, int limit, String pattern) {
    return text(path, limit)
        .map(Pattern.compile(pattern, Pattern.MULTILINE)::matcher)
        .filter(Matcher::find)
        .map(found -> found.group(1));
  }

  /** The lines of a small file, such as most in /proc. */
  public List<String> lines(String path) {
    return text(path, SMALL).map(text -> List.of(text.split("\n"))).orElse(List.of());
  }

  /** What a file of one value holds, as those in /sys do. */
  public Optional<String> value(String path) {
    return text(path, SMALL).map(String::strip).filter(text -> !text.isEmpty());
  }

  /** Opens a file for reading at any offset, until this root is closed. */
  public Bytes open(Entry entry) throws Unreadable {
    String path = regularPath(entry);
    Bytes bytes = opened.get(path);
    if (bytes == null) {
      RandomAccessFile file = timed(path, () -> handle(tree.content(path)));
      handles.add(file);
      bytes = new Bytes(path, entry.size(), (at, into) -> timed(path, () -> fill(file, at, into)));
      opened.put(path, bytes);
    }
    return bytes;
  }

  private static byte[] fill(RandomAccessFile file, long offset, byte[] into) throws IOException {
    file.seek(offset);
    file.readFully(into);
    return into;
  }

  private static RandomAccessFile handle(Path file) throws IOException {
    try {
      return new RandomAccessFile(file.toFile(), "r");
    } catch (IOException e) {
      throw Files.isReadable(file) ? e : new AccessDeniedException(file.toString());
    }
  }

  private static String regularPath(Entry entry) throws Unreadable {
    if (!entry.isFile()) {
      String kind = entry.isFolder() ? "a folder" : "a FIFO, socket or device, not a regular file";
      throw Unreadable.malformed(entry.path(), "it is " + kind);
    }
    return entry.path();
  }

  /** The size of the file system that holds a folder of this machine. */
  public Optional<Long> capacity(String folder) {
    return ask(folder, File::getTotalSpace).filter(size -> size > 0);
  }

  /** Whether this process may write to a file or folder. True if that cannot be determined. */
  public boolean mayWrite(String path) {
    return ask(path, File::canWrite).orElse(true);
  }

  /** Whether the file system that holds a folder has a size and no free space. */
  public boolean isFull(String folder) {
    return ask(folder, file -> file.getTotalSpace() > 0 && file.getUsableSpace() == 0)
        .orElse(false);
  }

  private <T> Optional<T> ask(String path, Function<File, T> question) {
    String local = find(path).map(entry -> tree.local(entry.path())).orElse(null);
    return local == null ? Optional.empty() : attempt(path, () -> question.apply(new File(local)));
  }

  /** A file's "mode", "uid" and "gid"; empty if they cannot be read. */
  public Map<String, Object> ownership(String path) {
    String local = find(path).map(entry -> tree.local(entry.path())).orElse(null);
    return local == null
        ? Map.of()
        : attempt(path, () -> Files.readAttributes(Path.of(local), "unix:mode,uid,gid"))
            .orElse(Map.of());
  }

  @Override
  public void close() {
    for (RandomAccessFile file : handles) {
      try {
        file.close();
      } catch (IOException e) {
        // Nothing was written, so nothing is lost.
      }
    }
  }
}
