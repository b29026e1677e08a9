package stackprint.internal.probe.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.program.PythonSource.Statement;

/** Reads each of a Python program's source files once, and limits how many are read. */
final class SourceFiles {
  private static final int MOST_OWN_FILES = 200;
  private static final int MOST_OWN_BYTES = 1 << 18;
  private static final int MOST_FILES_A_PACKAGE = 16;
  private static final int MOST_PACKAGE_FILES = 200;

  /** After this many files, only those of packages that the user's code names are read. */
  private static final int MOST_FILES_IN_DEPTH = 80;

  private static final int MOST_PACKAGE_BYTES = 1 << 15;

  private final Root root;
  private final CodeMarks marks;
  private final Map<String, List<Statement>> sources = new HashMap<>();
  private final Map<String, Integer> filesByPackage = new HashMap<>();
  private int ownFiles;
  private int packageFiles;

  /** The user's own statements are shown to {@code marks}. */
  SourceFiles(Root root, CodeMarks marks) {
    this.root = root;
    this.marks = marks;
  }

  /** Empty if too many files have been read already. */
  Optional<List<Statement>> read(String file, Imports.Module owner, boolean isScript) {
    if (!sources.containsKey(file) && mayRead(owner)) {
      int limit = owner.installed ? MOST_PACKAGE_BYTES : MOST_OWN_BYTES;
      String text = root.text(file, limit).orElse("");
      sources.put(file, PythonSource.read(text, owner.installed ? null : marks, isScript));
    }
    return Optional.ofNullable(sources.get(file));
  }

  private boolean mayRead(Imports.Module owner) {
    if (!owner.installed) {
      return ownFiles++ < MOST_OWN_FILES;
    }
    int read = filesByPackage.getOrDefault(owner.name, 0);
    if (read >= MOST_FILES_A_PACKAGE
        || packageFiles >= (owner.direct ? MOST_PACKAGE_FILES : MOST_FILES_IN_DEPTH)) {
      return false;
    }
    filesByPackage.put(owner.name, read + 1);
    packageFiles++;
    return true;
  }
}
