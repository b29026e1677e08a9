package stackprint.internal.probe.program;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Whether a Python program means to use a GPU, judged by its arguments and then by its statements.
 */
record GpuWishes(Python python, List<String> statements) {
  /** An option may be written --device cuda, --device=cuda or, for Hydra, trainer.device=cuda. */
  private static final String OPTION = "(?i) (--?|\\+*+([\\w.]{1,200}\\.)?(?=\\w++=))";

  private static final String DEVICE = "(devices?|accelerator|platform)[= ]";
  private static final String COUNT = "(n|num)[-_]?gpus?[= ]";
  private static final String SWITCH = "(use[-_])?(cuda|gpu)";
  private static final Pattern ASKS =
      Pattern.compile(
          OPTION
              + "(%s(cuda|gpu)\\S*|(%s|gpus[= ])[1-9]\\S*|%s(=true)?) "
                  .formatted(DEVICE, COUNT, SWITCH));

  /** --gpu 0 may mean the first GPU or none, so it is safer to take it for none. */
  private static final Pattern DECLINES =
      Pattern.compile(
          OPTION
              + "(%scpu|%s0|(use[-_])?cpu(?! \\d)|(no|disable)[-_]?(cuda|gpu|accel)"
                  .formatted(DEVICE, COUNT)
              + "|gpu[-_]ids?[= ]-1|(%s|gpus)[= ](0|false|no|none|off|-1)) ".formatted(SWITCH));

  /** A mask of "-1" reads as an empty string. */
  private static final String HIDES =
      "\"CUDA_VISIBLE_DEVICES\"\\] ?= ?\"\"$|set_visible_devices\\(\\[\\]"
          + "|setdefault\\(\"CUDA_VISIBLE_DEVICES\", ?\"\"|set_platform\\(\"cpu\""
          + "|(?i:\"jax_platform\\w*\")(,|\\] ?=) ?\"cpu\"";

  /** How programs of TensorFlow and JAX look for GPUs. */
  private static final String LOOKS =
      "devices\\(\"(GPU|gpu|cuda)\"\\)|\\b(is_gpu_available|gpu_device_name|MirroredStrategy)\\(";

  Map<String, String> find() {
    String command = " " + String.join(" ", python.arguments()) + " ";
    if (DECLINES.matcher(command).find()) {
      return Map.of("declines-gpu", "yes");
    }
    if (ASKS.matcher(command).find()) {
      return Map.of("asks-for-gpu", "yes");
    }
    if (has(HIDES) || python.job().variable("JAX_PLATFORM_NAME").equals("cpu")) {
      return Map.of("may-hide-gpu", "yes");
    }
    // Many programs for CPUs test for CUDA only to seed its generator.
    return has(LOOKS) || (has("cuda\\.is_available\\(") && has("\"cuda(_\\w*)?\"|\\.cuda\\("))
        ? Map.of("looks-for-gpu", "yes")
        : Map.of();
  }

  private boolean has(String pattern) {
    return statements.stream().anyMatch(Pattern.compile(pattern).asPredicate());
  }
}
