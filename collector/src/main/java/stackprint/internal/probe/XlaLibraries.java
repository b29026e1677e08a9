package stackprint.internal.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Via;
import stackprint.internal.model.value.Paths;
import stackprint.internal.model.value.Version;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.loader.Loaded;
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
        && !packages.conda().containsKey("tensorflow-base")) {
      openForTensorflow(packages, unmet);
    }
    return unmet;
  }

  private void openForJax(PackageList packages, List<UnmetRequirement> unmet) {
    // Before plugins, jaxlib's version named its build, as 0.4.7+cuda11.cudnn86 does.
    String jaxlib = packages.versions().getOrDefault("jaxlib", "");
    Matcher build = Pattern.compile("\\+cuda(1\\d)\\.cudnn(\\d)(\\d)$").matcher(jaxlib);
    if (build.find()) {
      String runtime = "libcudart.so." + build.group(1).replace("11", "11.0");
      String cudnn = build.group(2) + "." + build.group(3);
      openBoth("jaxlib " + jaxlib, caller("xla_extension."), runtime, cudnn, unmet);
      // Earlier releases have NCCL linked in.
      if (Version.of(jaxlib).atLeast("0.4.18")) {
        openNccl(caller("xla_extension."), false, unmet);
      }
      return;
    }
    for (String major : List.of("13", "12")) {
      String plugin = packages.versions().get("jax-cuda" + major + "-plugin");
      if (plugin != null) {
        Loaded caller = caller("xla_cuda_plugin.");
        // Later plugins open NVIDIA's wheels by their paths, before the loader is asked.
        boolean wheelsFirst = Version.of(plugin).atLeast("0.6");
        for (String soname : List.of("libcudart.so." + major, "libcudnn.so.9")) {
          open(soname, caller, wheelsFirst);
        }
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
          .filter(row -> !row.get("runtime").isEmpty())
          .ifPresent(
              row ->
                  openBoth(
                      "tensorflow " + release,
                      caller("libtensorflow_framework."),
                      row.get("runtime"),
                      row.get("cudnn"),
                      unmet));
    }
  }

  private void openBoth(
      String by, Loaded caller, String runtime, String cudnn, List<UnmetRequirement> unmet) {
    for (String soname : List.of(runtime, "libcudnn.so." + Version.of(cudnn).major())) {
      if (!open(soname, caller, false)) {
        unmet.add(new UnmetRequirement(by, soname, null, null));
      }
    }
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
