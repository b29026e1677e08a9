package stackprint.internal.probe.modules;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a module's file in Tcl, if it has no more logic than EasyBuild and Spack write. */
final class TclModule {
  private static final Pattern BETWEEN_COMMANDS = Pattern.compile("[\\s;]++|#[^\\n\\\\]*+");
  private static final Pattern BETWEEN_WORDS = Pattern.compile("(?:[ \\t]|\\\\\\n)++");
  private static final Pattern WORD = Pattern.compile("\"[^\"]*+\"|[^\\s;\"]++");
  private static final Pattern VARIABLE =
      Pattern.compile("\\$(?:(\\w++)(?![(:]:|\\()|\\{(\\w++)})");

  /** EasyBuild's test of whether a module is loaded, and Spack's of whether this is Lmod. */
  private static final String BEFORE_A_LOAD =
      "\\{ *! *\\[ *(is-loaded [\\w./+-]+|info exists ::env\\(LMOD_VERSION_MAJOR\\)) *] *}";

  private static final int LONGEST_VALUE = 1 << 13;

  private final Map<String, String> variables = new HashMap<>();
  private final List<ModuleStep> steps = new ArrayList<>();

  private TclModule() {}

  /** Empty if any part of it is not understood. */
  static Optional<List<ModuleStep>> read(String text) {
    TclModule file = new TclModule();
    return text.startsWith("#%Module") && file.run(text)
        ? Optional.of(file.steps)
        : Optional.empty();
  }

  private boolean run(String text) {
    List<String> words = new ArrayList<>();
    for (int at = 0; at < text.length(); ) {
      Matcher gap = (words.isEmpty() ? BETWEEN_COMMANDS : BETWEEN_WORDS).matcher(text);
      if (gap.region(at, text.length()).lookingAt()) {
        at = gap.end();
      } else if (text.charAt(at) == '\n' || text.charAt(at) == ';') {
        if (!command(words)) {
          return false;
        }
        words.clear();
      } else {
        int end = endOfWord(text, at);
        if (end < 0) {
          return false;
        }
        words.add(text.substring(at, end));
        at = end;
      }
    }
    return words.isEmpty() || command(words);
  }

  /** -1 if a brace or a quote is not closed. */
  private static int endOfWord(String text, int start) {
    if (text.charAt(start) != '{') {
      Matcher word = WORD.matcher(text).region(start, text.length());
      return word.lookingAt() ? word.end() : -1;
    }
    int depth = 0;
    for (int at = start; at < text.length(); at += text.charAt(at) == '\\' ? 2 : 1) {
      depth += text.charAt(at) == '{' ? 1 : text.charAt(at) == '}' ? -1 : 0;
      if (depth == 0) {
        return at + 1;
      }
    }
    return -1;
  }

  private boolean command(List<String> typed) {
    String name = typed.get(0);
    if (name.equals("module-whatis") || (name.equals("proc") && typed.contains("ModulesHelp"))) {
      return true;
    }
    if (name.equals("if")) {
      return typed.size() > 2 && typed.get(1).matches(BEFORE_A_LOAD) && onlyLoads(typed);
    }
    List<String> words = new ArrayList<>();
    for (String word : typed.subList(1, typed.size())) {
      if (valueOf(word).map(words::add).isEmpty()) {
        return false;
      }
    }
    if (name.equals("set") && words.size() == 2) {
      variables.put(words.get(0), words.get(1));
      return words.get(0).matches("\\w+");
    }
    if (words.indexOf("--delim") == 0 && words.indexOf(":") == 1) {
      words.subList(0, 2).clear();
    }
    String function = name.equals("module") && !words.isEmpty() ? words.remove(0) : name;
    return ModuleStep.of(function, words).map(steps::addAll).isPresent();
  }

  /** Spack's two branches load the same modules. */
  private boolean onlyLoads(List<String> ifCommand) {
    String body = ifCommand.get(2);
    String other = String.join(" ", ifCommand.subList(3, ifCommand.size()));
    return body.matches("\\{(?:\\s*+module load [\\w./+-]++)*+\\s*+}")
        && other.matches("|else \\{(?:\\s*+depends-on [\\w./+-]++)*+\\s*+}")
        && run(body.substring(1, body.length() - 1).replace("module load", "depends-on"));
  }

  private Optional<String> valueOf(String word) {
    if (word.startsWith("{")) {
      return Optional.of(word.substring(1, word.length() - 1));
    }
    String bare = word.startsWith("\"") ? word.substring(1, word.length() - 1) : word;
    StringBuilder value = new StringBuilder();
    Matcher variable = VARIABLE.matcher(bare);
    while (variable.find()) {
      String known = variables.get(variable.group(variable.group(1) == null ? 2 : 1));
      if (known == null || value.length() > LONGEST_VALUE) {
        return Optional.empty();
      }
      variable.appendReplacement(value, Matcher.quoteReplacement(known));
    }
    return Optional.of(variable.appendTail(value).toString())
        .filter(text -> !text.matches("(?s).*[$\\[\\\\].*"));
  }
}
