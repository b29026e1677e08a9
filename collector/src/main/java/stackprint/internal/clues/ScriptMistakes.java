package stackprint.internal.clues;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.report.Cause;
import stackprint.internal.script.Bashrc;
import stackprint.internal.script.Command;
import stackprint.internal.script.Continuation;
import stackprint.internal.script.Script;
import stackprint.internal.script.Variables;

/** Mistakes in the use of the shell. Each is looked for only after an error that it would cause. */
record ScriptMistakes(Scene scene, Script script) {
  static Optional<Clue> in(Scene scene) {
    ScriptMistakes mistakes = new ScriptMistakes(scene, scene.script());
    return mistakes
        .continuation()
        .or(mistakes::spacedAssignment)
        .or(mistakes::unquoted)
        .or(mistakes::noWait)
        .or(mistakes::endlessWait)
        .or(mistakes::overwritten);
  }

  private Optional<Clue> continuation() {
    // The command lacks some of its options, and the shell then fails to run those as a command.
    if (!scene.is("usage", "no-value", "no-command", "no-path", "no-file", "no-script")
        && !scene.exitCode().equals("127:0")) {
      return Optional.empty();
    }
    return Continuation.brokenIn(script)
        .map(
            broken ->
                broken.place()
                    + (broken.afterSpace()
                        ? " has a space after its backslash"
                        : " starts with an option, but the line before does not end in a backslash"))
        .flatMap(sentence -> Clue.of(Kind.BROKEN_CONTINUATION, sentence));
  }

  private Optional<Clue> spacedAssignment() {
    return script.commands().stream()
        .filter(command -> command.words().size() > 1 && command.words().get(1).startsWith("="))
        .filter(command -> command.name().matches("[A-Za-z_]\\w*"))
        .filter(
            command ->
                scene.message().contains(command.name() + ": command not found")
                    || (EmptyVariables.mayExplain(scene)
                        && !command.is("echo", "printf")
                        && script.mentions("\\$\\{?" + command.name() + "\\b")))
        .findFirst()
        .flatMap(
            command ->
                Clue.of(
                    Kind.SPACED_ASSIGNMENT,
                    command.place() + " has a space between " + command.name() + " and its ="));
  }

  /** The error is about one of the pieces into which the shell has split a variable's value. */
  private Optional<Clue> unquoted() {
    if (!scene.is("no-file", "no-path", "no-script", "usage", "error-message")) {
      return Optional.empty();
    }
    List<String> named = List.of(scene.message().split("[\\s:'\"‘’]+"));
    for (Command command : script.commands()) {
      for (String typed :
          command.is("", "echo", "export", "for") ? List.<String>of() : command.typed()) {
        String value = typed.matches("[^\"'\\\\]*") ? command.variables().expand(typed) : "";
        if (value.matches("[^ -][^ ]*+(?: [^ -][^ ]*+)++")
            && command.file(value).filter(Files::exists).isPresent()
            && Stream.of(value.split(" ")).anyMatch(named::contains)) {
          return Clue.of(
              Kind.SPLIT_AT_SPACE,
              "%s has %s without quotes, and its value is \"%s\""
                  .formatted(command.place(), typed, value));
        }
      }
    }
    return Optional.empty();
  }

  /** A later command needed a file that a command in the background had yet to write. */
  private Optional<Clue> noWait() {
    Command background = null;
    for (Command command : script.commands()) {
      background = command.is("wait") ? null : command.background() ? command : background;
    }
    boolean followed = background != null && !scene.failedCommand().equals(Optional.of(background));
    String file = scene.inMessage(MissingPath.PATH_IN_ERROR).orElse("");
    if (background == null || !followed || !scene.is("no-file") || file.isEmpty()) {
      return Optional.empty();
    }
    // A command that complains of the file, or that shares it as an argument, reads it.
    List<String> inputs = Inputs.namedBy(background);
    boolean reads =
        scene.message().contains(background.name() + ": ")
            || (inputs.contains(file)
                && script.knownWords().filter(file::equals).count() > 1
                && scene.file(file).filter(Files::exists).isEmpty());
    Stream<String> named =
        Stream.concat(
            reads ? Stream.empty() : background.arguments().stream(),
            background.redirections().stream()
                .filter(Command.Redirection::writesAFile)
                .map(Command.Redirection::target));
    return named.anyMatch(word -> mayBe(word, file))
        ? Clue.of(
            Kind.NO_WAIT,
            background.place() + " names that file and ends in &, and no wait follows it")
        : Optional.empty();
  }

  /** With no argument, wait waits for every command in the background. */
  private Optional<Clue> endlessWait() {
    String loop =
        "\\bwhile (?:true|:|sleep \\w+)\\s*[;\\n](?s:(?!\\b(?:break|exit|return|done)\\b).){0,1000}+done[^\\n&]*+(?:&1[^\\n&]*+)?&(?!&)";
    if (scene.error().cause() != Cause.TIME_LIMIT || !script.mentions(loop)) {
      return Optional.empty();
    }
    return script.commands().stream()
        .dropWhile(command -> command.certain() || !command.is("true", ":", "sleep"))
        .takeWhile(command -> !command.is("kill", "pkill", "disown"))
        .filter(command -> command.words().equals(List.of("wait")))
        .findFirst()
        .flatMap(
            wait ->
                Clue.of(
                    Kind.ENDLESS_WAIT,
                    "the script starts an endless loop in the background, and "
                        + wait.place()
                        + " waits for it"));
  }

  /** The shell empties the file after a > before the command starts. */
  private Optional<Clue> overwritten() {
    for (Command command :
        scene.error().cause() == Cause.PROGRAM_ERROR ? script.commands() : List.<Command>of()) {
      for (Command.Redirection output : command.redirections()) {
        boolean read =
            !command.is("echo", "printf") && Inputs.namedBy(command).contains(output.target());
        Optional<Path> file =
            command
                .file(output.target())
                .filter(Files::isRegularFile)
                .filter(
                    one -> scene.isAsItWas(one) && !Disk.changed(one).isBefore(scene.started()));
        if (read
            && output.operator().equals(">")
            && file.isPresent()
            && file.get().toFile().length() == 0) {
          return Clue.of(
              Kind.OVERWRITTEN_INPUT,
              "%s both reads and writes %s, which is now empty"
                  .formatted(command.place(), scene.shown(file.get())));
        }
      }
    }
    return Optional.empty();
  }

  /** Whether the path starts and ends as the known parts of the word do. */
  private static boolean mayBe(String word, String path) {
    String[] known = word.split(Variables.UNKNOWN, -1);
    return word.replace(Variables.UNKNOWN, "").length() > 2
        && path.startsWith(known[0])
        && (known.length == 1 || path.endsWith(known[known.length - 1]));
  }

  static Optional<Clue> shortBashrc(Scene scene) {
    Script script = scene.script();
    boolean setsUpItsOwn =
        script.named("module", "ml", "spack").findAny().isPresent()
            || script.named("source", ".").count() > 1;
    if (!scene.is("no-module-command", "shell-not-prepared")
        && (setsUpItsOwn || !scene.is("no-command", "no-package", "no-library"))) {
      return Optional.empty();
    }
    return script
        .named("source", ".")
        .flatMap(
            source ->
                source.arguments().stream().limit(1).flatMap(word -> source.file(word).stream()))
        .filter(file -> file.endsWith(".bashrc") && scene.isAsItWas(file))
        .filter(file -> new Bashrc(Disk.text(file, Script.MAX_CHARS)).skipsItsSetup())
        .findFirst()
        .flatMap(
            file ->
                Clue.of(
                    Kind.SHORT_BASHRC,
                    "the script sources .bashrc, which returns early in a batch job, before it sets up any software"));
  }
}
