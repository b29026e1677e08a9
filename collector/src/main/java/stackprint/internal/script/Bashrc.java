package stackprint.internal.script;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Debian's and Ubuntu's .bashrc returns at its top unless the shell is interactive. */
public record Bashrc(String text) {
  private static final Pattern GUARD =
      Pattern.compile(
          "(?:case \"?\\$-|\\$-\"? != \\*i|-z \"?\\$\\{?PS1)(?s:.{0,100}?)\\breturn\\b");

  /** Whether it sets up software in the part that a batch job does not reach. */
  public boolean skipsItsSetup() {
    Matcher guard = GUARD.matcher(text);
    return guard.find()
        && text.substring(guard.end()).matches("(?s).*(?:PATH=|conda|mamba|module |activate).*");
  }

  /** Whether it returns before its first command. */
  public boolean doesNothing() {
    Matcher guard = GUARD.matcher(text);
    return guard.find()
        && !guard.group().matches("(?s).*(\\s\\.\\s|source|export|eval).*")
        && text.substring(0, guard.start())
            .lines()
            .allMatch(line -> line.matches("\\s*+(?:#.*|(?:if )?\\[* *\"?)"));
  }
}
