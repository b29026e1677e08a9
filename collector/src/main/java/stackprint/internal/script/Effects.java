package stackprint.internal.script;

import java.util.regex.Pattern;

/** Tells the commands that only print, test or set variables from those that may do anything. */
public final class Effects {
  private static final String PRINTS =
      "echo|printf|date|hostname|pwd|printenv|which|ls|cat|id|whoami|uname|nproc|lscpu|free|df"
          + "|nvidia-smi";

  private static final String HARMLESS = "|" + PRINTS + "|export|unset|sleep|test|\\[\\[?|true|:";

  private static final String READER =
      " *+(?:"
          + PRINTS
          + "|dirname|basename|realpath|readlink|head|tail|cut|tr|wc|grep|expr|seq|scontrol show"
          + "|conda info|(?:[\\w./$-]*/)?conda \"?shell\\.\\w++\"? \"?hook\"?)(?: [^()`;&|>\\n]*+)?";

  private static final String READERS = READER + "(?:\\|" + READER + "){0,8}";

  /** Arithmetic, or a substitution that only reads, and has no other inside it. */
  private static final Pattern HARMLESS_SUBSTITUTION =
      Pattern.compile("\\$\\(\\([^()`]*+\\)\\)|\\$\\(" + READERS + "\\)|`" + READERS + "`");

  private static final Pattern SUBSTITUTION = Pattern.compile("[$<>]\\(|`");

  private Effects() {}

  /** Whether it is one of the system's tools that change no file, or only an assignment. */
  public static boolean isHarmlessTool(Command command) {
    return isOfSystem(command)
        && (command.name().matches(HARMLESS)
            || (command.is("env") && command.arguments().isEmpty()));
  }

  /**
   * Whether more may happen than its name says. It may be the user's own ./test, run a program in
   * $(...), or stand in a loop that waits for another process to make a file.
   */
  public static boolean mayHideWork(Command command) {
    String typed = String.join(" ", command.typed());
    String outer = HARMLESS_SUBSTITUTION.matcher(typed).replaceAll("");
    return !isOfSystem(command)
        || command.block().loops() > 0
        || SUBSTITUTION.matcher(HARMLESS_SUBSTITUTION.matcher(outer).replaceAll("")).find();
  }

  private static boolean isOfSystem(Command command) {
    return command.words().isEmpty() || command.words().get(0).matches("((/usr)?/bin/)?[^/]+");
  }
}
