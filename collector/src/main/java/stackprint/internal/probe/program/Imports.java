package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.python.PythonImport.Need;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.program.ModuleFinder.Form;
import stackprint.internal.probe.program.ModuleFinder.Found;
import stackprint.internal.probe.program.PythonSource.Statement;

/**
 * Follows a Python program's imports in the order in which they run. All those of the user's own
 * code count. In an installed package, only those that always run are followed, and not far.
 */
final class Imports {
  private static final int MOST_MODULES = 200;
  private static final int MOST_NAMES_A_MODULE = 64;
  private static final int MOST_EXTENSIONS = 64;

  /**
   * These packages choose their libraries in code, so their files are not read. {@link PythonLoads}
   * lists what they open.
   */
  private static final List<String> NOT_ENTERED = List.of("torch", "paddle", "cupy", "mpi4py");

  /** A top-level module that is imported. */
  static final class Module {
    final String name;
    final @Nullable String folder;
    final boolean installed;
    Need need = Need.OPTIONAL;
    @Nullable String foreign;

    /** Whether the user's own code names it. */
    boolean direct;

    private final Map<String, Need> names = new LinkedHashMap<>();

    /** Whether it may have loaded libraries in a way that was not seen. */
    private boolean opaque;

    private Module(String name, @Nullable String folder, boolean installed) {
      this.name = name;
      this.folder = folder;
      this.installed = installed;
    }

    /** The dotted names that the user's code imports from it, with those of their parents. */
    Set<String> names() {
      return names.keySet();
    }

    Need needOf(String dotted) {
      return names.getOrDefault(dotted, Need.OPTIONAL);
    }

    private void addName(String dotted, Need need) {
      if (dotted.contains(".")) {
        addName(dotted.substring(0, dotted.lastIndexOf('.')), need);
      }
      if (names.size() < MOST_NAMES_A_MODULE) {
        names.merge(dotted, need, Need::or);
      }
    }

    /** Whether all the files that it always imports were read. */
    boolean isReadWhole() {
      return !opaque;
    }
  }

  private final Python python;
  private final Distributions distributions;
  private final ModuleFinder finder;
  private final AddedFolders added;
  private final ModuleNames moduleNames = new ModuleNames();
  private final Module script = new Module("", null, false);
  private final Map<String, Module> modules = new LinkedHashMap<>();
  private final SourceFiles sources;
  private final Map<String, Need> visited = new HashMap<>();
  private final Set<String> extensions = new LinkedHashSet<>();
  private final Set<String> early = new HashSet<>();
  private final Set<String> built = new LinkedHashSet<>();
  private final Set<String> mentioned = new LinkedHashSet<>();

  /**
   * Modules that a package can do without. A later "from" may then get the package's substitute for
   * one.
   */
  private final Set<String> guarded = new HashSet<>();

  private final CodeMarks marks = new CodeMarks();
  private boolean programNamesMpi4py;
  private boolean pathChangedByAny;
  private boolean whole;
  private boolean pathChanged;
  private boolean pathReordered;
  private boolean addedInFront;

  Imports(Python python, Distributions distributions) {
    this.python = python;
    this.distributions = distributions;
    finder = new ModuleFinder(python);
    added = new AddedFolders(python, finder);
    sources = new SourceFiles(python.root(), marks);
    whole = !python.code().isEmpty() || !python.scripts().isEmpty();
    run(PythonSource.read(python.code(), marks, true), "/", script, Need.ALWAYS, true);
    for (String file : python.scripts()) {
      whole &= python.root().has(file);
      read(file, script, python.runs(file) ? Need.ALWAYS : Need.OPTIONAL, true);
    }
    // A function may import a module after a later statement has added its folder.
    if (modules.keySet().stream().anyMatch(added::mayHold)) {
      notePathChanged(false);
    }
  }

  /** Whether there was a program to read. */
  boolean isWhole() {
    return whole;
  }

  /** Whether the code adds to {@code sys.path}, so that a module may be where nobody looked. */
  boolean changesPath() {
    return pathChanged;
  }

  /** Like {@link #changesPath}, but including the code of installed packages. */
  boolean anyChangesPath() {
    return pathChangedByAny;
  }

  /** Whether the user's code opens libraries itself, as with {@code ctypes.CDLL}. */
  boolean loadsByHand() {
    return script.opaque;
  }

  /** Whether the program itself may import it. A library such as h5py does so only if asked to. */
  boolean programNamesMpi4py() {
    return programNamesMpi4py;
  }

  private boolean isOfProgram(Module module) {
    return !module.installed
        || python.code().equals("import " + module.name)
        || (module.direct
            && python.scripts().stream().anyMatch(file -> Paths.parent(file).endsWith("/bin")));
  }

  Map<String, String> marks() {
    Map<String, String> all = new HashMap<>(marks.found());
    if (programNamesMpi4py) {
      all.put("mentions-mpi4py", "yes");
    }
    return all;
  }

  /** The files that were read and that are in no installed package, each with whether it runs. */
  Map<String, Boolean> ownFiles() {
    Map<String, Boolean> own = new HashMap<>();
    visited.forEach((file, need) -> own.put(file, need == Need.ALWAYS));
    for (Module module : modules.values()) {
      if (module.installed) {
        own.keySet().removeAll(filesOf(module).keySet());
      }
    }
    return own;
  }

  /** Like {@link #ownFiles}, for an installed package. */
  Map<String, Boolean> filesOf(Module module) {
    Map<String, Boolean> files = new HashMap<>();
    String path = module.folder + "/" + module.name;
    visited.forEach(
        (file, need) -> {
          if (file.startsWith(path + "/") || file.equals(path + ".py")) {
            files.put(file, need == Need.ALWAYS);
          }
        });
    return files;
  }

  List<Module> modules() {
    return List.copyOf(modules.values());
  }

  /** The compiled modules that the program always imports. */
  Set<String> extensions() {
    return extensions;
  }

  /** Whether the extension is imported before the first import of a framework. */
  boolean comesBeforeFrameworks(String extension) {
    return early.contains(extension) && mentionsFramework();
  }

  private boolean mentionsFramework() {
    return !Collections.disjoint(mentioned, FrameworkImports.ALL);
  }

  /**
   * The names of the extensions that the user's code has PyTorch build, directly or through the
   * classes that it uses.
   */
  Set<String> built() {
    return built;
  }

  /** Every top-level name in an import that was read, whether or not it was followed. */
  Set<String> mentioned() {
    return mentioned;
  }

  private void read(String file, Module owner, Need need, boolean main) {
    Need before = visited.get(file);
    if (before != null && before.or(need) == before) {
      return;
    }
    boolean isScript =
        need == Need.ALWAYS && (main || python.code().equals("import " + owner.name));
    List<Statement> statements = sources.read(file, owner, isScript).orElse(null);
    if (statements == null) {
      owner.opaque = true;
      return;
    }
    visited.put(file, need);
    run(statements, Paths.parent(file), owner, need, main);
  }

  private void run(List<Statement> file, String folder, Module owner, Need outer, boolean main) {
    boolean builds = false;
    for (Statement statement : file) {
      String subject = statement.subject();
      switch (statement.kind()) {
        case IMPORT -> {
          if (!statement.block().neverRuns()) {
            follow(statement, folder, owner, outer.and(statement.block().need(main)));
          }
          builds |=
              subject.endsWith("cpp_extension") || statement.names().contains("cpp_extension");
          if (!owner.installed && subject.startsWith("deepspeed.ops")) {
            built.addAll(statement.names());
          }
        }
        case BUILDS -> {
          if (builds && (!owner.installed || statement.block().need(main) == Need.ALWAYS)) {
            built.add(subject);
          }
        }
        case LOADS_BY_HAND -> (owner.installed ? owner : script).opaque = true;
        case APPENDS_TO_PATH, REORDERS_PATH -> {
          boolean reorders = statement.kind() == PythonSource.Kind.REORDERS_PATH;
          if (owner.installed) {
            pathChangedByAny = true;
          } else if (added.add(subject, folder)) {
            addedInFront |= reorders;
          } else {
            notePathChanged(reorders);
          }
        }
      }
    }
  }

  private void notePathChanged(boolean reordered) {
    pathChangedByAny = true;
    pathChanged = true;
    pathReordered |= reordered;
  }

  private void follow(Statement statement, String folder, Module importer, Need need) {
    String name = statement.subject();
    if (name.startsWith(".")) {
      String base = folder;
      for (name = name.substring(1); name.startsWith("."); name = name.substring(1)) {
        base = Paths.parent(base);
      }
      descend(base, name, statement.names(), importer, need);
      return;
    }
    String top = name.substring(0, (name + ".").indexOf('.'));
    if (!moduleNames.mayBeInstalled(top)) {
      return;
    }
    mentioned.add(top);
    programNamesMpi4py |= top.equals("mpi4py") && isOfProgram(importer);
    boolean itself = importer.installed && top.equals(importer.name);
    if (importer.installed && need != Need.ALWAYS && !itself) {
      return;
    }
    Module module = module(top);
    if (module == null) {
      return;
    }
    if (added.mayHold(top)) {
      notePathChanged(addedInFront);
    }
    // After sys.path.insert, the copy that was found may not be the one that is imported.
    Need sure = pathReordered && !importer.installed ? need.and(Need.IN_FUNCTION) : need;
    module.need = module.need.or(sure);
    if (!importer.installed) {
      module.direct = true;
      module.addName(name, sure);
      statement.names().forEach(one -> module.addName(statement.subject() + "." + one, sure));
    }
    if (module.folder != null && !NOT_ENTERED.contains(top)) {
      descend(module.folder, name, statement.names(), module, sure);
    } else if (module.folder != null && top.equals("torch")) {
      Found core = finder.in(module.folder + "/torch", "_C");
      if (core != null && core.form() == Form.FOREIGN) {
        enter(core, module, sure);
      }
    }
  }

  private @Nullable Module module(String top) {
    if (!modules.containsKey(top) && modules.size() < MOST_MODULES) {
      String folder = finder.folderOf(top).orElse(null);
      modules.put(top, new Module(top, folder, folder != null && distributions.isSite(folder)));
    }
    return modules.get(top);
  }

  /**
   * Imports each package of a dotted name in turn, and then those of the names that are modules.
   */
  private void descend(String base, String dotted, List<String> names, Module owner, Need need) {
    String path = dotted.isEmpty() ? base : base + "/" + dotted.replace('.', '/');
    if (owner.installed && need != Need.ALWAYS) {
      guarded.add(path);
      names.forEach(name -> guarded.add(path + "/" + name));
      return;
    }
    String folder = base;
    for (String part : dotted.isEmpty() ? new String[0] : dotted.split("\\.")) {
      // If a package was not read to its end, following it further would only cost more folder
      // listings.
      Found found = owner.installed && owner.opaque ? null : finder.in(folder, part);
      if (found == null) {
        return;
      }
      enter(found, owner, need);
      if (!found.hasModules()) {
        return;
      }
      folder = found.path();
    }
    List<String> wanted = new ArrayList<>(names);
    if (python.code().equals("import " + dotted)) {
      wanted.add("__main__");
    }
    for (String name : wanted) {
      Found found = guarded.contains(folder + "/" + name) ? null : finder.in(folder, name);
      if (found != null && !(owner.installed && owner.opaque)) {
        enter(found, owner, need);
      }
    }
  }

  private void enter(Found found, Module owner, Need need) {
    boolean sure = need == Need.ALWAYS && !owner.opaque && !script.opaque;
    if (found.form() == Form.PACKAGE) {
      read(found.path() + "/__init__.py", owner, need, false);
    } else if (found.form() == Form.SOURCE) {
      read(found.path(), owner, need, python.isMainModule(found.path()));
    } else if (found.form() == Form.EXTENSION && sure && extensions.size() < MOST_EXTENSIONS) {
      extensions.add(found.path());
      if (!mentionsFramework()) {
        early.add(found.path());
      }
    } else if (found.form() == Form.FOREIGN && sure && owner.foreign == null) {
      owner.foreign = found.path();
    }
  }
}
