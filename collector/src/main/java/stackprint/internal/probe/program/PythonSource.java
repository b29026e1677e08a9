package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.python.PythonImport.Need;

/** The statements of one Python file that affect what it loads, and how certain each is to run. */
final class PythonSource {
  /** Text that shows that code loads libraries itself, or restarts with another search path. */
  private static final List<String> BY_HAND =
      List.of("CDLL(", "LoadLibrary(", "load_library(", "dlopen", "preload", "os.exec");

  enum Kind {
    IMPORT,
    LOADS_BY_HAND,
    APPENDS_TO_PATH,
    REORDERS_PATH,
    /** A call of load or load_inline, which may be those of torch.utils.cpp_extension. */
    BUILDS
  }

  /**
   * One such statement.
   *
   * @param subject a module, with a dot before it for each level of a relative import; or the name
   *     of what is built; or the statement that changes the path
   * @param names what is imported from that module
   */
  record Statement(Kind kind, String subject, List<String> names, Block block) {}

  /** A statement that is not an import. */
  private record Other(String text, Block block) {}

  /** The body of a compound statement, or the whole file. */
  static final class Block {
    private final @Nullable Block parent;
    private final int indent;
    private final String header;
    private final List<Block> handlers = new ArrayList<>();
    private @Nullable Block lastTry;
    private boolean raises;
    private boolean outsideSetup;
    private String lastHeader = "";

    private Block(@Nullable Block parent, int indent, String header) {
      this.parent = parent;
      this.indent = indent;
      this.header = header;
    }

    /** How much the file depends on an import here, if it is the main script or if it is not. */
    Need need(boolean main) {
      Need need = Need.ALWAYS;
      for (Block block = this; block.parent != null; block = block.parent) {
        need = need.and(block.own(main));
      }
      return need;
    }

    /** A handler that only rewords the error does not make the import optional. */
    private Need own(boolean main) {
      if (starts(header, "def") || header.startsWith("async def ")) {
        return Need.IN_FUNCTION;
      }
      boolean runs = starts(header, "class") || (main && isMainGuard()) || outsideSetup;
      if (starts(header, "try")) {
        runs = !handlers.isEmpty();
        for (Block handler : handlers) {
          runs &= handler.raises;
        }
      }
      return runs ? Need.ALWAYS : Need.OPTIONAL;
    }

    private boolean isMainGuard() {
      return header.replaceAll("[ ()]", "").equals("if__name__==\"__main__\":");
    }

    /** The name by which the function around this block is called; empty outside any. */
    private String function() {
      if (parent == null) {
        return "";
      }
      if (!starts(header, "def")) {
        return parent.function();
      }
      boolean constructs = header.startsWith("def __init__(") && starts(parent.header, "class");
      return (constructs ? parent.header : header).replaceFirst("^\\w+ +(\\w+).*", "$1");
    }

    private boolean isInBranch() {
      boolean branch = starts(header, "if") || starts(header, "elif") || starts(header, "else");
      return (branch && !isMainGuard()) || (parent != null && parent.isInBranch());
    }

    /** Whether only a type checker reads it. */
    boolean neverRuns() {
      for (Block block = this; block != null; block = block.parent) {
        if (block.header.endsWith("TYPE_CHECKING:") && !block.header.contains("not ")) {
          return true;
        }
      }
      return false;
    }
  }

  private final List<Statement> statements = new ArrayList<>();
  private final List<Other> others = new ArrayList<>();
  private Block block = new Block(null, -1, "");

  private final @Nullable CodeMarks marks;
  private final boolean isScript;

  private PythonSource(@Nullable CodeMarks marks, boolean isScript) {
    this.marks = marks;
    this.isScript = isScript;
  }

  /** In the order of the file. */
  static List<Statement> read(String source) {
    return read(source, null, false);
  }

  /** The same, and each other statement is shown to {@code marks}. */
  static List<Statement> read(String source, @Nullable CodeMarks marks, boolean isScript) {
    PythonSource file = new PythonSource(marks, isScript);
    for (LogicalLines.Line line : LogicalLines.of(source)) {
      file.add(line.indent(), line.text());
    }
    file.showMarks();
    return file.statements;
  }

  private void showMarks() {
    if (marks != null) {
      for (Other other : others) {
        boolean sure = isScript && other.block().need(true) != Need.OPTIONAL;
        marks.read(other.text(), sure, () -> isCalled(other.block().function()));
      }
    }
  }

  /** A script often keeps a function for runs on one machine, and calls it under a condition. */
  private boolean isCalled(String function) {
    Pattern use = Pattern.compile("(?<!def |class )\\b" + Pattern.quote(function) + "\\b");
    return function.isEmpty()
        || others.stream()
            .anyMatch(other -> !other.block().isInBranch() && use.matcher(other.text()).find());
  }

  private static boolean starts(String text, String keyword) {
    return text.startsWith(keyword)
        && (text.length() == keyword.length()
            || !Character.isJavaIdentifierPart(text.charAt(keyword.length())));
  }

  private void add(int indent, String text) {
    while (block.parent != null && indent <= block.indent) {
      block = block.parent;
    }
    if (starts(text, "import")) {
      for (String module : names(text.substring("import".length()))) {
        add(Kind.IMPORT, module, List.of());
      }
    } else if (starts(text, "from")) {
      addFrom(text.substring("from".length()));
    } else {
      addCalls(text);
      if (marks != null) {
        others.add(new Other(text, block));
      }
      block.raises |= starts(text, "raise") || text.startsWith("sys.exit(");
    }
    if (text.endsWith(":")) {
      Block body = new Block(block, indent, text);
      if (starts(text, "try")) {
        block.lastTry = body;
      } else if (starts(text, "except") && block.lastTry != null) {
        block.lastTry.handlers.add(body);
      }
      // numpy, SciPy and scikit-learn skip their imports only while they are being built.
      body.outsideSetup =
          text.equals("else:")
              ? block.lastHeader.startsWith("if __") && block.lastHeader.endsWith("_SETUP__:")
              : text.startsWith("if not __") && text.endsWith("_SETUP__:");
      block.lastHeader = text;
      block = body;
    }
  }

  private void add(Kind kind, String subject, List<String> names) {
    statements.add(new Statement(kind, subject, names, block));
  }

  private void addFrom(String rest) {
    for (int at = rest.indexOf("import"); at > 0; at = rest.indexOf("import", at + 1)) {
      if (starts(rest.substring(at), "import") && " .".indexOf(rest.charAt(at - 1)) >= 0) {
        List<String> names = names(rest.substring(at + "import".length()));
        add(Kind.IMPORT, rest.substring(0, at).replace(" ", ""), names);
        return;
      }
    }
  }

  /** The a and c of "(a as b, c)". */
  private static List<String> names(String list) {
    List<String> names = new ArrayList<>();
    for (String item : list.replace('(', ' ').replace(')', ' ').split(",")) {
      String name = item.strip().split(" ")[0];
      if (!name.isEmpty()) {
        names.add(name);
      }
    }
    return names;
  }

  private void addCalls(String text) {
    if (text.contains("sys.path") || text.contains("addsitedir(")) {
      boolean reorders = text.contains("sys.path.insert") || text.matches("sys\\.path ?[=\\[].*");
      add(reorders ? Kind.REORDERS_PATH : Kind.APPENDS_TO_PATH, text, List.of());
    }
    if (text.indexOf('(') < 0) {
      return;
    }
    for (String word : BY_HAND) {
      if (text.contains(word)) {
        add(Kind.LOADS_BY_HAND, "", List.of());
      }
    }
    if (text.contains("load(") || text.contains("load_inline(")) {
      String name =
          text.replaceFirst(".*?\\bload(?:_inline)?\\((?: ?|.*?\\bname ?= ?)\"(\\w+)\".*", "$1");
      if (!name.equals(text)) {
        add(Kind.BUILDS, name, List.of());
      }
    }
  }
}
