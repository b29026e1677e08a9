package stackprint.internal.probe.program;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import stackprint.internal.model.input.Table;

/** Tells which top-level names in an import are worth looking for. */
final class ModuleNames {
  private static final int LONGEST_NAME = 64;

  private final Set<String> standard = new HashSet<>();

  ModuleNames() {
    for (String line : Table.resource(ModuleNames.class, "standard-modules.txt").split("\n")) {
      standard.addAll(line.startsWith("#") ? List.of() : List.of(line.split(" ")));
    }
  }

  /** Whether it is a module's name, and not one of the standard library. */
  boolean mayBeInstalled(String word) {
    return isName(word) && !standard.contains(word);
  }

  /** A file that is not Python can have a line that starts with "import". */
  private static boolean isName(String word) {
    for (int i = 0; i < word.length(); i++) {
      if (word.charAt(i) != '_' && !Character.isLetterOrDigit(word.charAt(i))) {
        return false;
      }
    }
    return !word.isEmpty() && word.length() <= LONGEST_NAME && !Character.isDigit(word.charAt(0));
  }
}
