package stackprint.internal.script;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables that a script has at one moment, as far as they can be known by reading it. */
public record Variables(Map<String, Variable> byName) {
  /** Stands for a part of a word that only running the script would give. */
  public static final String UNKNOWN = "\0";

  private static final int LONGEST = 8192;
  private static final Pattern REFERENCE =
      Pattern.compile("\\$(?:([A-Za-z_]\\w*+|[\\d@*?$!#])|\\{([A-Za-z_]\\w*+)(\\}|\\[)?)");

  /**
   * A variable.
   *
   * @param place where it was set, in words; empty for one that Slurm or the login sets
   */
  public record Variable(String value, boolean exported, String place) {}

  public Optional<Variable> get(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  public String value(String name) {
    return get(name).map(Variable::value).orElse(UNKNOWN);
  }

  /** The known folders of a variable such as PATH. */
  public List<String> folders(String name) {
    return Stream.of(value(name).split(":"))
        .filter(folder -> !folder.isEmpty() && isKnown(folder))
        .toList();
  }

  public static boolean isKnown(String word) {
    return !word.contains(UNKNOWN);
  }

  /** Null removes the variable. */
  Variables with(String name, @Nullable Variable variable) {
    Map<String, Variable> changed = new HashMap<>(byName);
    changed.compute(name, (key, old) -> variable);
    return new Variables(changed);
  }

  /** The word as the shell would pass it on, except that it is neither split nor globbed. */
  public String expand(String word) {
    boolean home = word.equals("~") || word.startsWith("~/");
    if (!home && word.matches("(?s)~[\\w+-].*")) {
      return UNKNOWN;
    }
    String expanded = home ? value("HOME") + expand(word.substring(1), false) : expand(word, false);
    return expanded.length() > LONGEST ? UNKNOWN : expanded;
  }

  private String expand(String text, boolean quoted) {
    StringBuilder result = new StringBuilder();
    Matcher reference = REFERENCE.matcher(text);
    for (int at = 0; at < text.length() && result.length() <= LONGEST; ) {
      char first = text.charAt(at);
      int end = quoted && "'(".indexOf(first) >= 0 ? at + 1 : Tokens.endOfPiece(text, at);
      String inside = text.substring(at + 1, Math.max(at + 1, end - 1));
      if (reference.region(at, text.length()).lookingAt()) {
        boolean bare = reference.group(1) != null;
        end = bare ? reference.end() : end;
        result.append(
            bare || "}".equals(reference.group(3))
                ? value(reference.group(bare ? 1 : 2))
                : UNKNOWN);
      } else if (end == at + 1) {
        result.append(first);
      } else if (first == '\\') {
        result.append(text.substring(at + 1, end).replace("\n", ""));
      } else {
        result.append(first == '\'' ? inside : first == '"' ? expand(inside, true) : UNKNOWN);
      }
      at = end;
    }
    return result.toString();
  }

  /** In an assignment, the shell also expands a ~ after each colon that is not in quotes. */
  String expandAssigned(String value) {
    StringBuilder result = new StringBuilder();
    int start = 0;
    boolean hasTilde = value.contains("~");
    for (int at = 0;
        at < value.length() && result.length() <= LONGEST;
        at = Tokens.endOfPiece(value, at)) {
      if (hasTilde && value.charAt(at) == ':') {
        result.append(expand(value.substring(start, at))).append(':');
        start = at + 1;
      }
    }
    result.append(expand(value.substring(start)));
    return result.length() > LONGEST ? UNKNOWN : result.toString();
  }

  /** The variables whose values a word uses, with no default for when they are unset. */
  static List<String> usedIn(String word) {
    List<String> names = new ArrayList<>();
    // What is in single quotes or escaped is left for another shell to expand.
    Matcher reference = REFERENCE.matcher(word.replaceAll("'[^']*+'|\\\\.", ""));
    while (reference.find()) {
      if (reference.group(1) != null || reference.group(3) != null) {
        names.add(reference.group(reference.group(1) != null ? 1 : 2));
      }
    }
    return names;
  }
}
