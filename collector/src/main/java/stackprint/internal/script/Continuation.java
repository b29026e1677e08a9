package stackprint.internal.script;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A command of several lines that ends too early, so that the shell runs its next line as a
 * command.
 *
 * @param place where the mistake shows, in the words of {@link Command#place}
 * @param afterSpace true if a space follows a backslash, and false if a backslash is missing
 */
public record Continuation(String place, boolean afterSpace) {
  /** The first such mistake in a script. */
  public static Optional<Continuation> brokenIn(Script script) {
    List<String> lines = script.text().lines().toList();
    // In a here-document or a quotation, such a backslash is only text.
    boolean inACommand =
        script.commands().stream()
            .flatMap(command -> command.typed().stream())
            .anyMatch(word -> word.matches("(?s)\\\\[ \\t].*"));
    return IntStream.range(0, inACommand ? lines.size() : 0)
        .filter(at -> lines.get(at).matches("[^#'\"]*\\s\\\\[ \\t]++(?:#.*)?"))
        .mapToObj(at -> new Continuation("line " + (at + 1) + " of " + Script.NAME, true))
        .findFirst()
        .or(() -> cutOffOption(script).map(command -> new Continuation(command.place(), false)));
  }

  /**
   * The same, but only if the lost line is sure to be run, and cannot be a command. A stray
   * backslash on a command's last line does no harm.
   */
  public static Optional<Continuation> surelyBrokenIn(Script script) {
    // Inside these, a line may start with a dash, and the reader of scripts loses its place.
    if (script.mentions("\\[\\[(?!.*]])|\\$\\(\\s*case\\b|\\$'.*\\\\'")) {
      return Optional.empty();
    }
    List<Command> own =
        script.commands().stream().filter(one -> one.place().endsWith(Script.NAME)).toList();
    for (int at = 1; at < own.size(); at++) {
      Command before = own.get(at - 1);
      Command lost = own.get(at);
      if (before.is("exit", "exec", "return")
          && before.arguments().stream().noneMatch(code -> code.matches("[1-9]\\d*"))) {
        break;
      }
      if (lost.certain()
          && lost.typed().get(0).matches("(?s)--?[a-zA-Z].*|\\+?\\w+\\.[\\w.]+=.*")) {
        boolean afterSpace =
            before.typed().stream().anyMatch(word -> word.matches("(?s)\\\\[ \\t].*|.*\\\\[ \\t]"));
        return Optional.of(new Continuation(lost.place(), afterSpace));
      }
    }
    return Optional.empty();
  }

  private static Optional<Command> cutOffOption(Script script) {
    return script.commands().stream()
        .filter(command -> command.certain() && command.typed().get(0).matches("--?[a-zA-Z].*"))
        .findFirst();
  }
}
