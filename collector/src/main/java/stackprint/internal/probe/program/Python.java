package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.settings.JobContext;

/** One call of a Python interpreter: where it looks for packages, and what it is told to run. */
public final class Python {
  /** Name prefixes of the scripts and modules that run another script, given in their arguments. */
  private static final List<String> LAUNCHERS =
      List.of(
          "torchrun",
          "torch.distributed.",
          "deepspeed",
          "accelerate",
          "paddle.distributed.",
          "fleetrun",
          "composer",
          "colossalai",
          "horovodrun",
          "mpi4py");

  /** The code in these .pth files finds no module that a job would name. */
  private static final List<String> HARMLESS_HOOKS =
      List.of("distutils-precedence.pth", "_virtualenv.pth", "coloredlogs.pth");

  private final JobContext job;
  private final Root root;
  private final List<String> path = new ArrayList<>();
  private final List<String> prefixes = new ArrayList<>();
  private final List<String> scripts = new ArrayList<>();
  private final StringBuilder code = new StringBuilder();
  private final Set<String> own = new HashSet<>();
  private final Set<String> run = new HashSet<>();
  private final Map<String, String> editable = new HashMap<>();
  private final Map<String, List<String>> listings = new HashMap<>();
  private final String release;
  private @Nullable String base;
  private String options = "";
  private String module = "";
  private final List<String> arguments;
  private boolean hooked;
  private final String interpreter;

  /** {@code called} has its symlinks unresolved: a virtual environment is found from that path. */
  Python(String called, String real, List<String> arguments, JobContext job) {
    this.job = job;
    this.root = job.root();
    interpreter = real;
    this.arguments = arguments;
    readArguments(arguments);
    if (readsVariables()) {
      Stream.of(job.variable("PYTHONPATH").split(":"))
          .filter(folder -> !folder.isEmpty())
          .map(job::path)
          .forEach(path::add);
    }
    String prefix = Paths.parent(Paths.parent(called));
    Optional<String> venv = root.text(prefix + "/pyvenv.cfg", 4096);
    release = release(real, venv.orElse(""));
    if (venv.isPresent()) {
      addPrefix(prefix);
    }
    Pattern systemSites = Pattern.compile("(?i)include-system-site-packages\\s*=\\s*true");
    if (venv.isEmpty() || systemSites.matcher(venv.get()).find()) {
      boolean noUserSite = options.contains("s") || options.contains("I");
      if (!noUserSite && job.variable("PYTHONNOUSERSITE").isEmpty()) {
        String usual = job.variable("HOME") + "/.local";
        addPrefix(job.environment().getOrDefault("PYTHONUSERBASE", usual));
      }
      base = job.environment().getOrDefault("PYTHONHOME", Paths.parent(Paths.parent(real)));
      // Debian's interpreter looks in /usr/local, and Red Hat's too.
      if (base.equals("/usr")) {
        addSites("/usr/local", release);
        addSites(base, release);
      } else {
        addPrefix(base);
      }
      addSite(base + "/lib/python3/dist-packages");
    }
  }

  /**
   * The call that started a running interpreter. It is empty for a process that has written a title
   * over its arguments.
   */
  public static Optional<Python> running(String executable, List<String> command, JobContext job) {
    if (command.isEmpty()) {
      return Optional.empty();
    }
    // The process may have left the folder that it started in, which its shell put in PWD.
    Python found = null;
    for (String cwd : List.of(job.cwd(), job.path(job.variable("PWD")))) {
      JobContext there = job.in(cwd);
      String called = calledAs(command.get(0), executable, there);
      if (called != null && (found == null || !found.scripts.stream().allMatch(job.root()::has))) {
        found = new Python(called, executable, command.subList(1, command.size()), there);
      }
    }
    return Optional.ofNullable(found);
  }

  /** As Python finds itself: by the first word of its command, and then by PATH. */
  private static @Nullable String calledAs(String name, String executable, JobContext job) {
    for (String folder : name.contains("/") ? new String[] {""} : job.variable("PATH").split(":")) {
      String path = Paths.join(job.path(folder), name);
      if (job.root().find(path).filter(file -> file.path().equals(executable)).isPresent()) {
        return path;
      }
    }
    return null;
  }

  /** Whether it heeds PYTHONPATH and PYTHONHOME. */
  boolean readsVariables() {
    return !options.contains("E") && !options.contains("I");
  }

  List<String> arguments() {
    return arguments;
  }

  boolean hasArgument(String word) {
    return arguments.contains(word);
  }

  /** Whether multiprocessing started it, so that its parent's command names the program. */
  public boolean isSpawned() {
    return code.indexOf("from multiprocessing.") >= 0;
  }

  public static boolean isInterpreter(String name) {
    return name.startsWith("python") && name.matches("python[\\d.]*[tmd]?");
  }

  /** Every later .py argument counts as a script too, since the first may be torchrun. */
  private void readArguments(List<String> arguments) {
    int i = 0;
    while (i < arguments.size() && arguments.get(i).startsWith("-")) {
      String word = arguments.get(i++);
      Matcher cluster =
          Pattern.compile("-([a-bd-ln-zA-VYZ]*)([cmWX]?)(.*)", Pattern.DOTALL).matcher(word);
      if (!cluster.matches()) {
        continue;
      }
      options += cluster.group(1);
      String letter = cluster.group(2);
      String value =
          !letter.isEmpty() && cluster.group(3).isEmpty() && i < arguments.size()
              ? arguments.get(i++)
              : cluster.group(3);
      if (letter.equals("c") || letter.equals("m")) {
        code.append(letter.equals("m") ? "import " + value : value);
        module = letter.equals("m") ? value : "";
        addOwn(job.cwd());
        break;
      }
    }
    boolean awaited = code.isEmpty() || isLauncher(code.toString().replace("import ", ""));
    for (; i < arguments.size(); i++) {
      String word = arguments.get(i);
      if (word.endsWith(".py") || (scripts.isEmpty() && code.isEmpty())) {
        String script = job.path(word);
        scripts.add(script);
        addOwn(Paths.parent(root.find(script).map(Entry::path).orElse(script)));
        if (awaited) {
          run.add(script);
          awaited = isLauncher(Paths.name(script)) && !word.endsWith(".py");
        }
      } else if (awaited && List.of("-m", "--module").contains(word) && i + 1 < arguments.size()) {
        module = arguments.get(++i);
        code.replace(0, code.length(), "import " + module);
        addOwn(job.cwd());
        awaited = false;
      }
    }
  }

  private static boolean isLauncher(String name) {
    return LAUNCHERS.stream().anyMatch(name::startsWith);
  }

  private void addOwn(String folder) {
    path.add(folder);
    own.add(folder);
  }

  /** Such as 3.12; empty if neither the interpreter's name nor the environment tells. */
  private static String release(String real, String venv) {
    Matcher number =
        Pattern.compile("python(\\d\\.\\d+)[^/]*\\n|version(?:_info)?\\s*=\\s*(\\d\\.\\d+)")
            .matcher(real + "\n" + venv);
    return number.find() ? Objects.requireNonNullElse(number.group(1), number.group(2)) : "";
  }

  private void addPrefix(String prefix) {
    prefixes.add(prefix);
    addSites(prefix, release);
  }

  private void addSites(String prefix, String release) {
    for (String lib : List.of("/lib64", "/lib")) {
      List<String> folders = List.of("python" + release, "python" + release + "t");
      if (release.isEmpty()) {
        folders = root.list(prefix + lib).stream().filter(n -> n.startsWith("python3.")).toList();
      }
      for (String folder : folders) {
        addSite(prefix + lib + "/" + folder + "/site-packages");
        addSite(prefix + lib + "/" + folder + "/dist-packages");
      }
    }
  }

  /** A line of a .pth file that is not code is one more folder. */
  private void addSite(String folder) {
    Optional<String> site = root.find(folder).map(Entry::path).filter(real -> !path.contains(real));
    if (site.isEmpty()) {
      return;
    }
    path.add(site.get());
    for (String name : names(site.get())) {
      if (name.startsWith("__editable___") && name.endsWith("_finder.py")) {
        addEditable(site.get() + "/" + name);
      }
      for (String line :
          name.endsWith(".pth") ? root.lines(site.get() + "/" + name) : List.<String>of()) {
        hooked |= line.startsWith("import") && !HARMLESS_HOOKS.contains(name);
        if (!line.isBlank() && !line.startsWith("#") && !line.startsWith("import")) {
          root.find(Paths.join(site.get(), line.strip())).map(Entry::path).ifPresent(path::add);
        }
      }
    }
  }

  /** setuptools gives an editable package an import hook, with a line that says where it is. */
  private void addEditable(String hook) {
    String mapping = root.match(hook, "^MAPPING\\b.*?(\\{.*)").orElse("");
    for (Matcher pair = Pattern.compile("'(\\w+)': '(/[^']*)/\\1'").matcher(mapping);
        pair.find(); ) {
      editable.putIfAbsent(pair.group(1), pair.group(2));
    }
  }

  /** The folder that holds a module of an editable package. */
  Optional<String> editable(String module) {
    return Optional.ofNullable(editable.get(module));
  }

  /** Whether a module may come from a hook, a zip file or a path that sitecustomize adds. */
  boolean hasHiddenPaths() {
    return hooked
        || release.isEmpty()
        || path.stream()
            .anyMatch(
                entry ->
                    root.find(entry).filter(Entry::isFile).isPresent()
                        || names(entry).stream()
                            .anyMatch(name -> name.matches("(site|user)customize(\\.py)?")));
  }

  /** Those of the environment, the user and the interpreter that are in use, except /usr. */
  List<String> prefixes() {
    return prefixes;
  }

  /** The interpreter's file. */
  String interpreter() {
    return interpreter;
  }

  /** The sorted names in a folder, which is listed only once. */
  List<String> names(String folder) {
    return listings.computeIfAbsent(folder, root::list);
  }

  /** Whether an entry of the path is there only because the program is. */
  boolean isOwn(String folder) {
    return own.contains(folder) && !folder.endsWith("-packages");
  }

  /** Whether one of the scripts is sure to run. Another may be only an argument of the first. */
  boolean runs(String script) {
    return run.contains(script);
  }

  /** Whether -m runs this file. */
  boolean isMainModule(String file) {
    String name = "/" + module.replace('.', '/');
    return !module.isEmpty()
        && path.stream()
            .map(entry -> entry + name)
            .anyMatch(found -> file.equals(found + ".py") || file.equals(found + "/__main__.py"));
  }

  /** Whether the command has this option with no value, spelt with - or _ between its words. */
  boolean hasFlag(String name) {
    int at =
        Math.max(arguments.indexOf("--" + name), arguments.indexOf("--" + name.replace('_', '-')));
    return at >= 0 && (at + 1 == arguments.size() || arguments.get(at + 1).startsWith("--"));
  }

  /** Such as 3.12; empty if it cannot be determined. */
  String release() {
    return release;
  }

  /** The files that conda keeps for its packages. A virtual environment usually hides those. */
  List<String> condaRecords() {
    return base == null ? List.of() : names(base + "/conda-meta");
  }

  JobContext job() {
    return job;
  }

  /** Like {@code sys.path}, without the standard library. */
  public List<String> path() {
    return path;
  }

  Root root() {
    return root;
  }

  List<String> scripts() {
    return scripts;
  }

  /** What -c or -m runs. */
  String code() {
    return code.toString();
  }
}
