package stackprint.internal.postmortem;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.clues.Clue;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.probe.elf.ElfFile;
import stackprint.internal.probe.files.Deadline;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Folder;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.files.Unreadable;

/**
 * Names the libraries that should have had an undefined symbol. The loader's message names only the
 * file that needs the symbol, so they are read from that file.
 */
final class LinkedLibraries {
  private static final long SECONDS = 2;

  private LinkedLibraries() {}

  /** The error with a line that names them, or the same error if the file cannot be read. */
  static FirstError addedTo(FirstError error, UnaryOperator<String> absolute) {
    if (!error.kind().equals("no-symbol")) {
      return error;
    }
    Matcher found =
        Pattern.compile("(?:^| )([^\\s:\\x00]++): undefined symbol: ")
            .matcher(String.join(" ", Excerpt.messages(error.excerpts())));
    String path = found.find() ? absolute.apply(found.group(1)) : "";
    List<String> libraries = path.startsWith("/") ? neededBy(path) : List.of();
    if (libraries.isEmpty()) {
      return error;
    }
    String file = path.substring(path.lastIndexOf('/') + 1);
    String sentence =
        file
            + " expects that symbol from "
            + (libraries.size() == 1 ? "" : "one of ")
            + String.join(", ", libraries);
    return new Clue(null, List.of(sentence)).addedTo(error);
  }

  /** Without the C and C++ runtimes, whose symbols have versions and give a different error. */
  private static List<String> neededBy(String file) {
    return Deadline.within(
        SECONDS,
        deadline -> {
          try (Root root = new Root(new Folder("/"), deadline)) {
            Optional<Entry> entry = root.find(file);
            return entry.isEmpty()
                ? List.of()
                : ElfFile.read(root.open(entry.get())).needed().stream()
                    .filter(
                        name ->
                            !name.matches(
                                "(?:lib(?:c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so|ld-linux).*"))
                    .toList();
          } catch (Unreadable e) {
            return List.of();
          }
        });
  }
}
