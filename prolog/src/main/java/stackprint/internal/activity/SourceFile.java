package stackprint.internal.activity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.text.StallText;

/** The user's source around the line at which a process stands. It is read as the job's user. */
final class SourceFile {
  private static final int MOST_BYTES = 1 << 20;
  private static final int MOST_FILES = 2000;

  /** How far above the line its loop is sought, and how many lines there count as near. */
  private static final int NEAR_LINES = 15;

  /** The kernel gives a process's start only to the second. */
  private static final Duration MARGIN = Duration.ofSeconds(2);

  private static final Pattern LOOP =
      Pattern.compile("\\s*(do )?while\\b(?!\\W*(True|true|1)\\W*$).*");

  private static final Pattern SPEAKS_OF_A_LOCK =
      Pattern.compile("(?<![a-z])lock|Lock|LOCK|\\.lck");

  /** The end of a string, such as ".index.lock" or f"{name}.lck". */
  private static final Pattern LOCK_NAME =
      Pattern.compile("[\"'/}]([\\w.-]{0,80}(?:(?<![a-z])lock(?:file)?|LOCK|\\.lck))[\"']");

  private final ProcFiles proc;
  private final Instant started;
  private final List<String> lines;
  private final int index;

  private SourceFile(ProcFiles proc, Instant started, List<String> lines, int index) {
    this.proc = proc;
    this.started = started;
    this.lines = lines;
    this.index = index;
  }

  /** Empty if the file has changed since the process started, as its lines may have moved. */
  static Optional<SourceFile> at(ProcFiles proc, CodeNames.Place place) throws IOException {
    String name = place.file();
    Instant started =
        ProcessHandle.of(proc.pid()).flatMap(one -> one.info().startInstant()).orElse(null);
    if (name == null || started == null) {
      return Optional.empty();
    }
    Path file = seenBy(proc, name);
    if (!Files.isRegularFile(file)
        || Files.size(file) > MOST_BYTES
        || Files.getLastModifiedTime(file).toInstant().isAfter(started.plus(MARGIN))) {
      return Optional.empty();
    }
    List<String> lines = new String(Files.readAllBytes(file), UTF_8).lines().toList();
    return place.line() < 1 || place.line() > lines.size()
        ? Optional.empty()
        : Optional.of(new SourceFile(proc, started, lines, place.line() - 1));
  }

  private static Path seenBy(ProcFiles proc, String name) {
    return proc.root().resolve(proc.pid() + (name.startsWith("/") ? "/root" : "/cwd/") + name);
  }

  String line() {
    return lines.get(index).strip();
  }

  /** The head of the loop around the line, if it has a condition. That says more than a sleep. */
  Optional<String> loop() {
    int depth = indent(lines.get(index));
    for (int i = index - 1; i >= Math.max(0, index - NEAR_LINES); i--) {
      String line = lines.get(i);
      if (!line.isBlank() && indent(line) < depth) {
        if (LOOP.matcher(line).matches()) {
          return Optional.of("line " + (i + 1) + " is: " + line.strip());
        }
        depth = indent(line);
      }
    }
    return Optional.empty();
  }

  private static int indent(String line) {
    return line.length() - line.stripLeading().length();
  }

  /**
   * If the lines just above speak of a lock, the one lock file that the source names and that was
   * there before the process started. It is sought under the working folder.
   */
  Optional<String> oldLockFile() {
    if (lines.subList(Math.max(0, index - NEAR_LINES), index + 1).stream()
        .noneMatch(line -> SPEAKS_OF_A_LOCK.matcher(line).find())) {
      return Optional.empty();
    }
    List<String> names =
        lines.stream()
            .flatMap(line -> LOCK_NAME.matcher(line).results())
            .map(found -> found.group(1))
            .toList();
    Path folder = seenBy(proc, "");
    List<File> found = names.isEmpty() ? List.of() : find(folder.toFile(), names);
    return found.size() == 1 && found.get(0).lastModified() < started.minus(MARGIN).toEpochMilli()
        ? Optional.of(
            folder.relativize(found.get(0).toPath()) + " exists, and is " + age(found.get(0)))
        : Optional.empty();
  }

  private static String age(File file) {
    Duration age = Duration.ofMillis(System.currentTimeMillis() - file.lastModified());
    return (age.toDays() > 1 ? age.toDays() + " days" : StallText.duration(age.toSeconds()))
        + " old";
  }

  /** The nearest folders come first. Links are not followed. */
  private static List<File> find(File top, List<String> names) {
    Deque<File> found = new ArrayDeque<>();
    Deque<File> waiting = new ArrayDeque<>(List.of(top));
    for (int seen = 0; seen < MOST_FILES && !waiting.isEmpty(); ) {
      File[] files = Objects.requireNonNullElse(waiting.remove().listFiles(), new File[0]);
      for (int i = 0; i < files.length && seen++ < MOST_FILES; i++) {
        File file = files[i];
        if (names.stream().anyMatch(name -> isNamed(file.getName(), name))) {
          found.add(file);
        } else if (file.isDirectory() && !Files.isSymbolicLink(file.toPath())) {
          waiting.add(file);
        }
      }
    }
    return List.copyOf(found);
  }

  /** A bare ending, as in path + ".lock", also fits the lock files that package managers keep. */
  private static boolean isNamed(String file, String name) {
    return file.equals(name)
        || (name.matches("\\.\\w+")
            && file.endsWith(name)
            && !file.matches("(uv|poetry|pixi|pdm|Pipfile|Cargo|yarn|renv|flake|dvc)\\.lock"));
  }
}
