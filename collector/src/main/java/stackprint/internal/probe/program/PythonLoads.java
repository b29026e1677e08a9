package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import stackprint.internal.model.python.PythonImport.Need;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.components.Catalogue;
import stackprint.internal.probe.components.ComponentKind;
import stackprint.internal.probe.components.Wheels;
import stackprint.internal.probe.files.Root;

/** The libraries that a Python program's imports open, in their order. */
public final class PythonLoads {
  /**
   * For each framework, the path prefixes of the files that it opens, relative to site-packages.
   */
  private static final Map<String, List<String>> OPENS =
      Map.of(
          "torch",
          List.of(
              "torch/lib/libtorch_global_deps.",
              "torch/_C.",
              "torch/lib/libtorch_cuda.",
              "torch/lib/libtorch_hip.",
              "torch/lib/libtorch_cpu."),
          "paddle",
          List.of("paddle/base/libpaddle.", "paddle/fluid/libpaddle.", "paddle/fluid/core_avx."),
          "jax",
          List.of(
              "jaxlib/libjax_common.",
              "jaxlib/xla_extension.",
              "jax_plugins/xla_cuda13/xla_cuda_plugin.",
              "jax_plugins/xla_cuda12/xla_cuda_plugin."),
          "tensorflow",
          List.of(
              "tensorflow/libtensorflow_framework.", "tensorflow_core/libtensorflow_framework."),
          "cupy",
          List.of("cupy_backends/cuda/api/runtime."));

  private static final int MOST_FOLDERS = 400;

  private static final Pattern MPI_OPTION =
      Pattern.compile("(?i) --?((use|with|enable)[-_])?mpi (?!(false|0|no|off) )");

  private final Python python;
  private final Root root;
  private final Imports imports;

  PythonLoads(Python python, Imports imports) {
    this.imports = imports;
    this.python = python;
    this.root = python.root();
  }

  /**
   * The frameworks that the program imports, in their order. Where there is no script to read, the
   * first one that is installed is assumed.
   */
  public List<String> frameworks() {
    List<String> imported = FrameworkImports.of(python, imports.modules());
    return imported.isEmpty() && !imports.isWhole()
        ? FrameworkImports.ALL.stream().filter(name -> site(name).isPresent()).limit(1).toList()
        : imported;
  }

  /** The files that a framework opens. For mpi4py, see {@link #mpi4py}. */
  public List<String> files(String framework) {
    List<String> files = new ArrayList<>();
    site(framework).ifPresent(site -> addFiles(framework, site, files));
    return files;
  }

  public Optional<Mpi4py> mpi4py() {
    return site("mpi4py").map(site -> new Mpi4py(python, site));
  }

  /**
   * Whether the ranks are likely to import mpi4py in code that was not followed. Many packages do
   * so only when they see mpirun's variables, or are given an option such as --use-mpi. A program
   * with another framework may use mpirun merely to start its processes.
   */
  public boolean ranksMayImportMpi4py() {
    boolean byMpirun =
        isSeveral("OMPI_COMM_WORLD_SIZE")
            || (isSeveral("PMI_SIZE") && !python.job().variable("MPI_LOCALNRANKS").isEmpty());
    if (MPI_OPTION.matcher(" " + String.join(" ", python.arguments()) + " ").find()) {
      return byMpirun || isSeveral("SLURM_STEP_NUM_TASKS");
    }
    return byMpirun && imports.programNamesMpi4py() && frameworks().isEmpty();
  }

  private boolean isSeveral(String variable) {
    return python.job().variable(variable).matches("[2-9]|[1-9]\\d+");
  }

  /** Whether the user's code opens libraries itself, so that more may be loaded than is known. */
  public boolean areByHand() {
    return imports.loadsByHand();
  }

  /** The first copy of a library such as libstdc++ to load is the one that all later files get. */
  public boolean comesBeforeFrameworks(String extension) {
    return imports.comesBeforeFrameworks(extension);
  }

  /** The other files that load, each with its {@link LinkFault#owner}. */
  public Map<String, String> extensions() {
    Map<String, String> files = new LinkedHashMap<>();
    imports.extensions().forEach(file -> files.put(file, LinkFault.IMPORT));
    String site =
        imports.mentioned().contains("torch") || !imports.built().isEmpty()
            ? site("torch").orElse(null)
            : null;
    if (site != null) {
      TorchExtensions torch = new TorchExtensions(python, site);
      for (Imports.Module module : imports.modules()) {
        if (module.installed && module.folder != null && module.need == Need.ALWAYS) {
          torch
              .operators(module.folder, module.name)
              .forEach(file -> files.putIfAbsent(file, LinkFault.TORCH_OPERATORS));
        }
      }
      torch.cached(imports.built()).forEach(file -> files.put(file, LinkFault.TORCH_CACHE));
    }
    return files;
  }

  /**
   * A library in a package that the program may import. That package may have loaded it in a way
   * that was not followed, and an extension that needs it then gets it by its soname.
   */
  public Optional<String> inPackages(String soname) {
    ModuleFinder finder = new ModuleFinder(python);
    List<String> folders = new ArrayList<>();
    for (String module : imports.mentioned()) {
      finder
          .folderOf(module)
          .ifPresent(
              site ->
                  Collections.addAll(folders, site + "/" + module, site + "/" + module + ".libs"));
    }
    for (int i = 0; i < Math.min(folders.size(), MOST_FOLDERS); i++) {
      for (String name : python.names(folders.get(i))) {
        if (name.equals(soname)) {
          return Optional.of(folders.get(i) + "/" + name);
        } else if (name.indexOf('.') < 0 && !name.equals("__pycache__")) {
          // Libraries are usually in a folder named for them, so those come first.
          folders.add(name.startsWith("lib") ? i + 1 : folders.size(), folders.get(i) + "/" + name);
        }
      }
    }
    return Optional.empty();
  }

  private Optional<String> site(String framework) {
    return firstEntry(entry -> root.has(entry + "/" + framework + "/__init__.py"))
        .or(() -> firstEntry(dir -> dir.endsWith("-packages") && root.has(dir + "/" + framework)));
  }

  private Optional<String> firstEntry(Predicate<String> test) {
    return python.path().stream().filter(test).findFirst();
  }

  private void addFiles(String framework, String site, List<String> files) {
    for (String start : OPENS.getOrDefault(framework, List.of())) {
      String folder = site + "/" + Paths.parent(start);
      python.names(folder).stream()
          .filter(name -> name.startsWith(Paths.name(start)) && name.matches(".*\\.so(\\.\\d+)?"))
          .findFirst()
          .ifPresent(name -> files.add(folder + "/" + name));
      // Recent releases then open each NVIDIA wheel by its path, even if another copy is loaded.
      if (start.endsWith("global_deps.")
          && root.text(site + "/torch/__init__.py", 1 << 18)
              .orElse("")
              .contains("_preload_cuda_deps()")) {
        for (ComponentKind kind : Catalogue.KINDS) {
          kind.sonames().stream()
              .flatMap(soname -> inWheels(soname).stream())
              .findFirst()
              .ifPresent(files::add);
        }
      }
    }
  }

  /** A library in one of NVIDIA's wheels. PyTorch looks there for what the loader cannot find. */
  public Optional<String> inWheels(String soname) {
    return python.path().stream()
        .flatMap(entry -> Wheels.library(root, entry, soname).stream())
        .findFirst();
  }
}
