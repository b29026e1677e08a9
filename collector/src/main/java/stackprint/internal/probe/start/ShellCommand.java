package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits the text after {@code sh -c} into words, if it is one plain command. */
final class ShellCommand {
  private static final int LONGEST = 1 << 13;
  private static final Pattern VARIABLE = Pattern.compile("\\$(?:(\\w+)|\\{(\\w+)})");
  private static final Pattern PART =
      Pattern.compile(
          "([ \\t]+|\\\\\\n)|'([^']*)'|\"([^\"`\\\\]*)\"|([\\w./:,=+@%^-]+|\\$\\w+|\\$\\{\\w+})");

  private ShellCommand() {}

  /** Empty if it has an operator, a pattern, a substitution or a variable that is not set. */
  static Optional<List<String>> words(String command, Map<String, String> variables) {
    String text = command.strip();
    if (text.length() > LONGEST) {
      return Optional.empty();
    }
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    Matcher part = PART.matcher(text);
    for (int at = 0; at < text.length(); at = part.end()) {
      if (!part.region(at, text.length()).lookingAt()) {
        return Optional.empty();
      }
      if (part.group(1) != null) {
        end(word, words);
      } else if (part.group(2) != null) {
        word.append(part.group(2));
      } else {
        boolean quoted = part.group(3) != null;
        Optional<String> value = expanded(part.group(quoted ? 3 : 4), variables);
        if (value.isEmpty()) {
          return Optional.empty();
        }
        String[] fields = quoted ? new String[] {value.get()} : value.get().split("\\s+", -1);
        for (int i = 0; i < fields.length; i++) {
          if (i > 0) {
            end(word, words);
          }
          word.append(fields[i]);
        }
      }
    }
    end(word, words);
    return Optional.of(words);
  }

  private static void end(StringBuilder word, List<String> words) {
    if (!word.isEmpty()) {
      words.add(word.toString());
      word.setLength(0);
    }
  }

  private static Optional<String> expanded(String text, Map<String, String> variables) {
    if (VARIABLE.matcher(text).replaceAll("").contains("$")) {
      return Optional.empty();
    }
    StringBuilder result = new StringBuilder();
    Matcher name = VARIABLE.matcher(text);
    while (name.find()) {
      String value = variables.get(name.group(name.group(1) != null ? 1 : 2));
      if (value == null) {
        return Optional.empty();
      }
      name.appendReplacement(result, Matcher.quoteReplacement(value));
    }
    return Optional.of(name.appendTail(result).toString());
  }
}
