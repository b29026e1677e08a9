package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.probe.elf.Arch;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** Code that gcc built for one CPU, on a node with another. */
class CpuFitTest {
  private static final Map<String, String> CPUS =
      Map.of(
          "westmere", "sse2 sse4_2",
          "sandybridge", "sse2 sse4_2 avx",
          "haswell", "sse2 sse4_2 avx avx2 fma bmi2",
          "skylake", "sse2 sse4_2 avx avx2 fma bmi2 avx512f",
          "unknown", "");

  /** AVX-512 has one instruction for the conversion, and FMA one for the rest. */
  private static final String WORK =
      "double %s(unsigned long a, double b, double c) { return a * b + c; }";

  @TempDir Path top;
  private NodeTree node;

  @BeforeEach
  void makeNode() {
    assumeTrue(Arch.ofThisMachine() == Arch.X86_64);
    node = new NodeTree(top, "n1");
  }

  private Map<String, String> facts(String cpu, String command) {
    node.write("/proc/cpuinfo", "flags\t\t: " + CPUS.get(cpu));
    Target target = new Target.InRoot(node.top(), List.of(command));
    return Objects.requireNonNull(Probe.take(target, Map.of(), false).identity().start()).options();
  }

  private static Elf work(String march) {
    return Elf.library("libwork.so").code(WORK.formatted("work")).flags("-march=" + march);
  }

  private Map<String, String> linking(Elf library, String folder, String cpu) {
    Path file = library.at(node.path(folder + "/libwork.so"));
    Elf.program("").needs(file).runpath(folder).at(node.path("/usr/bin/app"));
    return facts(cpu, "/usr/bin/app");
  }

  @ParameterizedTest
  @CsvSource({
    "haswell, westmere, AVX",
    "haswell, sandybridge, FMA",
    "haswell, haswell,",
    "znver2, skylake,",
    "bdver1, haswell, FMA4",
    "skylake-avx512, haswell, AVX-512",
    "skylake-avx512, skylake,",
    "skylake-avx512, unknown,",
    "x86-64, westmere,"
  })
  void aLibraryNeedsWhatItsCompilerUsed(String march, String cpu, String lacks) {
    Elf library = march.equals("bdver1") ? work(march).flags("-mno-fma") : work(march);
    assertThat(linking(library, "/opt/lib", cpu))
        .isEqualTo(lacks == null ? Map.of() : Map.of("cpu-file", "libwork.so", "cpu-lacks", lacks));
  }

  @Test
  void codeForSeveralCpusNeedsOnlyTheOldest() {
    Elf both =
        work("x86-64").code("__attribute__((target(\"avx512f\"))) " + WORK.formatted("fast"));
    assertThat(linking(both, "/opt/lib", "westmere")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "int ask(void) { __asm__(\"cpuid\"); return 0; }",
        "int av_get_cpu_flags(void); int ask(void) { return av_get_cpu_flags(); }",
        "extern int _rtld_global_ro; int ask(void) { return _rtld_global_ro; }",
        "int gemm_avx512(void) { return 0; }"
      })
  void aLibraryThatMayChooseItsCodeIsLeftAlone(String code) {
    assertThat(linking(work("skylake-avx512").code(code), "/opt/lib", "haswell")).isEmpty();
  }

  @Test
  void aLargeFileCountsOnlyIfTheNewerCodeIsSpreadThroughIt() {
    String block = "__asm__(\".text\\n.rept %d\\n%s\\n.endr\");";
    String avx = block.formatted(1_200_000, "vaddpd %ymm0,%ymm1,%ymm2");
    String kernels = block.formatted(200_000, "vaddpd %zmm0,%zmm1,%zmm2");
    assertThat(linking(work("haswell").code(avx + kernels), "/opt/lib", "haswell")).isEmpty();
    assertThat(linking(work("haswell").code(avx + kernels), "/opt/lib", "westmere"))
        .containsEntry("cpu-lacks", "AVX");
  }

  @Test
  void theNoteThatGlibcChecksCounts() {
    Elf noted = Elf.library("libwork.so").flags("-Wl,-z,x86-64-v3");
    assertThat(linking(noted, "/opt/lib", "sandybridge")).containsEntry("cpu-lacks", "AVX2");
    assertThat(facts("haswell", "/usr/bin/app")).isEmpty();
  }

  @Test
  void spacksFolderNamesTheTarget() {
    String folder = "/spack/linux-rocky9-cascadelake/work-1.0/lib";
    assertThat(linking(work("x86-64"), folder, "haswell"))
        .isEqualTo(Map.of("cpu-target", "cascadelake"));
    assertThat(facts("skylake", "/usr/bin/app")).isEmpty();
    Elf choosing = work("cascadelake").exports("cpu_features");
    assertThat(linking(choosing, folder, "haswell")).containsEntry("cpu-lacks", "AVX-512");
  }

  @Test
  void codeBeyondSpacksTargetIsBehindATestOfTheCpu() {
    Elf choosing = work("bdver1").flags("-mno-fma").exports("cpu_features");
    assertThat(linking(choosing, "/spack/linux-rocky9-icelake/work-1.0/lib", "skylake"))
        .isEqualTo(Map.of("cpu-target", "icelake"));
  }

  @Test
  void rIsJudgedByItsInterpreter() {
    work("skylake-avx512").at(node.path("/apps/R/lib64/R/lib/libR.so"));
    Elf.program("").at(node.path("/apps/R/bin/Rscript"));
    Elf.program("").at(node.path("/apps/R/bin/other"));
    assertThat(facts("haswell", "/apps/R/bin/Rscript")).containsEntry("cpu-file", "libR.so");
    assertThat(facts("haswell", "/apps/R/bin/other")).isEmpty();
  }
}
