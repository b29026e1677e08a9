package stackprint.internal.clues;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;
import stackprint.internal.script.Variables;

/**
 * A failed job, as a process of its user sees it afterwards.
 *
 * @param here the machine whose files that process sees
 * @param exitCode the batch script's, as Slurm writes it, such as 1:0
 */
public record Scene(
    FirstError error,
    Script script,
    Path workDir,
    Hostlist nodes,
    String here,
    Instant started,
    Instant ended,
    String exitCode) {

  private static final int MOST_SUSPECTS = 100;
  private static final String CONTAINER =
      "apptainer|singularity|docker|podman(?:-hpc)?|enroot|shifter|ch-run|sarus|--container(?:-image)?(?:=.*)?";
  private static final Pattern CHANGES_FOLDER =
      Pattern.compile("(?m)\\bchdir\\b|\\bsetwd\\(|\\bcwd ?=|(?:^|[\\s;(\"'])(?:cd|pushd)[ (]");

  boolean is(String... kinds) {
    return List.of(kinds).contains(error.kind());
  }

  /** The error's own lines. */
  String message() {
    return String.join("\n", Excerpt.messages(error.excerpts()));
  }

  /** The same, with a traceback's frame and its line of code. */
  String quoted() {
    return error.excerpts().stream()
        .map(line -> String.valueOf(line.text()))
        .collect(Collectors.joining("\n"));
  }

  /** The first group that takes part in the first match, in the error's own lines. */
  Optional<String> inMessage(String regex) {
    return Pattern.compile(regex, Pattern.MULTILINE)
        .matcher(message())
        .results()
        .findFirst()
        .map(Scene::firstGroup);
  }

  private static String firstGroup(MatchResult match) {
    for (int i = 1; i <= match.groupCount(); i++) {
      if (match.group(i) != null) {
        return match.group(i);
      }
    }
    return match.group();
  }

  /** The user's Python file in which the error arose. */
  Optional<Path> pythonFile() {
    return Pattern.compile("File \"(/[^\"\\x00]++)\"")
        .matcher(quoted())
        .results()
        .findFirst()
        .map(frame -> Path.of(frame.group(1)));
  }

  /** The first command with an argument that is this path, or ends in it. */
  Optional<Command> commandNaming(String path) {
    return commandsNaming(path).findFirst();
  }

  private Stream<Command> commandsNaming(String path) {
    return script.commands().stream()
        .filter(
            command ->
                command.words().stream()
                    .anyMatch(word -> word.equals(path) || word.endsWith("/" + path)))
        .filter(command -> !command.is("echo", "mkdir", "which", "ls"));
  }

  /** The script's commands, except those that only prepare the shell or report on it. */
  Stream<Command> programs() {
    return script.commands().stream()
        .filter(
            command ->
                !command.is(
                    "",
                    "echo",
                    "printf",
                    "date",
                    "hostname",
                    "pwd",
                    "exit",
                    "set",
                    "export",
                    "unset",
                    "ulimit",
                    "cd",
                    "pushd",
                    "popd",
                    "mkdir",
                    "module",
                    "ml",
                    "source",
                    ".",
                    "conda",
                    "deactivate",
                    "wait",
                    "for",
                    "[",
                    "[[",
                    "test",
                    "trap"));
  }

  /** A container has its own files, search paths and packages, which cannot be seen from here. */
  boolean mayBeInContainer() {
    // The batch script's own shell is outside it.
    return !message().contains("slurm_script: ")
        && script.commands().stream()
            .filter(command -> !command.is("module", "ml", "echo"))
            .flatMap(command -> command.words().stream())
            .anyMatch(word -> word.matches("(?:[^=]*/)?(?:" + CONTAINER + ")"));
  }

  /** The file that the error names, unless it is in doubt from which folder it was looked for. */
  Optional<Path> fileInError(String path) {
    if (path.startsWith("/")) {
      return file(path);
    }
    List<Command> suspects = commandsNaming(path).toList();
    if (suspects.isEmpty()) {
      suspects =
          pythonFile().map(file -> commandsNaming(Disk.name(file)).toList()).orElse(List.of());
    }
    if (suspects.isEmpty()) {
      suspects = programs().toList();
    }
    if (suspects.size() > MOST_SUSPECTS) {
      return Optional.empty();
    }
    boolean moves =
        !message().contains("slurm_script: ")
            && (CHANGES_FOLDER.matcher(Inputs.source(this)).find()
                || suspects.stream().anyMatch(Scene::mayChangeFolder));
    List<Optional<Path>> files = suspects.stream().map(one -> one.file(path)).distinct().toList();
    return moves || files.size() > 1
        ? Optional.empty()
        : files.isEmpty() ? file(path) : files.get(0);
  }

  private static boolean mayChangeFolder(Command command) {
    return command.words().stream()
        .anyMatch(
            word ->
                word.matches("(?s)--(?:chdir|directory|wdir)\\b.*|-wdir|-[CD]")
                    || CHANGES_FOLDER.matcher(word).find()
                    || (word.matches(".*\\.(?:sh|bash|py|R|pl|jl)")
                        && command
                            .file(word)
                            .filter(
                                file ->
                                    CHANGES_FOLDER
                                        .matcher(Disk.text(file, Script.MAX_CHARS))
                                        .find())
                            .isPresent()));
  }

  /** The command that started the Python file, or else the last that does any work. */
  Optional<Command> failedCommand() {
    return pythonFile()
        .flatMap(file -> commandNaming(String.valueOf(file.getFileName())))
        .or(
            () ->
                script.commands().stream()
                    .filter(command -> !command.is("", "echo", "date", "exit", "deactivate"))
                    .reduce((earlier, later) -> later));
  }

  /** The file that a path in the error means. A relative one needs the batch script's folder. */
  public Optional<Path> file(String path) {
    if (path.startsWith("/") && Variables.isKnown(path)) {
      try {
        return Optional.of(Path.of(path));
      } catch (InvalidPathException notInThisLocale) {
        return Optional.empty();
      }
    }
    return commandNaming(path).or(this::failedCommand).flatMap(command -> command.file(path));
  }

  /** The batch script's own errors name no node. */
  Hostlist failedNodes() {
    Hostlist named = error.nodes().intersect(nodes);
    if (!named.isEmpty()) {
      return named;
    }
    return error.everywhere() || nodes.isEmpty() ? nodes : Hostlist.of(nodes.names().get(0));
  }

  /** Whether the processes that failed saw the same file at this path as this one does. */
  boolean sharesWithFailedNodes(Path file) {
    return failedNodes().contains(here) || file.startsWith(workDir) || Disk.isOnNetwork(file);
  }

  /** False for a file that has been mended or made since. */
  boolean isAsItWas(Path file) {
    return !Disk.changed(file).isAfter(ended);
  }

  /** The path as its user would write it. */
  String shown(Path file) {
    Path plain = file.normalize();
    return plain.startsWith(workDir) && !plain.equals(workDir)
        ? workDir.relativize(plain).toString()
        : plain.toString();
  }
}
