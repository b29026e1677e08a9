package stackprint.internal.probe.elf;

/** The additions to x86-64 that compilers use when told to build for one CPU, oldest first. */
public enum X86Extension {
  SSE4_2("SSE4.2", "sse4_2"),
  AVX("AVX", "avx"),
  FMA4("FMA4", "fma4"),
  AVX2("AVX2", "avx2"),
  FMA("FMA", "fma"),
  BMI2("BMI2", "bmi2"),
  AVX512("AVX-512", "avx512f"),
  AVX512_VBMI("AVX-512 VBMI", "avx512vbmi"),
  AVX512_FP16("AVX-512 FP16", "avx512_fp16");

  private final String title;
  private final String flag;

  X86Extension(String title, String flag) {
    this.title = title;
    this.flag = flag;
  }

  public String title() {
    return title;
  }

  /** Its name in /proc/cpuinfo. */
  public String flag() {
    return flag;
  }
}
