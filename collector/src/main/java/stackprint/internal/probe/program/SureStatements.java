package stackprint.internal.probe.program;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The statements of a Python program that always run, following calls by name. */
final class SureStatements {
  private static final Pattern DEFINITION = Pattern.compile("(def|class) (\\w+)");
  private static final Pattern CALL = Pattern.compile("\\b(\\w+)\\(");
  private static final Pattern BRANCHES = Pattern.compile("\\b(if|or|and|lambda)\\b");
  private static final Pattern LEAVES = Pattern.compile("return\\b|(sys\\.)?exit\\(");
  private static final Pattern ALWAYS_ENTERED =
      Pattern.compile("with .*|if ?\\(?__name__ ?== ?\"__main__\"\\)? ?:");

  private static final Pattern IF_OPTION = Pattern.compile("if (?:args|opts?)\\.(\\w+) ?:");

  private static final Pattern IF_VARIABLE =
      Pattern.compile(
          "if (?:\"(\\w+)\" in os\\.environ|os\\.(?:environ\\.get|getenv)\\(\"(\\w+)\"\\)(?: is not None)?) ?:");

  /** A function, a class or a file. */
  private static final class Body {
    final List<String> statements = new ArrayList<>();
    boolean mayHaveLeft;
  }

  private record Block(int indent, Body body, boolean sure, String className) {}

  private final List<Body> files = new ArrayList<>();
  private final Map<String, List<Body>> functions = new HashMap<>();

  private final Predicate<String> isFlagGiven;
  private final Predicate<String> isSet;

  /**
   * "if args.NAME:" is entered if the command has the flag of that name, and a test for a variable
   * if that is set.
   */
  SureStatements(Predicate<String> isFlagGiven, Predicate<String> isSet) {
    this.isSet = isSet;
    this.isFlagGiven = isFlagGiven;
  }

  /** {@code runs} tells whether the file's own statements run; {@code main} that it is a script. */
  void add(List<LogicalLines.Line> lines, boolean runs, boolean main) {
    Deque<Block> blocks = new ArrayDeque<>();
    blocks.push(new Block(-1, new Body(), runs, ""));
    files.add(blocks.element().body());
    for (LogicalLines.Line line : lines) {
      while (line.indent() <= blocks.element().indent()) {
        blocks.pop();
      }
      Block block = blocks.element();
      String text = line.text();
      Matcher definition = DEFINITION.matcher(text);
      if (definition.lookingAt()) {
        boolean isClass = definition.group(1).equals("class");
        String name = definition.group(2);
        Body body = new Body();
        if (!isClass) {
          String called = name.equals("__init__") ? block.className() : name;
          functions.computeIfAbsent(called, key -> new ArrayList<>()).add(body);
        }
        blocks.push(new Block(line.indent(), body, true, isClass ? name : ""));
      } else if (text.endsWith(":")) {
        boolean entered = isEntered(text, main);
        if (text.startsWith("with ")) {
          addIfSure(block, text);
        }
        blocks.push(new Block(line.indent(), block.body(), block.sure() && entered, ""));
      } else {
        addIfSure(block, text);
        block.body().mayHaveLeft |= LEAVES.matcher(text).lookingAt();
      }
    }
  }

  private static void addIfSure(Block block, String text) {
    if (block.sure() && !block.body().mayHaveLeft && !BRANCHES.matcher(text).find()) {
      block.body().statements.add(text);
    }
  }

  private boolean isEntered(String header, boolean main) {
    Matcher option = IF_OPTION.matcher(header);
    if (option.matches()) {
      return isFlagGiven.test(option.group(1));
    }
    Matcher variable = IF_VARIABLE.matcher(header);
    if (variable.matches()) {
      return isSet.test(variable.group(variable.group(1) != null ? 1 : 2));
    }
    return ALWAYS_ENTERED.matcher(header).matches() && (main || header.startsWith("w"));
  }

  /** A name that several functions have is not followed. */
  List<String> all() {
    List<String> sure = new ArrayList<>();
    files.forEach(file -> sure.addAll(file.statements));
    Set<String> followed = new HashSet<>();
    for (int i = 0; i < sure.size(); i++) {
      for (Matcher call = CALL.matcher(sure.get(i)); call.find(); ) {
        List<Body> bodies = functions.getOrDefault(call.group(1), List.of());
        if (bodies.size() == 1 && followed.add(call.group(1))) {
          sure.addAll(bodies.get(0).statements);
        }
      }
    }
    return sure;
  }
}
