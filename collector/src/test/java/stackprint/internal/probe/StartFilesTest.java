package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** The paths that a container needs, and the kernels in a program's file. */
class StartFilesTest extends OnAMadeUpNode {
  private static final String BINDS = "apptainer exec -B /gone /proj/a.sif app";

  private static final String KERNEL = "void __device_stub__Z1kv(void) {}";

  @BeforeEach
  void makeNode() throws IOException {
    node = new NodeTree(top, "n1").folder("/usr/bin").folder("/bin").write("/proj/a.sif", "");
    for (String file : List.of("/usr/bin/apptainer", "/usr/bin/singularity", "/bin/bash")) {
      Files.copy(program, node.path(file), StandardCopyOption.COPY_ATTRIBUTES);
    }
    node.write("/usr/libexec/apptainer/bin/starter", "")
        .write("/usr/libexec/singularity/bin/starter-suid", "");
  }

  private Map<String, String> facts(String command, String variables) {
    Map<String, String> all =
        new HashMap<>(Views.variables("PATH=/usr/bin", "SLURM_JOB_ID=7", "SLURM_PROCID=0"));
    all.putAll(Views.variables(variables.split(" ")));
    Target target = new Target.InRoot(node.top(), List.of(command.split(" ")));
    return Objects.requireNonNull(Probe.take(target, all, false).identity().start()).options();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          apptainer exec -B /proj,/gone:/a /proj/a.sif       | A=1 | bind
          apptainer exec --bind=/gone /proj/a.sif            | A=1 | bind
          apptainer exec /proj/a.sif                         | SINGULARITY_BIND=/gone | bind
          singularity run /proj/a.sif                        | SINGULARITY_BINDPATH=/gone | bind
          apptainer exec /proj/b.sif                         | A=1 | image
          apptainer exec docker://a/b.sif                    | A=1 |
          apptainer exec -B /proj:/gone:ro /proj/a.sif       | A=1 |
          apptainer exec -B /proj:/a,/gone:/a /proj/a.sif    | A=1 |
          apptainer exec -B /dev/infiniband /proj/a.sif      | A=1 |
          apptainer exec -B /proj/a.sif:/a:ro,image-src=/gone /proj/a.sif | A=1 |
          apptainer exec -B /gone\\,b /proj/a.sif            | A=1 |
          apptainer exec /proj/a.sif app -B /gone            | A=1 |
          apptainer exec /proj/a.sif                         | APPTAINER_BIND=/proj, SINGULARITY_BIND=/gone |
          singularity exec /proj/a.sif                       | APPTAINER_BIND=/gone |
          apptainer exec -B /gone /proj/a.sif                | SLURM_PROCID= |
          """)
  void aContainerLacksOnlyWhatStopsIt(String command, String variables, String lack) {
    assertThat(facts(command + " app", variables).get("container-lacks")).isEqualTo(lack);
  }

  @Test
  void onlyThePlaceOfAMissingPathIsRecorded() {
    Map<String, String> facts = facts("apptainer run /proj/a.sif a", "APPTAINER_BIND=/proj,/gone");
    assertThat(facts)
        .containsEntry("bind-origin", "APPTAINER_BIND")
        .containsEntry("bind-number", "2");
    assertThat(facts.toString()).doesNotContain("gone");
  }

  @Test
  void aSiteMayIgnoreTheUsersBinds() {
    node.write("/etc/apptainer/apptainer.conf", "user bind control = no");
    assertThat(facts(BINDS, "A=1")).doesNotContainKey("container-lacks");
  }

  @Test
  void aRuntimeWithNoStarterIsNotJudged() throws IOException {
    Files.delete(node.path("/usr/libexec/apptainer/bin/starter"));
    assertThat(facts(BINDS, "A=1")).doesNotContainKey("container-lacks");
  }

  @Test
  void aWrapperMayMakeThePath() {
    node.write("/proj/run.sh", "#!/bin/bash\nmkdir -p /gone\n" + BINDS);
    assertThat(node.path("/proj/run.sh").toFile().setExecutable(true)).isTrue();
    assertThat(facts("/proj/run.sh", "A=1")).doesNotContainKey("container-lacks");
  }

  @ParameterizedTest
  @CsvSource({
    "5, 0, true,",
    "6, 0, true, 9.0",
    "6, 4, true, 10.1",
    "7, 8, true, 11.8",
    "8, 5, true, 12.5",
    "8, 7, true, 12.8",
    "8, 4, false,"
  })
  void ptxNamesItsCudaIfThereIsAKernel(int major, int minor, boolean kernel, String cuda) {
    withPtx(major, minor, kernel).at(node.path("/proj/app"));
    assertThat(facts("/proj/app", "A=1").get("ptx-cuda")).isEqualTo(cuda);
  }

  @ParameterizedTest
  @CsvSource({"9, 0, 1", "8, 8, 0", "7, 8, 0"})
  void aRuntimeThatIsLinkedInNeedsADriverOfItsMajorRelease(int major, int minor, int errors) {
    node.gpus(1, "Tesla V100-SXM2-32GB").driver("570.86.15", true).driverLibraries("570.86.15");
    withPtx(major, minor, false).at(node.path("/proj/app"));
    Target target = new Target.InRoot(node.top(), List.of("/proj/app"));
    assertThat(Views.loud(Probe.take(target, Map.of(), false)))
        .allMatch(one -> one.startsWith("ERROR cuda-too-new: The program is built with CUDA 13.0"))
        .hasSize(errors);
  }

  @ParameterizedTest
  @CsvSource({"__cudaRegisterFunction, compute_70", "cudaMalloc,"})
  void aSharedRuntimeShowsWhetherThereAreKernels(String call, String code) {
    String[] calls = {"__cudaRegisterFatBinary", call};
    Path runtime =
        Elf.library("libcudart.so.12").exports(calls).at(node.path("/proj/libcudart.so.12"));
    withPtx(8, 4, false).imports(calls).needs(runtime).at(node.path("/proj/app"));
    assertThat(facts("/proj/app", "LD_LIBRARY_PATH=/proj").get("gpu-code")).isEqualTo(code);
  }

  @ParameterizedTest
  @CsvSource({"20, 'sm_70, sm_80'", "300,"})
  void theLastContainerMayHaveTheCodeThatFits(int before, String code) {
    String container = "{0xba55ed50, 0x100001, 4160, 0, 2, 64, 4096, 0, 0, 0, 0, %d},";
    Elf.program("")
        .code(
            "__attribute__((used, section(\".nv_fatbin\"), aligned(8))) static const unsigned code[][1044] = {"
                + container.formatted(70).repeat(before)
                + container.formatted(80)
                + "};"
                + KERNEL)
        .at(node.path("/proj/app"));
    assertThat(facts("/proj/app", "A=1").get("gpu-code")).isEqualTo(code);
  }

  private static Elf withPtx(int major, int minor, boolean kernel) {
    int size = 800;
    return Elf.program("")
        .code(
            """
            __attribute__((used, section(".nv_fatbin"), aligned(8))) static const unsigned code[%d] =
                {0xba55ed50, 0x100001, %d, 0, 1, 64, %d, 0, 0, 0, %d, 70};
            """
                    .formatted(20 + size / 4, 64 + size, size, (major << 16) + minor)
                + (kernel ? KERNEL : ""));
  }
}
