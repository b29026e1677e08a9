package stackprint.internal.clues;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** Finds the command at which a script may have ended with an exit code and no message. */
final class SilentEnd {
  /** A grep for plain text in one file. */
  private static final Pattern PLAIN_GREP =
      Pattern.compile("\\bgrep (?:-[cqnFEho]++ )*+[\"']?(\\w[\\w ]*?)[\"']? ([^\\s)`|]++)");

  private static final int SEARCHED_BYTES = 1 << 20;

  private SilentEnd() {}

  static Optional<Clue> in(Scene scene) {
    Script script = scene.script();
    if (!scene.is("no-error") || !scene.exitCode().matches("[1-9]\\d*:0")) {
      return Optional.empty();
    }
    boolean strict = script.mentions("(?m)^(?:\\s*set|#!\\S+) +(?:-\\w*e|-o errexit)");
    List<Command> all = script.commands();
    String code = scene.exitCode().substring(0, scene.exitCode().indexOf(':'));
    // The script may have ended itself before its last command, or have turned set -e off.
    boolean exits =
        script
            .named("exit")
            .anyMatch(
                exit ->
                    exit.arguments().stream()
                        .allMatch(word -> word.equals(code) || !word.matches("\\d+")));
    if (strict ? script.mentions("\\bset +\\+\\w*e") : exits) {
      return Optional.empty();
    }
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
      if (greps
          && scene.exitCode().equals("1:0")
          && !typed.contains("||")
          && mayFindNothing(script, all, command)) {
        return Clue.of(
            Kind.GREP_FOUND_NOTHING,
            why + "the grep on " + command.place() + " fails the job if it finds nothing");
      }
    }
    return fatal.stream()
        // Scripts silence these because they chatter, and not because they fail.
        .filter(command -> !command.is("module", "ml", "conda", "deactivate"))
        .filter(
            command ->
                !command.is("rm", "mkdir")
                    || command.arguments().stream()
                        .noneMatch(word -> word.matches("-\\w*[fp]\\w*")))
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

  private static boolean mayFindNothing(Script script, List<Command> all, Command grep) {
    String typed = String.join(" ", grep.typed());
    int at = all.indexOf(grep);
    boolean describesTheNode =
        at > 0
            && all.get(at - 1).place().equals(grep.place())
            && all.get(at - 1).is("env", "printenv", "lscpu", "free", "ulimit");
    // Without pipefail, only the last command of a pipeline counts.
    if (describesTheNode
        || (typed.matches("(?s).*grep [^|]*+\\| (?!grep)[^|]*+") && !script.mentions("pipefail"))) {
      return false;
    }
    Matcher plain = PLAIN_GREP.matcher(typed);
    return !plain.find()
        || grep.file(grep.variables().expand(plain.group(2)))
            .filter(file -> Disk.text(file, SEARCHED_BYTES).contains(plain.group(1)))
            .isEmpty();
  }

  private static boolean hidesErrors(Command.Redirection redirection) {
    return redirection.target().equals("/dev/null") && redirection.operator().matches("[2&]>.?");
  }
}
