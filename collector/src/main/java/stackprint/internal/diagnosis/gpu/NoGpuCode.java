package stackprint.internal.diagnosis.gpu;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.NodeRule;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.hardware.Gpu;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.value.Version;

/** A build holds no code that the node's GPU can run. */
public final class NoGpuCode implements NodeRule {
  @Override
  public List<Fault> faults(NodeGroup node) {
    List<Fault> faults = new ArrayList<>();
    if (node.gpus().isEmpty()
        || !node.usage().runsCuda()
        || !node.uses(Software.PYTORCH, Software.PADDLE, Software.NCCL)) {
      return faults;
    }
    Map<String, Gpu> kinds = new TreeMap<>();
    node.gpus().forEach(gpu -> kinds.put(gpu.model() + " " + gpu.capability(), gpu));
    for (String name : List.of(Software.PYTORCH, Software.PADDLE, Software.NCCL)) {
      if (node.uses(name) && !node.usage().isIdle(name)) {
        Component build = node.require(name);
        List<Fault> found =
            kinds.values().stream().flatMap(gpu -> fault(node, build, gpu).stream()).toList();
        // Which GPUs a job was given is not known, and the odd one may only drive a display.
        boolean spared =
            node.jobGpus().visible() < node.gpus().size()
                && found.stream().filter(fault -> fault.severity() == Severity.ERROR).count()
                    < kinds.size();
        Severity worst = spared ? Severity.NOTE : Severity.ERROR;
        for (Fault fault : found) {
          Fault told = fault.becauseOf(build).subject(name).explains("GPU code").atMost(worst);
          faults.add(name.equals(Software.NCCL) ? node.usage().ifNcclStarts(told) : told);
        }
      }
    }
    return faults;
  }

  private static Optional<Fault> fault(NodeGroup node, Component build, Gpu gpu) {
    Optional<Table.Row> family = family(gpu);
    Version capability = capability(gpu).orElse(null);
    if (capability == null) {
      return Optional.empty();
    }
    String device =
        Objects.requireNonNullElse(gpu.model(), "GPU") + " (compute capability " + capability + ")";
    return build.built().gpuCode().isEmpty()
        ? family.flatMap(row -> byRelease(build, device, row))
        : byCode(node, build, device, capability);
  }

  private static boolean isOf(Gpu gpu, Table.Row row) {
    if (gpu.capability() != null) {
      return gpu.capability().compareNumbers(Version.of(row.get("capability"))) == 0;
    }
    String words = " " + Objects.requireNonNullElse(gpu.model(), "").replace('-', ' ') + " ";
    return Stream.of(row.get("models").split(","))
        .anyMatch(model -> words.contains(" " + model + " "));
  }

  private static Optional<Fault> byRelease(Component build, String device, Table.Row family) {
    Optional<Version> cuda = Cuda.of(build);
    if (cuda.isEmpty()) {
      return Optional.empty();
    }
    String built = Words.named(build) + " is built with CUDA " + cuda.get();
    String dropped = family.get("dropped");
    if (!dropped.isEmpty() && cuda.get().atLeast(dropped)) {
      String message = built + ", which has no code for the " + device + ". No kernel will launch.";
      return Optional.of(Fault.error(message, "use a build for a CUDA before " + dropped));
    }
    String first = family.get("first");
    if (cuda.get().before(first)) {
      String message =
          built + ", which is older than the " + device + ". It runs only if it includes PTX.";
      return Optional.of(Fault.note(message, "use a build for CUDA " + first + " or later"));
    }
    return Optional.empty();
  }

  private static Optional<Fault> byCode(
      NodeGroup node, Component build, String device, Version capability) {
    List<String> code = build.built().gpuCode();
    int target = capability.major() * 10 + capability.minor();
    if (hasMachineCode(code, capability)) {
      return Optional.empty();
    }
    Optional<Integer> ahead =
        Cuda.of(build).flatMap(cuda -> Cuda.supported(node).map(cuda::compareNumbers));
    String lacks = Words.named(build) + " has no machine code for the " + device;
    String fix = "use a build that includes sm_" + target;
    Fault fault;
    if (!hasPtx(code, capability)) {
      fault = Fault.error(lacks + ", and no PTX to compile for it. No kernel will launch.", fix);
    } else if (ahead.orElse(0) > 0) {
      String outcome = ", and the driver is too old to compile its PTX. No kernel will launch.";
      fault = Fault.error(lacks + outcome, fix + ", or upgrade the driver");
    } else {
      fault = Fault.note(lacks + ", so the driver compiles its PTX at first use.", fix);
    }
    return Optional.of(fault.because("It holds " + Words.and(code) + "."));
  }

  /** Machine code runs only on GPUs of its own major capability. */
  public static boolean hasMachineCode(List<String> code, Version capability) {
    int target = capability.major() * 10 + capability.minor();
    return code.stream()
        .filter(name -> name.startsWith("sm_"))
        .anyMatch(name -> number(name) / 10 == target / 10 && number(name) <= target);
  }

  /** Whether there is PTX that a driver can compile for such a GPU. */
  public static boolean hasPtx(List<String> code, Version capability) {
    int target = capability.major() * 10 + capability.minor();
    return code.stream().anyMatch(name -> name.startsWith("compute_") && number(name) <= target);
  }

  private static int number(String name) {
    return Version.of(name.substring(name.indexOf('_') + 1)).major();
  }

  private static Optional<Table.Row> family(Gpu gpu) {
    return Table.read(NoGpuCode.class, "gpus.tsv").stream()
        .filter(row -> isOf(gpu, row))
        .findFirst();
  }

  /** An NVIDIA GPU's compute capability, from NVML or else from its name. */
  public static Optional<Version> capability(Gpu gpu) {
    return Optional.ofNullable(gpu.capability())
        .or(() -> family(gpu).map(row -> Version.of(row.get("capability"))));
  }
}
