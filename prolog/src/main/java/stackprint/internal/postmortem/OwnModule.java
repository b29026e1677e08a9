package stackprint.internal.postmortem;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import stackprint.internal.clues.Clue;
import stackprint.internal.launch.Background;
import stackprint.internal.model.evidence.FirstError;

/**
 * Notices that the module which lacks a name is a file beside the user's script. Python looks there
 * first, so such a file hides a library of the same name.
 */
final class OwnModule {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private OwnModule() {}

  /** The error with a line that names the file, or the same error if there is no such file. */
  static FirstError addedTo(FirstError error) {
    if (!error.kind().equals("other-version")) {
      return error;
    }
    String lines =
        error.excerpts().stream()
            .map(line -> String.valueOf(line.text()))
            .collect(Collectors.joining("\n"));
    Matcher module = Pattern.compile("(?:module|name '\\w++' from) '(\\w++)'").matcher(lines);
    Matcher folder = Pattern.compile("File \"(/[^\"]*)/[^\"/]++\"").matcher(lines);
    if (!module.find() || !folder.find()) {
      return error;
    }
    String file = folder.group(1) + "/" + module.group(1) + ".py";
    // A file in a package is imported under the package's name, and so hides nothing.
    return exists(file) && !exists(folder.group(1) + "/__init__.py")
        ? new Clue(Clue.Kind.OWN_MODULE, List.of("that module is your file " + file)).addedTo(error)
        : error;
  }

  private static boolean exists(String file) {
    try {
      Path path = Path.of(file);
      return Background.within(PATIENCE, () -> Files.isRegularFile(path));
    } catch (IOException | InvalidPathException e) {
      return false;
    }
  }
}
