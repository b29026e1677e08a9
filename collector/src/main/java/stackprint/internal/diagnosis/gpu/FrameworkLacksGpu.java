package stackprint.internal.diagnosis.gpu;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.IdentityRule;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Software;

/** The job has GPUs, and its framework cannot use them. */
public final class FrameworkLacksGpu implements IdentityRule {
  /** With one of these, the job may compute on the GPU whatever its framework can do. */
  private static final String USE_GPUS = "cupy|cudf|vllm|paddle|pycuda|warp";

  /** An option such as --device cuda may be meant for one of these. */
  private static final String MAY_USE_GPUS =
      "onnxruntime|ctranslate2|faster_whisper|tensorrt|llama_cpp|xgboost|lightgbm|catboost|openmm|numba";

  @Override
  public List<Fault> faults(NodeGroup node) {
    if (node.gpus().isEmpty() || node.jobGpus().seesNone() || node.python().isEmpty()) {
      return List.of();
    }
    boolean amd = node.gpus().stream().allMatch(gpu -> gpu.vendor().equals("amd"));
    PackageList packages = node.python().orElseThrow();
    // A job may load its data with one framework, on the CPU, and compute with another.
    List<Optional<Fault>> frameworks = new ArrayList<>();
    // A package such as transformers imports PyTorch in a way that is not seen.
    if (node.imports("torch") || (node.uses(Software.PYTORCH) && isAsked(node))) {
      frameworks.add(ofPytorch(node, amd));
    }
    if (node.imports("jax")) {
      frameworks.add(ofJax(node, packages, amd));
    }
    if (Stream.of("tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tensorflow-rocm", "tf-nightly")
        .anyMatch(node::imports)) {
      frameworks.add(ofTensorflow(node, amd));
    }
    Optional<Fault> cupy = amd ? Optional.empty() : ofCupy(node);
    if (cupy.isPresent()) {
      return List.of(cupy.get());
    }
    if (frameworks.isEmpty()
        || frameworks.stream().anyMatch(Optional::isEmpty)
        || mayImport(node, USE_GPUS)) {
      return List.of();
    }
    return List.of(
        frameworks.get(0).orElseThrow().atMost(wantsGpu(node) ? Severity.WARNING : Severity.NOTE));
  }

  private static boolean mayImport(NodeGroup node, String modules) {
    return Fields.list(node.libraries().imports()).stream()
        .anyMatch(one -> one.module().matches(modules));
  }

  /** Whether the code or the command names a GPU as the device to use. */
  private static boolean isAsked(NodeGroup node) {
    Map<String, String> code = node.start().code();
    return (code.containsKey("cuda") || code.containsKey("asks-for-gpu"))
        && !mayImport(node, MAY_USE_GPUS);
  }

  private static boolean wantsGpu(NodeGroup node) {
    Map<String, String> code = node.start().code();
    if (code.containsKey("cuda") || code.containsKey("nccl")) {
      return true;
    }
    if (code.containsKey("declines-gpu")) {
      return false;
    }
    if (node.jobGpus().wasGivenSome()
        || isAsked(node)
        || String.join(",", node.ownValues("JAX_PLATFORMS")).matches(".*(cuda|rocm|gpu).*")) {
      return true;
    }
    // Nobody installs these builds for their CPU.
    boolean builtForGpus =
        node.imports("tensorflow-gpu")
            || (node.imports("jax") && !unopenedBy(node, "jax").isEmpty());
    return (code.containsKey("looks-for-gpu") || builtForGpus)
        && !code.containsKey("may-hide-gpu")
        && !node.start().options().containsKey("share-without-gpu")
        && hasGpuForComputing(node);
  }

  /** A GPU with no driver, or the graphics in a desktop's CPU, is not one that the user expects. */
  private static boolean hasGpuForComputing(NodeGroup node) {
    return node.component(Software.NVIDIA_DRIVER).isPresent()
        || node.gpus().stream()
            .anyMatch(gpu -> gpu.vendor().equals("amd") && !gpu.label().endsWith("Graphics"));
  }

  private static Optional<Fault> ofCupy(NodeGroup node) {
    return unopenedBy(node, "cupy").stream()
        .findFirst()
        .map(
            one ->
                Fault.warning(
                    "%s opens %s, which the loader does not find. The job will stop when CuPy compiles a kernel."
                        .formatted(one.by(), one.name()),
                    "load the CUDA toolkit of that release, or install the CuPy for the one that is loaded"));
  }

  private static Optional<Fault> ofPytorch(NodeGroup node, boolean amd) {
    Component torch = node.component(Software.PYTORCH).orElse(null);
    if (torch == null
        || !node.libraries().unknown().isEmpty()
        || !node.libraries().links().isEmpty()) {
      return Optional.empty();
    }
    boolean cuda = torch.built().cuda() != null || node.uses(Software.CUDA_RUNTIME, Software.NCCL);
    boolean rocm =
        node.uses(Software.HIP, Software.RCCL) || String.valueOf(torch.version()).contains("rocm");
    return (amd ? rocm : cuda)
        ? Optional.empty()
        : Optional.of(
            fault(
                    Words.named(torch)
                        + " was built for "
                        + (cuda ? "CUDA" : rocm ? "ROCm" : "CPUs only"),
                    "install PyTorch's build for " + (amd ? "ROCm" : "CUDA"))
                .becauseOf(torch));
  }

  private static Optional<Fault> ofJax(NodeGroup node, PackageList packages, boolean amd) {
    String kind = amd ? "rocm" : "cuda";
    String jaxlib = packages.versions().get("jaxlib");
    if (jaxlib == null || node.ownValues("JAX_PLATFORMS").contains("cpu")) {
      return Optional.empty();
    }
    // A jaxlib from conda, or built by the site, may support GPUs even though no package name shows
    // it.
    boolean supported =
        jaxlib.contains(kind)
            || packages.versions().keySet().stream()
                .anyMatch(name -> name.startsWith("jax-" + kind))
            || packages.conda().containsKey("cudnn")
            || node.uses(amd ? Software.HIP : Software.CUDA_RUNTIME)
            || node.settings().launch().modules().stream()
                .anyMatch(module -> module.matches("(?i).*jax.*"));
    return supported
        ? unopened(node, "jax")
        : Optional.of(
            fault(
                "JAX has no plugin for " + (amd ? "ROCm" : "CUDA"),
                amd
                    ? "install the jax-rocm plugin and pjrt packages"
                    : "install jax[cuda12] or jax[cuda13]"));
  }

  private static Optional<Fault> ofTensorflow(NodeGroup node, boolean amd) {
    if (node.imports("tensorflow-cpu")) {
      return Optional.of(
          fault("tensorflow-cpu was built for CPUs only", "install tensorflow in its place"));
    }
    String build = node.start().options().get("tensorflow-build");
    if (build != null && !build.equals(amd ? "rocm" : "cuda")) {
      return Optional.of(
          fault(
              "TensorFlow was built for "
                  + Map.of("cuda", "CUDA", "rocm", "ROCm").getOrDefault(build, "CPUs only"),
              amd
                  ? "install tensorflow-rocm in its place"
                  : "install tensorflow[and-cuda], or conda's build for CUDA"));
    }
    // A package from conda or a site's module may be a GPU build under the same name.
    PackageList packages = node.python().orElseThrow();
    String release = packages.versions().getOrDefault("tensorflow", "");
    if (release.matches("1\\.(\\d|1[0-4])\\.\\d+|2\\.0\\.\\d+")
        && !packages.versions().containsKey("tensorflow-gpu")
        && !packages.conda().containsKey("tensorflow-base")
        && node.settings().launch().modules().isEmpty()
        && !node.uses(Software.CUDA_RUNTIME, Software.CUDA_DRIVER, Software.HIP)) {
      return Optional.of(
          fault(
              "The wheel of tensorflow " + release + " is for CPUs only",
              "install tensorflow-gpu in its place"));
    }
    return amd ? Optional.empty() : unopened(node, "tensorflow");
  }

  private static List<UnmetRequirement> unopenedBy(NodeGroup node, String framework) {
    return node.start().unmet().stream()
        .filter(one -> one.found() == null && one.by().startsWith(framework))
        .toList();
  }

  private static Optional<Fault> unopened(NodeGroup node, String framework) {
    List<UnmetRequirement> missing = unopenedBy(node, framework);
    boolean wheels =
        node.python().orElseThrow().versions().keySet().stream()
            .anyMatch(name -> name.startsWith("nvidia-cudnn"));
    String fix =
        "load the CUDA and cuDNN of those releases, or put their folder in LD_LIBRARY_PATH"
            + (wheels ? "; pip's copies are in site-packages/nvidia/*/lib" : "");
    String names = Words.and(missing.stream().map(UnmetRequirement::name).toList());
    return missing.stream()
        .findFirst()
        .map(
            first ->
                fault(first.by() + " opens " + names + ", which the loader does not find", fix));
  }

  private static Fault fault(String cause, String fix) {
    return Fault.warning(
        cause + ", so it cannot use the node's GPUs. The job will run on the CPU, or stop.", fix);
  }
}
