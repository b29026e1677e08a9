package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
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
          List.of("cupy_backends/cuda/api/runtime."),
          "mpi4py",
          List.of("mpi4py/MPI.cpython", "mpi4py/MPI.abi3"));

  private static final int MOST_FOLDERS = 400;

  /** From 4.1, mpi4py's wheels open the first of these, and then the module that fits it. */
  private static final List<String> MPI_NAMES =
      List.of("libmpi.so", "libmpi.so.12", "libmpi.so.40");

  private final Python python;
  private final Root root;
  private final Imports imports;

  PythonLoads(Python python, Imports imports) {
    this.imports = imports;
    this.python = python;
    this.root = python.root();
  }

  /**
   * The frameworks' files, as paths or as names for the loader. Where there is no script to read,
   * the first framework that is installed is assumed.
   *
   * @param exists whether the interpreter could open a path or a name
   */
  public List<String> files(Predicate<String> exists) {
    List<String> imported = FrameworkImports.of(python, imports.modules());
    if (imported.isEmpty() && !imports.isWhole()) {
      imported =
          FrameworkImports.ALL.stream().filter(name -> site(name).isPresent()).limit(1).toList();
    }
    List<String> files = new ArrayList<>();
    for (String framework : imported) {
      String site = site(framework).orElse(null);
      if (site != null) {
        addFiles(framework, site, files);
        if (root.has(site + "/" + framework + "/_mpiabi.py")) {
          mpi(site, exists).ifPresent(files::add);
        }
      }
    }
    return files;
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

  /** The environment's own lib folder comes before the loader's search. */
  private static Optional<String> mpi(String site, Predicate<String> exists) {
    String lib = Paths.parent(Paths.parent(site));
    return Stream.concat(MPI_NAMES.stream().map(name -> lib + "/" + name), MPI_NAMES.stream())
        .filter(exists)
        .findFirst();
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
