package stackprint.internal.clues;

import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** The files that a failed program may have been reading: those that it or its command names. */
final class Inputs {
  private static final int MOST = 200;
  private static final int SOURCE_BYTES = 256 << 10;
  private static final Pattern LITERAL = Pattern.compile("[\"']([^\\s\"'\\x00]{3,200}+)[\"']");
  private static final Pattern WRITES =
      Pattern.compile("[\"'][wax]b?[\"']|save|\\.to_\\w++\\(|dump|write|mkdir|makedirs");
  private static final String OUTPUT_OPTION = "-o|--(?:out|log|save|result)[\\w-]*";

  private Inputs() {}

  static List<Path> of(Scene scene) {
    List<String> names = new ArrayList<>(literalsIn(scene.quoted()));
    scene.failedCommand().ifPresent(command -> names.addAll(namedBy(command)));
    // A loop names the files that its commands get.
    scene.script().named("for").forEach(loop -> names.addAll(loop.arguments()));
    source(scene)
        .lines()
        .filter(line -> !line.strip().startsWith("#") && !WRITES.matcher(line).find())
        .forEach(line -> names.addAll(literalsIn(line)));
    return names.stream()
        .distinct()
        .limit(MOST)
        // A part that the program fills in could be anything.
        .map(name -> name.replaceAll("\\{[^}/]*+}|%\\d*+[sd]|" + Variables.UNKNOWN, "*"))
        .filter(name -> name.matches(".*\\w.*"))
        .flatMap(name -> scene.file(name).stream())
        .flatMap(Inputs::matching)
        .filter(file -> !Disk.name(file).matches(".*\\.(?:py|sh|out|err|log)|[._].*|python.*"))
        .distinct()
        .limit(MOST)
        // Such files are meant to be empty.
        .filter(
            file ->
                !Disk.name(file).matches("(?i)(?:.*[._])?(?:done|ok|lock|flag|success|finished)"))
        .filter(file -> Files.isRegularFile(file) && !Files.isExecutable(file))
        .filter(file -> scene.isAsItWas(file) && scene.sharesWithFailedNodes(file))
        .toList();
  }

  static List<String> literalsIn(String code) {
    return LITERAL.matcher(code).results().map(found -> found.group(1)).toList();
  }

  /** The Python file in which the error arose; empty if there is none. */
  static String source(Scene scene) {
    return scene.pythonFile().map(file -> Disk.text(file, SOURCE_BYTES)).orElse("");
  }

  /** The words of a command that may be files for it to read. */
  static List<String> namedBy(Command command) {
    List<String> names = new ArrayList<>();
    String before = "";
    for (String word : command.arguments()) {
      if (!before.matches(OUTPUT_OPTION) && !word.matches("(?:" + OUTPUT_OPTION + ")=.*")) {
        names.add(word.replaceFirst("^--?[\\w-]++=", ""));
      }
      before = word;
    }
    command.redirections().stream()
        .filter(redirection -> redirection.operator().equals("<"))
        .forEach(redirection -> names.add(redirection.target()));
    return names;
  }

  private static Stream<Path> matching(Path path) {
    if (!Disk.name(path).matches("[^\\[\\]{}\\\\]*[*?][^\\[\\]{}\\\\]*")) {
      return Files.isDirectory(path) ? Disk.list(path).stream() : Stream.of(path);
    }
    PathMatcher glob =
        FileSystems.getDefault().getPathMatcher("glob:" + Disk.name(path).replaceAll("\\*+", "*"));
    return Disk.list(Disk.parent(path)).stream().filter(file -> glob.matches(file.getFileName()));
  }
}
