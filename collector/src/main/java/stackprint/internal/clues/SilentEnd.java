package stackprint.internal.clues;

import java.util.List;
import java.util.Optional;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** Finds the command at which a script may have ended with an exit code and no message. */
final class SilentEnd {
  private SilentEnd() {}

  static Optional<Clue> in(Scene scene) {
    Script script = scene.script();
    if (!scene.is("no-error") || !scene.exitCode().matches("[1-9]\\d*:0")) {
      return Optional.empty();
    }
    boolean strict = script.mentions("(?m)^(?:\\s*set|#!\\S+) +(?:-\\w*e|-o errexit)");
    List<Command> all = script.commands();
    List<Command> fatal =
        (strict ? all : all.subList(Math.max(0, all.size() - 1), all.size()))
            .stream().filter(command -> !command.tested()).toList();
    String why = strict ? "under set -e, " : "as the last command, ";
    // The accounting drops the top bit of 141, which is a shell's code for SIGPIPE.
    boolean pipeClosed = scene.exitCode().matches("(?:141|13):0") && script.mentions("pipefail");
    for (Command command : fatal) {
      String typed = String.join(" ", command.typed());
      if (pipeClosed && (command.is("head") || typed.matches("(?s).*\\| *head\\b.*"))) {
        return Clue.of(
            Kind.CLOSED_BY_HEAD, command.place() + " pipes into head, under set -o pipefail");
      }
      boolean greps =
          command.is("grep", "zgrep", "egrep")
              || (command.words().isEmpty() && typed.matches("(?s).*[(|`] *[ze]?grep .*"));
      if (greps && scene.exitCode().equals("1:0") && !typed.contains("||")) {
        return Clue.of(
            Kind.GREP_FOUND_NOTHING,
            why + "the grep on " + command.place() + " fails the job if it finds nothing");
      }
    }
    return fatal.stream()
        .filter(command -> command.redirections().stream().anyMatch(SilentEnd::hidesErrors))
        .findFirst()
        .flatMap(
            command ->
                Clue.of(
                    Kind.SILENT_COMMAND,
                    why
                        + command.place()
                        + " can fail the job, and sends its errors to /dev/null"));
  }

  private static boolean hidesErrors(Command.Redirection redirection) {
    return redirection.target().equals("/dev/null") && redirection.operator().matches("[2&]>.?");
  }
}
