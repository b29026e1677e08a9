package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;

/** The folders that the user's code adds to {@code sys.path}, where its statements show which. */
final class AddedFolders {
  private static final int MOST_FOLDERS = 32;
  private static final String ADDS = "sys\\.path\\.(?:append\\(|insert\\(\\d, ?) ?";
  private static final Pattern ABSOLUTE = Pattern.compile(ADDS + "\"(/[^\"]*)\" ?\\)");

  /** Words that lead from the file's own path only upwards. */
  private static final Pattern UPWARDS =
      Pattern.compile(
          ADDS
              + "(?=.*__file__)(?:os\\.path\\.|dirname|abspath|realpath|join|str|pathlib\\.|Path"
              + "|__file__|\\.resolve|\\.absolute|\\.parents\\[[0-3]]|\\.parent|\"\\.\\.\"|[(), ])++");

  private static final Pattern STEP_UP =
      Pattern.compile("\\.parents\\[(\\d)]|\\.parent|dirname|\"\\.\\.\"");

  private final Python python;
  private final ModuleFinder finder;
  private final Set<String> folders = new HashSet<>();

  AddedFolders(Python python, ModuleFinder finder) {
    this.python = python;
    this.finder = finder;
  }

  /** False if the statement, of a file in {@code folder}, may add any folder at all. */
  boolean add(String statement, String folder) {
    if (folders.size() >= MOST_FOLDERS) {
      return false;
    }
    Matcher absolute = ABSOLUTE.matcher(statement);
    if (absolute.matches()) {
      folders.add(absolute.group(1));
      return !absolute.group(1).matches(".*\\.(zip|egg|whl)(/.*)?");
    }
    if (!UPWARDS.matcher(statement).matches()) {
      return false;
    }
    int levels = 0;
    for (Matcher step = STEP_UP.matcher(statement); step.find(); ) {
      levels += step.group(1) == null ? 1 : Integer.parseInt(step.group(1)) + 1;
    }
    // The code may resolve symlinks first, and the script itself may be one.
    List<String> starts = new ArrayList<>(List.of(folder));
    python.root().find(folder).map(Entry::path).ifPresent(starts::add);
    python.path().stream().filter(python::isOwn).forEach(starts::add);
    for (String start : starts) {
      String above = start;
      for (int level = 1; level < levels; level++) {
        above = Paths.parent(above);
      }
      folders.add(above);
    }
    return true;
  }

  boolean mayHold(String module) {
    return folders.stream().anyMatch(folder -> finder.in(folder, module) != null);
  }
}
