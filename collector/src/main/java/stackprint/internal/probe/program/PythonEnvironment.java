package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.stack.Stack;

/** What a Python command has installed and what it imports, worked out without running it. */
public final class PythonEnvironment {
  private static final int MOST_BYTES = 1 << 13;

  private final Python python;
  private final Distributions distributions;
  private final Imports imports;

  public PythonEnvironment(Python python) {
    this.python = python;
    distributions = new Distributions(python);
    imports = new Imports(python, distributions);
  }

  public PythonLoads loads() {
    return new PythonLoads(python, imports);
  }

  /** Adds nothing if a file system did not answer, since its packages would seem to be missing. */
  public Stack addTo(Stack stack) {
    Stack whole =
        new Stack(
            stack.hardware(),
            stack.libraries().importing(imported()),
            stack.settings(),
            distributions.list());
    return python.root().deadline().missed().isEmpty() ? whole : stack;
  }

  /** The marks of code-marks.tsv that the user's code has. */
  public Map<String, String> marks() {
    return imports.marks();
  }

  /** More marks, which need the code to be read again. That is too slow to do for a running job. */
  public Map<String, String> marksBeforeLaunch() {
    return new LaunchMarks(python, imports).find();
  }

  /** The marks for an interpreter that will not get as far as the user's code. */
  public Map<String, String> marksOfSetup() {
    return new PythonSetup(python).find();
  }

  /** Whether a module that was not found is surely not there. */
  public boolean seesAllModules() {
    return imports.isWhole() && !imports.anyChangesPath() && !python.hasHiddenPaths();
  }

  /**
   * Whether Python's headers are missing. Linux distributions ship those of the system's Python in
   * a separate package.
   */
  public boolean lacksHeaders() {
    String include = "/usr/include/python" + python.release();
    return python.interpreter().startsWith("/usr/bin/")
        && !python.release().isEmpty()
        && python.job().variable("CPATH").isEmpty()
        && python.job().variable("C_INCLUDE_PATH").isEmpty()
        && !python.root().has(include + "/Python.h");
  }

  public PackageList packages() {
    return distributions.list();
  }

  /**
   * The unmet requirements of the packages that are always imported. This reads the metadata of
   * each.
   */
  public List<UnmetRequirement> unmetRequirements() {
    List<String> names = alwaysImported();
    if (names.contains("jax")) {
      // JAX loads every plugin that is installed.
      packages().versions().keySet().stream()
          .filter(name -> name.startsWith("jax-cuda"))
          .forEach(names::add);
    }
    return new Requirements(python, distributions).unmetOf(names);
  }

  /** The imported packages in ~/.local that hide another release, each with that release. */
  public Map<String, String> hiddenByUserSite() {
    Map<String, String> hidden = new HashMap<>();
    for (String name : alwaysImported()) {
      List<Distributions.Installed> copies = distributions.copies(name);
      if (copies.size() > 1
          && copies.get(0).metadata().contains("/.local/lib/python")
          && !copies.get(0).version().equals(copies.get(1).version())) {
        hidden.put(name, copies.get(1).version());
      }
    }
    return hidden;
  }

  private List<String> alwaysImported() {
    List<String> names = new ArrayList<>();
    for (PythonImport one : Fields.list(imported())) {
      if (one.need() == PythonImport.Need.ALWAYS && one.distribution() != null) {
        names.add(one.distribution());
      }
    }
    return names;
  }

  /** Whether the program imports the module, under no condition. */
  public boolean imports(String module) {
    return imports.modules().stream()
        .anyMatch(one -> one.name.equals(module) && one.need != PythonImport.Need.OPTIONAL);
  }

  /** The same for a dotted name, and only in the user's own code. */
  public boolean ownCodeImports(String dotted) {
    return imports.modules().stream()
        .anyMatch(one -> one.installed && one.needOf(dotted) != PythonImport.Need.OPTIONAL);
  }

  /** Facts about the files of the imported packages, which stand beside the command's options. */
  public Map<String, String> facts() {
    Map<String, String> facts = new HashMap<>(new LostFiles(python, distributions, imports).find());
    tensorflowBuild().ifPresent(kind -> facts.put("tensorflow-build", kind));
    return facts;
  }

  /** What TensorFlow says that it was built for: cpu, cuda or rocm. */
  public Optional<String> tensorflowBuild() {
    String text =
        imports.modules().stream()
            .filter(one -> one.name.equals("tensorflow") && one.folder != null)
            .findFirst()
            .map(one -> one.folder + "/tensorflow/python/platform/build_info.py")
            .flatMap(file -> python.root().text(file, MOST_BYTES))
            .orElse("");
    Matcher gpus = Pattern.compile("is_(cuda|rocm)_build\\W+True").matcher(text);
    if (gpus.find()) {
      return Optional.of(gpus.group(1));
    }
    return text.contains("is_cuda_build") && text.contains("is_rocm_build")
        ? Optional.of("cpu")
        : Optional.empty();
  }

  private @Nullable List<PythonImport> imported() {
    List<PythonImport> imported = new ArrayList<>();
    for (Imports.Module module : imports.modules()) {
      String folder = module.folder;
      if (folder == null) {
        // The standard library has many private modules, and they vary between releases.
        if (!imports.changesPath() && !module.name.startsWith("_")) {
          imported.add(new PythonImport(module.name, null, null, module.need, null));
        }
      } else if (!python.isOwn(folder) || module.foreign != null) {
        String distribution = distributions.of(module.name, folder).orElse(null);
        imported.add(
            new PythonImport(module.name, folder, distribution, module.need, module.foreign));
      }
    }
    imported.sort(Comparator.comparing(PythonImport::module));
    return imports.isWhole() || !imported.isEmpty() ? imported : null;
  }
}
