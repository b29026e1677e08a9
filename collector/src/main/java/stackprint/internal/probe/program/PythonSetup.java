package stackprint.internal.probe.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/** What would stop a Python interpreter before the first line of its script. */
record PythonSetup(Python python) {
  private static final Pattern LIBRARY = Pattern.compile(".*/lib(?:64)?/python(\\d\\.\\d+)/?");

  Map<String, String> find() {
    Map<String, String> marks = new HashMap<>();
    if (!python.release().isEmpty() && python.readsVariables()) {
      otherLibrary().ifPresent(release -> marks.put("library-of-python", release));
      if (hasWrongHome()) {
        marks.put("wrong-python-home", "yes");
      }
    }
    if (python.scripts().stream()
        .anyMatch(file -> file.endsWith(".py") && python.runs(file) && isMissing(file))) {
      marks.put("script-missing", "yes");
    }
    return marks;
  }

  /** PYTHONPATH comes before the interpreter's own standard library. */
  private Optional<String> otherLibrary() {
    return Stream.of(python.job().variable("PYTHONPATH").split(":"))
        .map(LIBRARY::matcher)
        .filter(Matcher::matches)
        .filter(folder -> python.root().has(python.job().path(folder.group()) + "/os.py"))
        .findFirst()
        .map(folder -> folder.group(1))
        .filter(release -> !release.equals(python.release()));
  }

  private boolean hasWrongHome() {
    String home = python.job().variable("PYTHONHOME").split(":", -1)[0];
    List<String> names =
        Stream.of("/lib", "/lib64").flatMap(lib -> python.names(home + lib).stream()).toList();
    return home.startsWith("/")
        && names.stream()
            .noneMatch(
                name ->
                    name.startsWith("python" + python.release())
                        || name.equals("python" + python.release().replace(".", "") + ".zip"));
  }

  /** A capture does not show the working folder, so there only a whole path counts. */
  private boolean isMissing(String file) {
    JobContext job = python.job();
    try {
      return (!job.captured() || python.hasArgument(file)) && job.root().resolve(file).isEmpty();
    } catch (Unreadable e) {
      return false;
    }
  }
}
