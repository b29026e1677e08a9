package stackprint.internal.probe.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.input.Table;

/** Finds the marks of code-marks.tsv in the user's own code. */
final class CodeMarks {
  private final List<Table.Row> rows = Table.read(CodeMarks.class, "code-marks.tsv");
  private final String[] words = new String[rows.size()];
  private final Map<String, String> found = new HashMap<>();

  CodeMarks() {
    for (int i = 0; i < words.length; i++) {
      words[i] = rows.get(i).get("word");
    }
  }

  /**
   * Notes the marks of one statement.
   *
   * @param sure true for a statement of the script itself that is outside if and try
   * @param isCalled whether the function that holds the statement, if any, is surely used
   */
  void read(String statement, boolean sure, BooleanSupplier isCalled) {
    for (int i = 0; i < words.length; i++) {
      Table.Row row = rows.get(i);
      if (statement.contains(words[i]) && (sure || row.get("where").equals("anywhere"))) {
        Matcher match = Pattern.compile(row.get("pattern")).matcher(statement);
        if (match.find() && (!row.get("where").equals("called") || isCalled.getAsBoolean())) {
          // The first Trainer is the one that trains. A second often tests, on one device.
          found.putIfAbsent(row.get("mark"), match.groupCount() > 0 ? match.group(1) : "yes");
        }
      }
    }
  }

  Map<String, String> found() {
    return found;
  }
}
