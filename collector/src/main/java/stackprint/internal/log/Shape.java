package stackprint.internal.log;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One kind of message.
 *
 * @param clue words that every match has. Looking for them is far quicker than the pattern.
 */
record Shape(String clue, Pattern pattern) {
  static Shape of(String clue, String regex) {
    return new Shape(clue, Pattern.compile(regex));
  }

  Optional<Matcher> in(String text) {
    return text.contains(clue)
        ? Optional.of(pattern.matcher(text)).filter(Matcher::find)
        : Optional.empty();
  }
}
