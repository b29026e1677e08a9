package stackprint.internal.script;

import static stackprint.internal.script.Variables.UNKNOWN;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.script.Variables.Variable;

/** The variables and the folder of the shell that runs a script, as its commands change them. */
final class ShellState {
  static final Pattern ASSIGNMENT = Pattern.compile("([A-Za-z_]\\w*+)(\\+?)=(?s)(.*)");

  /** A script inherits these, so its children see a new value even if it is not exported. */
  private static final Set<String> INHERITED = Set.of("PATH", "HOME");

  private static final Set<String> SEARCH_PATHS = Set.of("PATH", "LD_LIBRARY_PATH", "PYTHONPATH");

  /** No module or environment sets these, but for MODULEPATH, whose readers allow for that. */
  private static final Pattern STABLE = Pattern.compile("HOME|USER|PWD|MODULEPATH|SLURM_.*");

  /** Each assignment copies all the variables, so thousands of them would fill the heap. */
  private static final int MOST_COPIED = 200_000;

  private @Nullable Path folder;
  private Variables variables;
  private int copied;

  ShellState(Path folder, Variables variables) {
    this.folder = folder;
    this.variables = variables;
  }

  @Nullable Path folder() {
    return folder;
  }

  Variables variables() {
    return variables;
  }

  boolean gaveUp() {
    return copied > MOST_COPIED;
  }

  void restore(Variables earlier) {
    variables = earlier;
  }

  void assign(String typed, boolean export, boolean certain, String place) {
    Matcher assignment = ASSIGNMENT.matcher(typed);
    String name = assignment.matches() ? assignment.group(1) : typed;
    boolean exported =
        export
            || INHERITED.contains(name)
            || variables.get(name).filter(Variable::exported).isPresent();
    String value =
        !assignment.matches()
            ? variables.value(name)
            : certain && assignment.group(2).isEmpty()
                ? variables.expandAssigned(assignment.group(3))
                : UNKNOWN;
    set(name, new Variable(value, exported, place));
  }

  void export(String name, String value, String place) {
    set(name, value.equals(ScriptFiles.UNSET) ? null : new Variable(value, true, place));
  }

  void unset(String name, Command command) {
    if (command.certain()) {
      set(name, null);
    } else {
      assign(name + "=", false, false, command.place());
    }
  }

  private void set(String name, @Nullable Variable variable) {
    copied += gaveUp() ? 0 : variables.byName().size();
    variables = gaveUp() ? variables : variables.with(name, variable);
  }

  /** Follows cd, pushd or popd. These take ".." off the path as typed, and follow no symlink. */
  void changeFolder(Command command, Predicate<Path> isFolder) {
    List<String> arguments = command.arguments();
    moveTo(
        command.certain() && arguments.size() == 1 && command.namesFolderPlainly()
            ? command.file(arguments.get(0)).map(Path::normalize).filter(isFolder).orElse(null)
            : null);
  }

  void moveTo(@Nullable Path other) {
    set("OLDPWD", new Variable(folder == null ? UNKNOWN : folder.toString(), true, ""));
    set("PWD", new Variable(other == null ? UNKNOWN : other.toString(), true, ""));
    folder = other;
  }

  /**
   * Follows a module, an environment or a file that was not read. Such a thing most often puts
   * folders at the front of the search paths, and may replace any value that the script inherited.
   */
  void forgetInherited() {
    copied += gaveUp() ? 0 : variables.byName().size();
    if (gaveUp()) {
      return;
    }
    Map<String, Variable> changed = new HashMap<>(variables.byName());
    changed.replaceAll(ShellState::afterSetup);
    variables = new Variables(changed);
  }

  private static Variable afterSetup(String name, Variable old) {
    if (SEARCH_PATHS.contains(name)) {
      return old.value().startsWith(UNKNOWN + ":")
          ? old
          : new Variable(UNKNOWN + ":" + old.value(), true, old.place());
    }
    return old.exported() && old.place().isEmpty() && !STABLE.matcher(name).matches()
        ? new Variable(UNKNOWN, true, "")
        : old;
  }
}
