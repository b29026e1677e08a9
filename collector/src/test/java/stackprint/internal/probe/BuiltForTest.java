package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.StartConditions;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** The AMD GPUs that a job's code was built for, and the networks that its MPICH was built for. */
class BuiltForTest extends OnAMadeUpNode {
  @BeforeEach
  void makeNode() {
    node = new NodeTree(top, "n1").folder("/proj");
  }

  private StartConditions start(String variables) {
    Target target = new Target.InRoot(node.top(), List.of("/proj/app"));
    String[] all = ("LD_LIBRARY_PATH=/proj " + variables).split(" ");
    return Objects.requireNonNull(
        Probe.take(target, Views.variables(all), false).identity().start());
  }

  private Path library(String name, String... strings) {
    return Elf.library(name).strings(strings).at(node.path("/proj/" + name));
  }

  private Path hipWithGpus(String versions) {
    int number = 0;
    for (String version : ("0 " + versions).split(" ", -1)) {
      node.write(
          "/sys/class/kfd/kfd/topology/nodes/" + number++ + "/properties",
          "simd_count 4\ngfx_target_version " + version);
    }
    return Elf.library("libamdhip64.so.6")
        .exports("__hipRegisterFunction")
        .at(node.path("/proj/libamdhip64.so.6"));
  }

  /** A bundle for each target. The target CCOB stands for a compressed bundle. */
  private static String bundles(String targets) {
    StringBuilder code =
        new StringBuilder(
            "__attribute__((used, section(\".hip_fatbin\"), aligned(4096))) static const struct"
                + " { char magic[24]; long count, offset, size, length; char name[4040]; } b[] = {");
    for (String target : targets.split(" ", -1)) {
      String name = "hipv4-amdgcn-amd-amdhsa--" + target;
      String magic = target.equals("CCOB") ? target : "__CLANG_OFFLOAD_BUNDLE__";
      code.append("{\"%s\", 1, 200, 8, %d, \"%s\"},".formatted(magic, name.length(), name));
    }
    return code + "};";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          90010         | gfx908 gfx942:xnack- | A=1 | gfx90a
          90010         | gfx908 gfx90a:xnack- | A=1 |
          90010         | gfx908 CCOB          | A=1 |
          90010         | amdgcnspirv          | A=1 |
          90010         | gfx9-generic         | A=1 | gfx90a
          100302        | gfx10-3-generic      | A=1 |
          100302        | gfx1030              | A=1 | gfx1032
          100302        | gfx1030              | HSA_OVERRIDE_GFX_VERSION=10.3.0 |
          100302        | gfx1030              | HSA_OVERRIDE_GFX_VERSION_1=10.3.0 |
          100300        | gfx1030              | HSA_OVERRIDE_GFX_VERSION=11.0.0 | gfx1100
          110000 100306 | gfx1100              | A=1 |
          110000 100306 | gfx1100              | HIP_VISIBLE_DEVICES=1 | gfx1036
          110000 100306 | gfx1100              | ROCR_VISIBLE_DEVICES=GPU-4d3c |
          90010         | gfx908               | HIP_VISIBLE_DEVICES=-1 |
          0             | gfx908               | A=1 |
          """)
  void aProgramNeedsCodeForOneOfItsGpus(String gpus, String code, String variable, String lacked) {
    Elf.program("")
        .code(bundles(code))
        .imports("__hipRegisterFunction")
        .needs(hipWithGpus(gpus))
        .at(node.path("/proj/app"));
    assertThat(start(variable).options().get("rocm-target")).isEqualTo(lacked);
  }

  @Test
  void rocblasNeedsItsFilesForTheGpu() {
    Elf.program("")
        .needs(hipWithGpus("90006"), library("librocblas.so.4", "a"))
        .at(node.path("/proj/app"));
    assertThat(start("A=1").options()).doesNotContainKey("rocm-part");
    node.write("/proj/rocblas/library/TensileLibrary_lazy_gfx90a.dat", "");
    assertThat(start("A=1").options()).containsEntry("rocm-part", "rocBLAS");
    node.write("/proj/own/TensileLibrary_lazy_gfx906.dat", "");
    assertThat(start("ROCBLAS_TENSILE_LIBPATH=/proj/own").options()).doesNotContainKey("rocm-part");
  }

  @ParameterizedTest
  @CsvSource({
    "ch3:nemesis, --prefix=/a, libz.so.1, true",
    "ch3:nemesis, --with-device=ch3:nemesis:mxm, libz.so.1, false",
    "ch4:ofi, --prefix=/a, libz.so.1, true",
    "ch4:ofi ucx, --prefix=/a, libfabric-0123abcd.so.1, false",
    "ch4:ucx, --prefix=/a, libucp.so.0, false"
  })
  void anMpichMayHaveOnlyTcp(String device, String options, String needed, boolean only) {
    Path mpi =
        Elf.library("libmpi.so.12")
            .strings("MPICH Version:", "the ch3:nemesis channel", device, options)
            .needs(library(needed, "a"))
            .at(node.path("/proj/libmpi.so.12"));
    Elf.program("").needs(mpi).at(node.path("/proj/app"));
    StartConditions start = start("A=1");
    assertThat(start.options()).containsEntry("mpich-device", device.split(" ", -1)[0]);
    assertThat(start.has(Circumstance.MPICH_ONLY_TCP)).isEqualTo(only);
    assertThat(start.has(Circumstance.MPICH_CH3)).isEqualTo(device.startsWith("ch3"));
  }

  @Test
  void mvapichBindsUnlessItIsToldOtherwise() {
    Path mpi = library("libmpi.so.12", "MVAPICH2 Version", "ch3:mrail");
    Elf.program("").needs(mpi).at(node.path("/proj/app"));
    Circumstance binds = Circumstance.MVAPICH_BINDS_TO_CORE;
    node.write("/proc/cpuinfo", "model name\t: Intel(R) Xeon(R) Gold 6148");
    assertThat(start("A=1").has(binds)).isTrue();
    assertThat(start("MV2_ENABLE_AFFINITY=0").has(binds)).isFalse();
    node.write("/proc/cpuinfo", "model name\t: AMD EPYC 7742");
    assertThat(start("A=1").has(binds)).isFalse();
  }
}
