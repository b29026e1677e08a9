package stackprint.internal.clues;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.script.Command;

/** Finds a copy of a library or a package that hides the one which the job needs. */
final class OtherCopy {
  /** The names of a library's symbols are near the start of its file. */
  private static final int NAMES_BYTES = 4 << 20;

  private static final int MOST_COMPARED = 20;

  private OtherCopy() {}

  static Optional<Clue> in(Scene scene) {
    Command command = scene.failedCommand().orElse(null);
    if (command == null) {
      return Optional.empty();
    }
    return scene.is("other-version", "other-arguments", "built-for-another")
        ? inUserSite(scene, command)
        : scene
            .inMessage("undefined symbol: (\\w++)")
            .flatMap(symbol -> ofALibrary(scene, command.folders("LD_LIBRARY_PATH"), symbol));
  }

  private static Optional<Clue> ofALibrary(Scene scene, List<Path> folders, String symbol) {
    int compared = 0;
    for (int at = 1; at < folders.size(); at++) {
      for (Path later : Disk.list(folders.get(at))) {
        Optional<Path> first =
            folders.subList(0, at).stream()
                .filter(folder -> Disk.name(later).contains(".so"))
                .map(folder -> folder.resolve(Disk.name(later)))
                .filter(Files::exists)
                .findFirst();
        if (first.isPresent()
            && ++compared <= MOST_COMPARED
            && names(later, symbol)
            && !names(first.get(), symbol)) {
          return Clue.of(
              Kind.OTHER_COPY_FIRST,
              "%s comes first in LD_LIBRARY_PATH and lacks that symbol; %s has it"
                  .formatted(scene.shown(first.get()), scene.shown(later)));
        }
      }
    }
    return Optional.empty();
  }

  private static boolean names(Path library, String symbol) {
    return new String(Disk.start(library, NAMES_BYTES), ISO_8859_1).contains(symbol + "\0");
  }

  /** What pip install --user has put there comes before a conda environment's own packages. */
  private static Optional<Clue> inUserSite(Scene scene, Command python) {
    boolean ownFunction =
        scene
            .inMessage("(\\w++)\\(\\) (?:got|missing|takes)")
            .filter(name -> Inputs.source(scene).contains("def " + name + "("))
            .isPresent();
    // A failed import names the copy that was used.
    boolean otherCopy = scene.inMessage("' \\(/(?![^)]*/\\.local/)").isPresent();
    // A venv leaves the user's packages out.
    if (ownFunction || otherCopy || scene.script().mentions("PYTHONNOUSERSITE|/bin/activate")) {
      return Optional.empty();
    }
    List<String> words =
        Pattern.compile("[A-Za-z_]\\w{2,}+")
            .matcher(scene.quoted().replaceAll("File \".*", ""))
            .results()
            .map(MatchResult::group)
            .toList();
    return python.file(python.variables().expand("~/.local/lib")).stream()
        .flatMap(lib -> Disk.list(lib).stream())
        .flatMap(version -> Disk.list(version.resolve("site-packages")).stream())
        .filter(one -> words.contains(Disk.name(one).replaceFirst("\\.py$", "")))
        .filter(scene::isAsItWas)
        .findFirst()
        .flatMap(
            copy ->
                Clue.of(
                    Kind.IN_USER_SITE,
                    "you have a copy of your own in "
                        + copy
                        + ", which that version of Python takes before a conda environment's"));
  }
}
