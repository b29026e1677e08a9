package stackprint.internal.diagnosis.listed;

import static stackprint.internal.diagnosis.listed.JobFacts.count;
import static stackprint.internal.diagnosis.listed.JobFacts.text;
import static stackprint.internal.diagnosis.listed.JobFacts.yes;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.diagnosis.gpu.Cuda;
import stackprint.internal.diagnosis.gpu.NoGpuCode;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.hardware.Gpu;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Version;

/** Those of the {@link JobFacts} that are about the job's GPUs. */
record GpuFacts(NodeGroup node, JobFacts facts) {
  /** The graphics in AMD's desktop CPUs. */
  private static final String INTEGRATED = "AMD Radeon( \\d{3}M)? Graphics";

  /** Packages that are of no use without a GPU, on a node that has some. */
  private static final List<String> GPU_PACKAGES =
      List.of("vllm", "sglang", "pycuda", "cupy", "cupy-cuda11x", "cupy-cuda12x", "cupy-cuda13x");

  @Nullable String find(String name) {
    List<Gpu> gpus = node.jobGpus().seesNone() ? List.of() : node.gpus();
    return switch (name) {
      case "gpu" -> gpus.isEmpty() ? null : gpus.get(0).label();
      case "vendor" -> gpus.isEmpty() ? null : gpus.get(0).vendor();
      case "capability" ->
          text(
              gpus.stream()
                  .flatMap(gpu -> NoGpuCode.capability(gpu).stream())
                  .max(Comparator.naturalOrder()),
              null);
      case "gpus-seen" -> gpus.isEmpty() || !node.identified() ? null : count(gpusSeen());
      case "gpus-in-job" ->
          count(
              node.ranks().count("SLURM_GPUS_ON_NODE") * node.ranks().count("SLURM_JOB_NUM_NODES"));
      case "gpus-shared" -> count(gpusShared(gpus));
      case "even-shares" -> yes(sharesEvenly());
      case "uses-rocm-part" -> yes(usesRocmPart());
      case "gpus-for-tests" ->
          count(facts.number("--gpus-each") * Math.max(1, facts.number("tasks-on-node")));
      case "integrated-gpu" ->
          node.jobGpus().models().stream()
              .filter(model -> model.matches(INTEGRATED) && node.jobGpus().models().size() > 1)
              .findFirst()
              .orElse(null);
      case "mixed-gpus" -> mixedModels(gpus);
      case "code-for-gpu" -> codeFor(gpus);
      case "driver-cuda" -> text(Cuda.surelyNewest(node), null);
      case "first-cuda" -> firstCuda();
      case "given-no-gpu" -> yes(isGivenNoGpu());
      case "node-has-no-gpu" -> yes(node.jobGpus().nodeHasNone());
      case "node-gpus" -> count(node.gpus().size());
      case "gpu-package" -> GPU_PACKAGES.stream().filter(node::imports).findFirst().orElse(null);
      case "gpu-framework" -> gpuFramework();
      case "gpu-by-local-rank" -> yes(picksGpuByLocalRank());
      case "one-gpu-each" -> yes(hasOneGpuEach(gpus));
      case "slurm-binds-gpus" -> yes(hasOneGpuEach(gpus) && slurmBindsGpus());
      case "runs-cuda" ->
          yes(
              !gpus.isEmpty()
                  && !node.anyProgram()
                  && node.view() != View.HOST
                  && node.usage().runsCuda());
      case "runs-nccl" -> yes(node.uses(Software.NCCL, Software.RCCL) && node.usage().runsNccl());
      case "ranks-use-nccl" -> yes(ranksUseNccl());
      case "nvswitches" -> count(Objects.requireNonNullElse(node.hardware().nvswitches(), 0));
      case "nvlink" ->
          yes(
              facts.get("nvswitches") != null
                  || String.valueOf(facts.get("gpu")).matches(".*(SXM|HBM3).*"));
      case "torch-cuda-major" ->
          text(
              node.component(Software.PYTORCH)
                  .map(torch -> torch.built().cuda())
                  .filter(Version::numbered)
                  .map(Version::major),
              null);
      case "nvcc" -> node.start().nvcc();
      case "wheel-ptxas" ->
          Optional.ofNullable(facts.installed("nvidia-cuda-nvcc-cu12"))
              .orElseGet(() -> facts.installed("nvidia-cuda-nvcc-cu11"));
      case "rocr-count" -> count(listed("ROCR_VISIBLE_DEVICES"));
      case "first-hip-device" ->
          Stream.of("$HIP_VISIBLE_DEVICES", "$CUDA_VISIBLE_DEVICES")
              .map(facts::get)
              .filter(Objects::nonNull)
              .findFirst()
              .map(list -> list.split(",", -1)[0])
              .orElse(null);
      default -> throw new IllegalArgumentException("there is no fact " + name);
    };
  }

  /** Which GPUs a mask leaves is not known, so the job must see them all. */
  private @Nullable String mixedModels(List<Gpu> gpus) {
    return node.jobGpus().models().size() > 1
            && facts.number("gpus-seen") == gpus.size()
            && gpus.stream().allMatch(gpu -> gpu.model() != null && gpu.vendor().equals("nvidia"))
        ? String.join(" and ", node.jobGpus().models())
        : null;
  }

  /** srun and mpirun do not set LOCAL_RANK, so a script with a default for it takes GPU 0. */
  private boolean picksGpuByLocalRank() {
    return facts.get("code:device-by-local-rank") != null
        && facts.get("code:rank-wrapped") == null
        && (facts.get("code:rank-defaults") == null
            || Stream.of("code:reads-task-rank", "$WORLD_SIZE", "$LOCAL_WORLD_SIZE")
                .anyMatch(name -> facts.get(name) != null));
  }

  private boolean isGivenNoGpu() {
    String share = facts.get("--share-without-gpu");
    return node.jobGpus().wasGivenNone()
        || "part".equals(share)
        || ((share != null || node.start().has(Circumstance.ON_COMPUTE_NODE))
            && node.jobGpus().nodeHasNone());
  }

  /** The framework that would take a GPU if it saw one, and otherwise runs on the CPU. */
  private @Nullable String gpuFramework() {
    if (facts.get("code:prefers-gpu") != null
        && node.uses(Software.PYTORCH)
        && (facts.get("torch-cuda-major") != null || node.uses(Software.HIP))) {
      return "PyTorch";
    }
    return node.usage().jaxStartsCuda() && facts.get("code:sets-gpu-use") == null ? "JAX" : null;
  }

  /** The best that the program's own file has for any of the GPUs: machine, ptx or none. */
  private @Nullable String codeFor(List<Gpu> gpus) {
    String listed = facts.get("--gpu-code");
    List<Version> kinds = gpus.stream().flatMap(gpu -> NoGpuCode.capability(gpu).stream()).toList();
    if (listed == null || gpus.isEmpty() || kinds.size() < gpus.size()) {
      return null;
    }
    List<String> code = List.of(listed.split(", ?"));
    if (kinds.stream().anyMatch(kind -> NoGpuCode.hasMachineCode(code, kind))) {
      return "machine";
    }
    return kinds.stream().anyMatch(kind -> NoGpuCode.hasPtx(code, kind)) ? "ptx" : "none";
  }

  /** The first release of CUDA whose compiler knows the job's GPUs. */
  private @Nullable String firstCuda() {
    return switch (Objects.requireNonNullElse(facts.get("capability"), "")) {
      case "8.0" -> "11.0";
      case "8.6" -> "11.1";
      case "8.9", "9.0" -> "11.8";
      case "10.0", "12.0" -> "12.8";
      default -> null;
    };
  }

  private int gpusSeen() {
    int amd =
        listed("HIP_VISIBLE_DEVICES") > 0
            ? listed("HIP_VISIBLE_DEVICES")
            : listed("ROCR_VISIBLE_DEVICES");
    return amd > 0 && node.gpus().get(0).vendor().equals("amd") ? amd : node.jobGpus().visible();
  }

  /** How many GPUs the node's MPI ranks have between them, if they outnumber those; or else 0. */
  private int gpusShared(List<Gpu> gpus) {
    // MIG instances and the partitions of an MI300 are more devices than the node lists.
    if (facts.get("is:GPU_PROGRAM") == null
        || facts.get("is:GPU_SHARING_SET_UP") != null
        || facts.get("is:STEP_SHELL") != null
        || String.valueOf(facts.get("$CUDA_VISIBLE_DEVICES")).contains("MIG-")
        || String.valueOf(facts.get("gpu")).matches(".*MI3\\d\\d.*")) {
      return 0;
    }
    // Where each task is bound to its own GPUs, Slurm's count may be that of one task.
    boolean bound =
        Stream.of("$SLURM_GPUS_PER_TASK", "$SLURM_GPU_BIND", "$SLURM_TRES_BIND")
            .anyMatch(name -> facts.get(name) != null);
    int given = bound ? 0 : facts.number("$SLURM_GPUS_ON_NODE");
    int all = given > 0 ? Math.min(given, gpus.size()) : gpus.size();
    return facts.number("tasks-on-node") > all ? all : 0;
  }

  /** One rank more is often a leader, which hands out the work and uses no GPU. */
  private boolean sharesEvenly() {
    int gpus = facts.number("gpus-shared");
    int ranks = facts.number("tasks-on-node");
    return gpus > 1 ? ranks % gpus <= 1 : ranks == gpus + 1;
  }

  /** Whether the job will run the part of it that has no code for its AMD GPUs. */
  private boolean usesRocmPart() {
    if ("RCCL".equals(facts.get("--rocm-part"))) {
      return ranksUseNccl();
    }
    if (node.uses(Software.PYTORCH)) {
      return node.jobGpus().wasGivenSome()
          || Stream.of("code:cuda", "code:nccl", "code:prefers-gpu", "gpu-package")
              .anyMatch(sign -> facts.get(sign) != null);
    }
    return !node.uses(Software.JAX) || !"cpu".equals(facts.get("$JAX_PLATFORMS"));
  }

  private int listed(String variable) {
    String devices = facts.get("$" + variable);
    return devices == null ? 0 : devices.split(",", -1).length;
  }

  /** Several tasks share a node with several GPUs, and this one is shown a single GPU. */
  private boolean hasOneGpuEach(List<Gpu> gpus) {
    return gpus.size() > 1
        && node.identified()
        && node.ranks().tasksOnNode() > 1
        && node.ranks().workersOnNode() == 0
        && gpusSeen() == 1;
  }

  /** In a cgroup that holds one GPU, that GPU has the number 0. */
  private boolean slurmBindsGpus() {
    String binding = facts.get("$SLURM_GPU_BIND") + " " + facts.get("$SLURM_TRES_BIND");
    return (facts.get("$SLURM_GPUS_PER_TASK") != null
            || binding.matches(".*(per_task|single|closest|map_gpu).*"))
        && !binding.contains("none")
        && "0".equals(facts.get("$CUDA_VISIBLE_DEVICES"))
        && !node.start().has(Circumstance.DEVICES_SHARED);
  }

  /** A framework maps NCCL even in tasks that have nothing to do with each other. */
  private boolean ranksUseNccl() {
    return facts.get("runs-nccl") != null
        && (!node.isFramework()
            || node.ranks().world() > 1
            || node.ranks().workersOnNode() > 1
            || node.start().code().containsKey("nccl")
            || Stream.of(
                    "--tensor-parallel",
                    "code:tensor-parallel",
                    "code:devices",
                    "--processes",
                    "--world")
                .map(facts::get)
                .anyMatch(count -> count != null && Version.of(count).atLeast("2")));
  }
}
