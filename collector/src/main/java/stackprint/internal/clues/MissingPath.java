package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import stackprint.internal.api.JobText;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.input.Spelling;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** Finds which part of a missing path is missing, and what is there instead. */
record MissingPath(Scene scene, Path file) {
  /** As Python, Fortran, R and coreutils quote a path, or as perror and the shell print one. */
  static final String PATH_IN_ERROR =
      "(?:directory|denied): '([^']++)'|Parent directory (\\S++) does not"
          + "|['\"‘`]([^'\"’\\n]++)['\"’][^'\"\\n]{0,40}?(?:No such file|Permission denied)"
          + "|name = '([^']++)'|([^\\s:'\"]++): (?:No such file|Permission denied)";

  private static final int MOST_SIMILAR = 3;

  static Optional<Clue> in(Scene scene) throws IOException {
    Path file =
        scene.is("no-file", "no-path", "no-script", "no-folder", "no-command")
            ? scene
                .inMessage(PATH_IN_ERROR)
                // A bare name that is run is looked for in PATH.
                .filter(path -> path.contains("/") || !scene.is("no-command"))
                .flatMap(scene::fileInError)
                .orElse(null)
            : null;
    if (file == null) {
      return Optional.empty();
    }
    return Files.exists(file) ? present(scene, file) : new MissingPath(scene, file).absent();
  }

  /** For a file that the job did not find, although it is here. */
  static Optional<Clue> present(Scene scene, Path file) {
    if (!scene.isAsItWas(file) || scene.failedNodes().isEmpty()) {
      return Optional.empty();
    }
    boolean madeByJob = !Disk.changed(file).isBefore(scene.started());
    if (scene.sharesWithFailedNodes(file)) {
      return madeByJob && scene.is("no-file")
          ? Clue.of(
              Kind.MADE_TOO_LATE, scene.shown(file) + " exists now: it was made during the job")
          : Optional.empty();
    }
    boolean oddNodes =
        !madeByJob
            && scene.nodes().contains(scene.here())
            && scene.failedNodes().size() * 2 < scene.nodes().size();
    return Clue.of(
        oddNodes ? Kind.MISSING_ON_NODE : Kind.LOCAL_FILE,
        "%s has %s on its own disk, but the error came from %s"
            .formatted(scene.here(), file.normalize(), JobText.brief(scene.failedNodes())));
  }

  Optional<Clue> absent() throws IOException {
    Path part = Disk.existingPart(file);
    if (!scene.sharesWithFailedNodes(part) || Files.exists(file)) {
      return Optional.empty();
    } else if (Files.isSymbolicLink(part) && !Files.exists(part)) {
      return Clue.of(
          Kind.BROKEN_LINK,
          "%s is a link to %s, which does not exist"
              .formatted(scene.shown(part), Files.readSymbolicLink(part)));
    } else if (!Files.isDirectory(part) || !Files.isExecutable(part)) {
      return Optional.empty();
    }
    Path gap = part.resolve(file.getName(part.getNameCount()));
    if (mayBeTidiedAway(gap)) {
      return Optional.empty();
    }
    String name = Disk.name(gap);
    String lacks = (gap.equals(file) ? "there is no " : "there is no folder ") + scene.shown(gap);
    List<Path> siblings = Disk.list(part);
    for (Path sibling : siblings) {
      if (gap.equals(file)
          && Disk.name(sibling).startsWith(name + " ")
          && !isWrittenWhole(name, Disk.name(sibling))) {
        return Clue.of(
            Kind.SPLIT_AT_SPACE, lacks + ", but there is \"" + scene.shown(sibling) + "\"");
      }
    }
    List<String> similar =
        siblings.stream()
            .filter(sibling -> isSimilar(name, Disk.name(sibling)))
            .filter(sibling -> gap.equals(file) || Files.isDirectory(sibling))
            .map(Disk::name)
            .sorted(Comparator.comparing(other -> Spelling.slips(name, other)))
            .limit(MOST_SIMILAR)
            .toList();
    boolean related = similar.stream().anyMatch(other -> isRelated(name, other));
    Optional<Path> elsewhere = elsewhere();
    if (elsewhere.isPresent()) {
      return Clue.of(
          Kind.IN_ANOTHER_FOLDER,
          "it looked for %s, but the file is %s".formatted(file.normalize(), elsewhere.get()));
    } else if (!similar.isEmpty()) {
      return Clue.of(
          related ? null : Kind.SIMILAR_NAME, lacks + "; its folder has " + Words.and(similar));
    }
    return gap.equals(file)
        ? Clue.of(null, scene.shown(part) + " has no " + name + ", and no similar name")
        : Clue.of(Kind.NO_FOLDER_FOR_FILE, lacks);
  }

  /** Scripts often remove or move their work folder at the end, even after an error. */
  private boolean mayBeTidiedAway(Path gap) {
    for (Command command : scene.script().named("rm", "rmdir", "mv", "trap").toList()) {
      for (String word : command.arguments()) {
        boolean removes =
            command.is("trap")
                ? !gap.equals(file) && word.matches("(?s).*\\b(?:rm|rmdir|mv) .*")
                : Variables.isKnown(word)
                    ? command.file(word).map(Path::normalize).equals(Optional.of(gap.normalize()))
                    : !gap.equals(file);
        if (removes) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether the script or the program spells out the short name, and not the longer one. */
  private boolean isWrittenWhole(String name, String longer) {
    String code = scene.script().text() + Inputs.source(scene);
    return !code.contains(longer)
        && Pattern.compile("[\\s/'\"]" + Pattern.quote(name) + "[\\s'\"]").matcher(code).find();
  }

  /** Another of a series, or a companion such as an index, is no misspelling of the name. */
  private static boolean isRelated(String name, String other) {
    String padding = "(?<!\\d)0+(?=\\d)";
    if (name.replaceAll(padding, "").equalsIgnoreCase(other.replaceAll(padding, ""))) {
      return false;
    }
    String counter = "\\d+|(?<![A-Z])[A-Z](?![a-zA-Z])";
    String ending = "\\.\\w+$";
    return name.replaceAll(counter, "0").equals(other.replaceAll(counter, "0"))
        || name.startsWith(other + ".")
        || other.startsWith(name + " ")
        || (!other.startsWith(name)
            && name.replaceFirst(ending, "").equals(other.replaceFirst(ending, "")));
  }

  private static boolean isSimilar(String typed, String other) {
    String one = typed.toLowerCase(Locale.ROOT);
    String two = other.toLowerCase(Locale.ROOT);
    String shorter = one.length() < two.length() ? one : two;
    String longer = one.length() < two.length() ? two : one;
    boolean extended =
        shorter.length() > 2
            && longer.startsWith(shorter)
            && !longer
                .substring(shorter.length())
                .matches("[a-z].*|\\.(?:sh|py|c|cc|cpp|cu|f|f90|o|log|out|err|tmp|lock)");
    return one.equals(two)
        || extended
        || (longer.length() - shorter.length() <= 2
            && Spelling.slips(one, two) <= Math.min(2, shorter.length() / 4));
  }

  /** The only file near the job with the same relative path, as seen from another folder. */
  private Optional<Path> elsewhere() {
    Path base = scene.failedCommand().flatMap(command -> command.file(".")).orElse(scene.workDir());
    if (!file.startsWith(base.normalize()) && !file.startsWith(base)) {
      return Optional.empty();
    }
    Path relative = base.normalize().relativize(file.normalize());
    List<Path> folders = new ArrayList<>(Disk.foldersBelow(scene.workDir()));
    // The folder of another run has its own files of the same names.
    Path here = base.normalize();
    folders.removeIf(
        folder ->
            !here.startsWith(folder)
                && folder
                    .toString()
                    .replaceAll("\\d+", "0")
                    .equals(here.toString().replaceAll("\\d+", "0")));
    folders.add(Disk.parent(scene.workDir()));
    scene.pythonFile().map(Disk::parent).ifPresent(folders::add);
    List<Path> found =
        folders.stream()
            .map(folder -> folder.resolve(relative).normalize())
            .distinct()
            .filter(Files::isRegularFile)
            .filter(scene::isAsItWas)
            .toList();
    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
  }
}
