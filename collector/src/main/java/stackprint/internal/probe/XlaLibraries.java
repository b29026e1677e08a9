package stackprint.internal.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Via;
import stackprint.internal.model.value.Paths;
import stackprint.internal.model.value.Version;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.loader.Loaded;
import stackprint.internal.probe.loader.Lookup;
import stackprint.internal.probe.loader.Search;
import stackprint.internal.probe.program.PythonEnvironment;

/** Opens the CUDA libraries that JAX and TensorFlow do not link, and ask for by name. */
record XlaLibraries(LoadTracker tracker, PythonEnvironment python, Loaded interpreter) {
  /** Returns the libraries that the framework would not find. */
  List<UnmetRequirement> open(Arch arch) {
    if (!python.imports("jax") && !python.imports("tensorflow")) {
      return List.of();
    }
    PackageList packages = python.packages();
    List<UnmetRequirement> unmet = new ArrayList<>();
    if (python.imports("jax")) {
      openForJax(packages, unmet);
    }
    // conda's builds link what they need.
    if (python.imports("tensorflow")
        && arch.uname().equals("x86_64")
        && !packages.conda().containsKey("tensorflow-base")
        && python.tensorflowBuild().orElse("cuda").equals("cuda")) {
      openForTensorflow(packages, unmet);
    }
    return unmet;
  }

  private void openForJax(PackageList packages, List<UnmetRequirement> unmet) {
    // Before plugins, jaxlib's version named its build: 0.1.70+cuda111, or 0.4.7+cuda11.cudnn805.
    String jaxlib = packages.versions().getOrDefault("jaxlib", "");
    Matcher build =
        Pattern.compile("\\+cuda(1\\d)(\\d)?(?:\\.cudnn(\\d)(\\d)\\d?)?$").matcher(jaxlib);
    if (build.find()) {
      String by = "jaxlib " + jaxlib;
      Loaded caller = caller("xla_extension.");
      String ending = build.group(1).equals("10") ? "10." + build.group(2) : build.group(1);
      List<String> sonames =
          new ArrayList<>(List.of("libcudart.so." + ending.replace("11", "11.0")));
      if (build.group(3) != null) {
        sonames.add("libcudnn.so." + build.group(3));
      }
      require(by, sonames, soname -> open(soname, caller, false), unmet);
      if (build.group(3) != null) {
        requireCudnn(by, build.group(3) + "." + build.group(4), unmet);
      }
      // Earlier releases have NCCL linked in.
      if (Version.of(jaxlib).atLeast("0.4.18")) {
        openNccl(caller, false, unmet);
      }
      return;
    }
    for (String major : List.of("13", "12")) {
      String name = "jax-cuda" + major + "-plugin";
      String plugin = packages.versions().get(name);
      if (plugin != null) {
        Loaded caller = caller("xla_cuda_plugin.");
        // Later plugins open NVIDIA's wheels by their paths, before the loader is asked.
        boolean wheelsFirst = Version.of(plugin).atLeast("0.6");
        boolean oldCudnn =
            Version.of(plugin).before("0.4.31") && !tracker.finds("libcudnn.so.9", caller);
        require(
            name + " " + plugin,
            List.of("libcudart.so." + major, oldCudnn ? "libcudnn.so.8" : "libcudnn.so.9"),
            soname -> open(soname, caller, wheelsFirst),
            unmet);
        openNccl(caller, wheelsFirst, unmet);
        return;
      }
    }
  }

  /** JAX starts without NCCL. XLA asks for it only at the first collective. */
  private void openNccl(Loaded caller, boolean wheelsFirst, List<UnmetRequirement> unmet) {
    if (!open("libnccl.so.2", caller, wheelsFirst)) {
      unmet.add(new UnmetRequirement("XLA", "libnccl.so.2", null, null));
    }
  }

  private void openForTensorflow(PackageList packages, List<UnmetRequirement> unmet) {
    Map<String, String> versions = packages.versions();
    Version release =
        Version.of(
            versions.getOrDefault("tensorflow-gpu", versions.getOrDefault("tensorflow", "")));
    // A vendor's own build has a suffix, and may be for any CUDA.
    // Before 2.1, the package named tensorflow is for CPUs.
    if (release.equals(release.withoutSuffix())
        && (versions.containsKey("tensorflow-gpu") || release.atLeast("2.1"))) {
      Table.read(XlaLibraries.class, "tensorflow-builds.tsv").stream()
          .filter(row -> release.atLeast(row.get("from")))
          .reduce((earlier, later) -> later)
          .filter(row -> !row.get("libraries").isEmpty())
          .ifPresent(
              row -> {
                String by = "tensorflow " + release;
                List<String> sonames = List.of(row.get("libraries").split(" "));
                require(by, sonames, this::openForTensorflow, unmet);
                requireCudnn(by, row.get("cudnn"), unmet);
              });
    }
  }

  /** TensorFlow reaches NVIDIA's wheels only through the search paths in its own files. */
  private boolean openForTensorflow(String soname) {
    Loaded framework = caller("libtensorflow_framework.");
    boolean found =
        framework == interpreter
            || python.loads().areByHand()
            || tracker.map().find(soname).isPresent()
            || Stream.of(
                    Paths.name(framework.path()),
                    "libtensorflow_cc.so.2",
                    "python/_pywrap_tensorflow_internal.so")
                .anyMatch(file -> finds(framework, file, soname));
    return found && open(soname, framework, false);
  }

  /** Whether the loader finds a library for a file in the framework's folder. */
  private boolean finds(Loaded framework, String file, String soname) {
    Search search = tracker.map().search();
    return search.first(framework.library().folder() + "/" + file, null)
            instanceof Lookup.Found asker
        && !(search.first(soname, new Loaded(asker.library(), asker.path(), null, interpreter))
            instanceof Lookup.Missing);
  }

  private void require(
      String by, List<String> sonames, Predicate<String> opens, List<UnmetRequirement> unmet) {
    for (String soname : sonames) {
      if (!opens.test(soname) && !python.loads().areByHand()) {
        unmet.add(new UnmetRequirement(by, soname, null, null));
      }
    }
  }

  private void requireCudnn(String by, String cudnn, List<UnmetRequirement> unmet) {
    tracker.map().find("libcudnn.so." + Version.of(cudnn).major()).stream()
        .flatMap(file -> tracker.components(file).stream())
        .map(Component::version)
        .filter(found -> found != null && found.fields() > 1 && found.before(cudnn))
        .forEach(
            found ->
                unmet.add(new UnmetRequirement(by, "cuDNN", ">=" + cudnn, String.valueOf(found))));
  }

  private boolean open(String soname, Loaded caller, boolean wheelsFirst) {
    boolean found = tracker.finds(soname, caller);
    Optional<String> wheel = python.loads().inWheels(soname);
    if (wheel.isPresent() && (wheelsFirst || !found)) {
      tracker.open(wheel.get(), caller, Via.PYTHON, null);
    } else if (found) {
      tracker.open(soname, caller, null, null);
    }
    return found || wheel.isPresent();
  }

  private Loaded caller(String start) {
    return tracker.map().files().stream()
        .filter(file -> Paths.name(file.path()).startsWith(start))
        .findFirst()
        .orElse(interpreter);
  }
}
