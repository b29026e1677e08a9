package stackprint.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.internal.diagnosis.Judged.job;
import static stackprint.internal.diagnosis.Rig.cpu;
import static stackprint.internal.diagnosis.Rig.gpu;
import static stackprint.internal.model.report.Severity.ERROR;
import static stackprint.internal.model.report.Severity.NOTE;
import static stackprint.internal.model.report.Severity.WARNING;

import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.hardware.Gpu;
import stackprint.internal.model.hardware.Hardware;
import stackprint.internal.model.settings.AllowList;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.stack.Via;
import stackprint.internal.model.stack.View;

class GpuRulesTest {
  private static Rig compat(String kernel, String libcuda) {
    return gpu()
        .driver(kernel)
        .has("cuda-driver " + libcuda, "/usr/local/cuda/compat/libcuda.so.1", Via.LD_LIBRARY_PATH)
        .built(Software.CUDA_DRIVER, Feature.FORWARD_COMPAT);
  }

  @Test
  void userSpaceMustMatchTheKernelModule() {
    Rig upgraded =
        gpu()
            .has("nvidia-driver 565.57.01")
            .with(rig -> rig.nvmlError = "Driver/library version mismatch");
    upgraded
        .twice()
        .finds(
            "driver-mismatch",
            ERROR,
            "565.57.01",
            "libcuda 570.86.15 and NVML 570.86.15",
            "reboot");
    upgraded.as(View.HOST).alone().finds("driver-mismatch", ERROR);
    job(gpu(), gpu().has("nvml 570.86.10"))
        .finds("driver-mismatch", ERROR, "gpu02: ", "error 18")
        .blames("gpu02");
  }

  @Test
  void aJobWithoutCudaIsNotToldOfTheDriver() {
    gpu()
        .has("nvidia-driver 565.57.01")
        .without(Software.NCCL)
        .without(Software.CUDA_DRIVER)
        .twice()
        .isQuiet();
  }

  @Test
  void forwardCompatibilityWorksOnlyForwardAndInADataCentre() {
    compat("535.129.03", "570.86.15").nccl("2.27.7", "12.8").twice().isQuiet();
    compat("570.86.15", "570.86.15").twice().isQuiet();
    compat("580.178.04", "580.95.05")
        .twice()
        .finds(
            "forward-compat", ERROR, "803", "take /usr/local/cuda/compat out of LD_LIBRARY_PATH");
    compat("535.129.03", "570.86.15")
        .gpus(1, "NVIDIA GeForce RTX 4090")
        .alone()
        .finds("forward-compat", ERROR, "804");
  }

  @Test
  void aStubMattersWhereThereAreGpus() {
    gpu()
        .has("cuda-driver")
        .built(Software.CUDA_DRIVER, Feature.STUB)
        .twice()
        .finds("stub-library", ERROR, "libcuda", "stub");
    gpu()
        .has("nvml")
        .built(Software.NVML, Feature.STUB)
        .twice()
        .finds("stub-library", ERROR, "NVML");
    cpu()
        .has("pytorch 2.8.0")
        .has("cuda-driver")
        .built(Software.CUDA_DRIVER, Feature.STUB)
        .twice()
        .isQuiet();
  }

  @Test
  void gpusThatTheJobCannotReachAreTold() {
    gpu().lacks(Software.NVIDIA_DRIVER).twice().finds("driver-unusable", ERROR, "not loaded");
    gpu()
        .with(rig -> rig.nvmlError = "GPU is lost")
        .twice()
        .finds("driver-unusable", WARNING, "GPU is lost");
    Rig container = gpu().lacks(Software.CUDA_DRIVER);
    container.alone().isQuiet();
    container
        .with(rig -> rig.ownVariables.put("CUDA_VISIBLE_DEVICES", "0"))
        .alone()
        .finds("driver-unusable", WARNING, "--nv");
  }

  @Test
  void nvswitchesNeedTheDriversOwnFabricManager() {
    BiFunction<String, Boolean, Rig> dgx =
        (version, running) ->
            gpu()
                .has("fabric-manager " + version)
                .with(
                    rig -> {
                      rig.nvswitches = 4;
                      rig.managerRunning = running;
                    });
    dgx.apply("570.86.15", true).twice().isQuiet();
    dgx.apply("570.86.15", false).twice().finds("fabric-manager-down", ERROR, "not running");
    dgx.apply("570.124.06", false)
        .twice()
        .finds("fabric-manager-down", ERROR, "570.124.06 does not match driver 570.86.15");
    dgx.apply("570.124.06", true).twice().notes("fabric-manager-down", "will not start again");
    dgx.apply("0", false)
        .lacks(Software.FABRIC_MANAGER)
        .twice()
        .finds("fabric-manager-down", ERROR, "not installed");
    gpu().has("fabric-manager 550.54.15").twice().isQuiet();
  }

  @ParameterizedTest
  @CsvSource({
    "12.2, 535.54.03, quiet",
    "11.8, 580.95.05, quiet",
    "12.9, 535.54.03, note",
    "12.4, 525.60.13, note",
    "12.0, 520.61.05, error",
    "13.0, 570.86.15, error",
    "11.8, 450.51.06, error",
    "10.2, 418.39, error",
    "14.0, 620.10, quiet"
  })
  void cudaIsHeldAgainstTheDriverWithMinorVersionCompatibility(
      String cuda, String driver, String outcome) {
    Judged judged = gpu().driver(driver).has("cuda-runtime " + cuda).twice();
    switch (outcome) {
      case "error" -> judged.finds("cuda-too-new", ERROR, cuda, driver);
      case "note" -> judged.notes("cuda-too-new", "minor-version");
      default ->
          assertThat(judged.report().findings())
              .noneMatch(finding -> finding.rule().equals("cuda-too-new"));
    }
  }

  @Test
  void aBuildNeedsMachineCodeOrPtxForTheGpu() {
    gpu()
        .nccl("2.27.7", "12.4", "sm_70", "sm_80")
        .twice()
        .finds("no-gpu-code", ERROR, "H100", "sm_90", "sm_70 and sm_80");
    gpu().nccl("2.27.7", "12.4", "sm_80", "compute_80").twice().notes("no-gpu-code", "PTX");
    gpu()
        .driver("535.54.03")
        .nccl("2.27.7", "12.4", "sm_80", "compute_80")
        .twice()
        .finds("no-gpu-code", ERROR, "too old to compile");
    gpu().gpus(8, "NVIDIA L40S").nccl("2.27.7", "12.4", "sm_80").twice().isQuiet();
    gpu()
        .gpus(8, "Tesla V100-SXM2-32GB")
        .driver("580.95.05")
        .nccl("2.28.9", "13.0")
        .twice()
        .finds("no-gpu-code", ERROR, "CUDA 13.0");
    gpu()
        .gpus(8, "NVIDIA B200")
        .nccl("2.27.7", "12.8", "sm_90")
        .twice()
        .finds("no-gpu-code", ERROR);
  }

  @Test
  void aGpuThatTheJobMayNotHaveBeenGivenNeedsNoCode() {
    Supplier<Rig> withDisplay =
        () ->
            gpu()
                .nccl("2.27.7", "12.8", "sm_90")
                .with(rig -> rig.gpus.add(new Gpu("nvidia", "Tesla P4", null, null, null)));
    withDisplay.get().twice().finds("no-gpu-code", ERROR, "Tesla P4");
    withDisplay
        .get()
        .with(rig -> rig.ownVariables.put("CUDA_VISIBLE_DEVICES", "0"))
        .twice()
        .notes("no-gpu-code", "Tesla P4");
  }

  @Test
  void aFrameworkThatHidesTheGpusFromItselfStartsNoCuda() {
    Supplier<Rig> tooNew =
        () -> gpu().has("pytorch 2.11.0").nccl("2.28.9", "13.0").has("cuda-runtime 13.0.96");
    tooNew.get().twice().finds("cuda-too-new", ERROR);
    for (String none : List.of("", "-1", "NoDevFiles")) {
      tooNew
          .get()
          .with(
              rig -> rig.variables.putAll(AllowList.ofStack(Map.of("CUDA_VISIBLE_DEVICES", none))))
          .twice()
          .isQuiet();
    }
    assertThat(AllowList.ofStack(Map.of("CUDA_VISIBLE_DEVICES", "0"))).isEmpty();
  }

  @Test
  void aStepThatSlurmGaveNoGpuStartsNeitherCudaNorNccl() {
    Map<String, Supplier<Rig>> faults =
        Map.of(
            "cuda-too-new", () -> gpu().has("cuda-runtime 13.0.96"),
            "no-gpu-code", () -> gpu().nccl("2.27.7", "12.4", "sm_80"),
            "driver-mismatch", () -> gpu().has("nvidia-driver 565.57.01"),
            "no-such-interface", () -> gpu().set("NCCL_SOCKET_IFNAME=hsn"),
            "memlock-low", () -> gpu().with(rig -> rig.memlock = 64 << 10));
    faults.forEach(
        (rule, node) -> {
          node.get().has("pytorch 2.8.0").twice().finds(rule, ERROR);
          node.get().has("pytorch 2.8.0").cpuOnly().twice().isQuiet();
          node.get().cpuOnly().twice().isQuiet();
        });
    gpu().with(rig -> rig.acs = true).cpuOnly().twice().isQuiet();
  }

  @Test
  void aCheckWithNoGpuSaysWhatItLeftOut() {
    Supplier<Rig> upgraded = () -> gpu().has("nvidia-driver 565.57.01").anyProgram();
    upgraded.get().checked().finds("driver-mismatch", ERROR);
    upgraded.get().cpuOnly().checked().notes("not-checked", "Slurm gave this step no GPU");
  }

  @Test
  void boardsWithNvlinkSendNothingOverPci() {
    Function<String, Judged> translating =
        model -> gpu().gpus(4, model).with(rig -> rig.iommu = Hardware.Iommu.TRANSLATED).alone();
    translating.apply("NVIDIA H200 NVL").finds("iommu-on", WARNING);
    translating.apply("NVIDIA H200").isQuiet();
    translating.apply("NVIDIA B200").isQuiet();
  }

  @Test
  void gpudirectNeedsPeermemOrDmaBuf() {
    Supplier<Rig> bare =
        () ->
            gpu()
                .with(
                    rig -> {
                      rig.modules.remove("nvidia_peermem");
                      rig.peerMemory.clear();
                    });
    bare.get().twice().finds("gpudirect-off", WARNING, "nvidia_peermem", "open kernel module");
    bare.get().alone().isQuiet();
    Supplier<Rig> wrapped =
        () ->
            bare.get()
                .as(View.PREDICTED)
                .without(Software.NCCL)
                .with(rig -> rig.unfollowed = "it is a script");
    assertThat(wrapped.get().twice().report().findings())
        .filteredOn(found -> found.rule().equals("gpudirect-off"))
        .singleElement()
        .matches(found -> found.severity() == NOTE);
    assertThat(
            wrapped
                .get()
                .with(rig -> rig.variables.put("NCCL_DEBUG", "INFO"))
                .twice()
                .report()
                .findings())
        .anyMatch(found -> found.rule().equals("gpudirect-off") && found.severity() == WARNING);
    bare.get().built(Software.NVIDIA_DRIVER, Feature.OPEN_MODULE).twice().isQuiet();
    bare.get()
        .built(Software.NVIDIA_DRIVER, Feature.OPEN_MODULE)
        .has("kernel 5.4.0")
        .twice()
        .finds("gpudirect-off", WARNING, "Linux 5.12");
    gpu().with(rig -> rig.peerMemory.clear()).twice().isQuiet();
    gpu()
        .nccl("2.22.3")
        .with(rig -> rig.peerMemory.clear())
        .twice()
        .finds("gpudirect-off", WARNING, "2.23.4");
  }

  @Test
  void efaNeedsTheOpenModuleOnNewerKernels() {
    Function<String, Rig> on =
        kernel -> Rig.efa().has("kernel " + kernel).with(rig -> rig.modules.add("efa"));
    on.apply("5.10.201-191.748.amzn2.x86_64").twice().finds("gpudirect-off", WARNING, "EFA 1.29.0");
    on.apply("6.8.0-1021-aws").twice().finds("gpudirect-off", WARNING, "proprietary");
    on.apply("5.10.192-183.736.amzn2.x86_64").twice().isQuiet();
    on.apply("5.15.0-1036-aws").twice().isQuiet();
    on.apply("6.1.52").alone().isQuiet();
    on.apply("6.1.52").built(Software.NVIDIA_DRIVER, Feature.OPEN_MODULE).twice().isQuiet();
    on.apply("6.1.52").with(rig -> rig.modules.add("efa_nv_peermem")).twice().isQuiet();
    on.apply("6.1.52").with(rig -> rig.product = "g5.48xlarge").twice().isQuiet();
  }

  @Test
  void acsIsAFaultOnBareMetalOnly() {
    Rig rig = gpu().with(node -> node.acs = true);
    rig.twice().finds("acs-on", WARNING, "ACS");
    rig.with(node -> node.virtual = true).twice().isQuiet();
  }

  @Test
  void aTranslatingIommuMattersToGpusOnPci() {
    Function<String, Rig> translated =
        model -> gpu().gpus(4, model).with(rig -> rig.iommu = Hardware.Iommu.TRANSLATED);
    translated.apply("NVIDIA A40").alone().finds("iommu-on", WARNING, "iommu=pt");
    translated.apply("NVIDIA A40").set("NCCL_P2P_DISABLE=1").alone().isQuiet();
    translated.apply("NVIDIA A100-SXM4-80GB").twice().notes("iommu-on", "RDMA");
    translated
        .apply("NVIDIA A40")
        .with(rig -> rig.iommu = Hardware.Iommu.PASSTHROUGH)
        .alone()
        .isQuiet();
  }

  @Test
  void aSmallDevShmMattersWithSeveralGpus() {
    Rig container = gpu().with(rig -> rig.shm = 64L << 20);
    container.alone().finds("shm-too-small", WARNING, "64 MiB");
    Step seen = Step.of(List.of(container.named("gpu01")));
    Judged.of(new Step(seen.view(), seen.groups(), Map.of(), seen.expected(), false, null))
        .isQuiet();
    container.with(rig -> rig.ownVariables.put("CUDA_VISIBLE_DEVICES", "3")).alone().isQuiet();
  }

  @Test
  void jaxStartsCudaIfItsPluginIsInstalledAndAllowed() {
    Supplier<Rig> stopped =
        () ->
            cpu()
                .gpus(8, "NVIDIA H100 80GB HBM3")
                .has("jax 0.8.0")
                .has("fabric-manager 570.86.15")
                .as(View.PREDICTED)
                .with(rig -> rig.nvswitches = 4)
                .with(rig -> rig.managerRunning = false);
    Consumer<Rig> plugin = rig -> rig.packages.put("jax-cuda12-plugin", "0.8.0");
    stopped.get().with(plugin).alone().finds("fabric-manager-down", ERROR);
    stopped.get().with(plugin).own("JAX_PLATFORMS", "cpu").alone().isQuiet();
    stopped.get().alone().isQuiet();
  }
}
