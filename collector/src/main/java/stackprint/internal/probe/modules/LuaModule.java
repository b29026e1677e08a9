package stackprint.internal.probe.modules;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a module's file in Lua, if it has no more logic than EasyBuild and Spack write. */
final class LuaModule {
  private static final String LONG = "\\[(?<level>=*)\\[.*?\\]\\k<level>\\]";
  private static final Pattern SPACE = Pattern.compile("(?s)[\\s;]++|--(?:" + LONG + "|[^\\n]*+)");
  private static final Pattern TEXT =
      Pattern.compile("(?s)\"[^\"\\\\\\n]*+\"|'[^'\\\\\\n]*+'|" + LONG);
  private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*+");

  /** How EasyBuild writes a dependency. */
  private static final Pattern LOAD_ONCE =
      Pattern.compile(
          "if not[ (]++isloaded\\(\"([^\"]++)\"[ )]++then\\s++load\\(\"\\1\"\\)\\s++end\\b");

  private static final int MOST_DEPTH = 8;
  private static final int LONGEST_VALUE = 1 << 13;

  private final String text;
  private final Map<String, String> locals = new HashMap<>();
  private final List<ModuleStep> steps = new ArrayList<>();
  private int at;

  private LuaModule(String text) {
    this.text = text;
  }

  /** Empty if any part of it is not understood. */
  static Optional<List<ModuleStep>> read(String text) {
    LuaModule file = new LuaModule(text);
    while (file.skipSpace()) {
      if (!file.statement()) {
        return Optional.empty();
      }
    }
    return Optional.of(file.steps);
  }

  private boolean statement() {
    Matcher once = take(LOAD_ONCE);
    if (once != null) {
      return steps.add(new ModuleStep(ModuleStep.Kind.DEPEND, once.group(1), ""));
    }
    take("local ");
    Matcher name = take(NAME);
    if (name == null) {
      return false;
    }
    if (take("=")) {
      String value = expression(0);
      if (value != null) {
        locals.put(name.group(), value);
      }
      return value != null;
    }
    List<String> arguments = arguments(0);
    if (arguments == null || name.group().matches("help|whatis|extensions")) {
      return arguments != null;
    }
    return ModuleStep.of(name.group(), arguments).map(steps::addAll).isPresent();
  }

  private @Nullable List<String> arguments(int depth) {
    if (depth > MOST_DEPTH || !take("(")) {
      return null;
    }
    List<String> values = new ArrayList<>();
    do {
      String value = expression(depth);
      if (value == null) {
        return null;
      }
      values.add(value);
    } while (take(","));
    return take(")") ? values : null;
  }

  private @Nullable String expression(int depth) {
    StringBuilder value = new StringBuilder();
    do {
      String term = term(depth);
      if (term == null || value.append(term).length() > LONGEST_VALUE) {
        return null;
      }
    } while (take(".."));
    return value.toString();
  }

  private @Nullable String term(int depth) {
    Matcher quoted = take(TEXT);
    if (quoted != null) {
      int edge = quoted.group("level") == null ? 1 : 2 + quoted.group("level").length();
      return text.substring(quoted.start() + edge, quoted.end() - edge).replaceFirst("^\\n", "");
    }
    Matcher name = take(NAME);
    if (name == null || !name.group().equals("pathJoin")) {
      return name == null ? null : locals.get(name.group());
    }
    List<String> parts = arguments(depth + 1);
    return parts == null ? null : String.join("/", parts).replaceAll("/+(?=/|$)", "");
  }

  /** Returns whether any text is left. */
  private boolean skipSpace() {
    Matcher space = SPACE.matcher(text);
    while (space.region(at, text.length()).lookingAt()) {
      at = space.end();
    }
    return at < text.length();
  }

  private @Nullable Matcher take(Pattern pattern) {
    skipSpace();
    Matcher next = pattern.matcher(text).region(at, text.length());
    if (!next.lookingAt()) {
      return null;
    }
    at = next.end();
    return next;
  }

  private boolean take(String literal) {
    boolean found = skipSpace() && text.startsWith(literal, at);
    at += found ? literal.length() : 0;
    return found;
  }
}
