package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;

/** The targets, such as gfx90a, for which ROCm would look for code on the job's AMD GPUs. */
record AmdTargets(JobContext job) {
  static final String OVERRIDE = "HSA_OVERRIDE_GFX_VERSION";

  private static final String NODES = "/sys/class/kfd/kfd/topology/nodes";

  /** Empty if the job sees no AMD GPU, or if the kernel is too old to tell. */
  List<String> ofVisibleGpus() {
    List<String> all = new ArrayList<>();
    List<String> nodes =
        job.kernel().list(NODES).stream()
            .filter(name -> name.matches("\\d{1,4}"))
            .sorted(Comparator.comparingInt(Integer::parseInt))
            .toList();
    for (String node : nodes) {
      // A CPU has version 0. A GPU that a cgroup denies has no readable properties.
      int version = property(node, "gfx_target_version");
      int device = property(node, "drm_render_minor");
      if (version > 0 && (device == 0 || job.kernel().has("/dev/dri/renderD" + device))) {
        all.add(target(node, version));
      }
    }
    String ofHip = job.variable("HIP_VISIBLE_DEVICES").isEmpty() ? "CUDA" : "HIP";
    List<String> seen = masked(masked(all, "ROCR_VISIBLE_DEVICES"), ofHip + "_VISIBLE_DEVICES");
    return seen.contains("") ? List.of() : seen.stream().distinct().toList();
  }

  private int property(String node, String name) {
    return job.kernel()
        .match(NODES + "/" + node + "/properties", "^" + name + " (\\d{1,8})")
        .map(Integer::parseInt)
        .orElse(0);
  }

  /** The kernel's 90010 and the override 9.0.10 are both gfx90a. Empty for a malformed override. */
  private String target(String node, int version) {
    String chosen =
        Stream.of(job.variable(OVERRIDE + "_" + node), job.variable(OVERRIDE))
            .filter(value -> !value.isEmpty())
            .findFirst()
            .orElse(version / 10000 + "." + version / 100 % 100 + "." + version % 100);
    if (!chosen.matches("\\d{1,2}\\.\\d{1,2}\\.\\d{1,2}")) {
      return "";
    }
    int[] parts = Stream.of(chosen.split("\\.")).mapToInt(Integer::parseInt).toArray();
    return "gfx" + parts[0] + Integer.toHexString(parts[1]) + Integer.toHexString(parts[2]);
  }

  /** A mask that is not a plain list of the GPUs' numbers may leave any of them. */
  private List<String> masked(List<String> gpus, String variable) {
    String mask = job.environment().get(variable);
    if (mask == null) {
      return gpus;
    }
    if (mask.isEmpty() || mask.startsWith("-")) {
      return List.of();
    }
    List<String> items = List.of(mask.split(",", -1));
    boolean plain =
        items.stream()
            .allMatch(item -> item.matches("\\d{1,3}") && Integer.parseInt(item) < gpus.size());
    return plain ? items.stream().map(item -> gpus.get(Integer.parseInt(item))).toList() : gpus;
  }

  /**
   * Whether code for one target may run on a GPU. By LLVM's table of generic processors,
   * gfx10-3-generic serves gfx103x and gfx11-generic gfx11xx. SPIR-V is compiled for any GPU.
   */
  static boolean runsOn(String code, String gpu) {
    return switch (code) {
      case "gfx9-generic" -> gpu.matches("gfx90[02469c]");
      case "gfx9-4-generic" -> gpu.matches("gfx9[45].");
      default ->
          code.endsWith("-generic")
              ? gpu.startsWith(code.replaceAll("-|generic", ""))
              : !code.matches("gfx\\p{XDigit}{3,4}") || code.equals(gpu);
    };
  }
}
