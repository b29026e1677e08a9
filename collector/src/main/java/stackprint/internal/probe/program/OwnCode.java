package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The statements of the user's own Python files, as far as they have been read. */
final class OwnCode {
  private static final int MOST_BYTES = 1 << 18;
  private static final Pattern SETS_ANY =
      Pattern.compile("environ(\\.update\\(|\\.setdefault\\([^\"]|\\[[^\"].*\\] ?=[^=])|os\\.exec");

  /** With a GPU, this is the same as the device before it. */
  private static final String OR_CPU = " if torch.cuda.is_available() else \"cpu\"";

  private final Python python;
  private final SureStatements program;
  private final List<String> statements = new ArrayList<>();
  private final Set<String> filesRead = new HashSet<>();
  private final StringBuilder source = new StringBuilder();
  private boolean takesOldOption;
  private boolean takesNewOption;

  /** Starts with the code on the command line, if there is any. */
  OwnCode(Python python) {
    this.python = python;
    program = new SureStatements(python::hasFlag, name -> !python.job().variable(name).isEmpty());
    add(python.code(), true, true);
  }

  void read(String file, boolean runs) {
    filesRead.add(file);
    String text = python.root().text(file, MOST_BYTES).orElse("");
    add(text, runs, python.runs(file) || python.isMainModule(file));
    takesOldOption |=
        python.runs(file)
            && Pattern.compile("(?m)^[^#\\n]*add_argument\\(\\s*['\"]--local_rank")
                .matcher(text)
                .find();
    takesNewOption |= text.contains("--local-rank") || text.contains("parse_known_args");
  }

  /**
   * Returns the statements of a package's file, unless it was read before. They do not become the
   * user's own, but those that the user's code is sure to reach are added to {@link #sure}.
   */
  List<String> readCalled(String file, boolean runs) {
    if (filesRead.contains(file)) {
      return List.of();
    }
    List<LogicalLines.Line> lines =
        LogicalLines.of(python.root().text(file, MOST_BYTES).orElse(""));
    program.add(lines, runs, false);
    return lines.stream().map(LogicalLines.Line::text).toList();
  }

  private void add(String text, boolean runs, boolean main) {
    source.append(text).append('\n');
    List<LogicalLines.Line> lines = new ArrayList<>();
    for (LogicalLines.Line line : LogicalLines.of(text)) {
      statements.add(line.text());
      lines.add(new LogicalLines.Line(line.indent(), line.text().replace(OR_CPU, "")));
    }
    program.add(lines, runs, main);
  }

  List<String> statements() {
    return statements;
  }

  /** The statements that are sure to run. */
  List<String> sure() {
    return program.all();
  }

  String source() {
    return source.toString();
  }

  boolean mentions(String word) {
    return statements.stream().anyMatch(text -> text.contains(word));
  }

  /** Whether the code sets variables whose names cannot be read from it. */
  boolean maySetAnyVariable() {
    return statements.stream().anyMatch(SETS_ANY.asPredicate());
  }

  /** Whether the script knows --local_rank, but not PyTorch 2's --local-rank. */
  boolean takesOnlyOldRankOption() {
    return takesOldOption && !takesNewOption;
  }
}
