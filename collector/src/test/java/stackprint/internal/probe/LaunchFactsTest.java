package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.StartConditions;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** What a command's libraries, input and folders show before it starts. A ~ ends a line. */
class LaunchFactsTest {
  private static final String SITE = "/usr/lib/python3.12/site-packages/";

  @TempDir Path top;
  private NodeTree node;

  @BeforeEach
  void makeNode() {
    node = new NodeTree(top, "n1").folder("/home/ada").folder("/scratch");
    node.write("/etc/slurm/slurm.conf", "ClusterName=a");
  }

  private StartConditions start(String command, String variables) {
    Map<String, String> all = new HashMap<>(Views.variables("PATH=/usr/bin", "HOME=/home/ada"));
    all.putAll(Views.variables(variables.split(" ")));
    Target target = new Target.InRoot(node.top(), List.of(command.split(" ")));
    return Objects.requireNonNull(Probe.take(target, all, false).identity().start());
  }

  private void program(String name) {
    Elf.program("").at(node.path("/usr/bin/" + name));
  }

  private void mpiProgram(String... calls) {
    Path library =
        Elf.library("libmpi.so.40")
            .code("const char ompi_version_string[] = \"4.1.6\";")
            .exports(calls)
            .at(node.path("/mpi/lib/libmpi.so.40"));
    Elf.program("").imports(calls).needs(library).runpath("/mpi/lib").at(node.path("/usr/bin/app"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          java -Xmx2097152k A            | A=1                      | 2048
          java A                         | JAVA_TOOL_OPTIONS=-Xmx3g | 3072
          java -Xmx1g A                  | JAVA_TOOL_OPTIONS=-Xmx3g | 1024
          java -Xmx1g A                  | _JAVA_OPTIONS=-Xmx3g     | 3072
          gatk --java-options -Xmx8g Run | A=1                      | 8192
          gatk Run                       | JAVA_TOOL_OPTIONS=-Xmx3g |
          app -Xmx8g                     | A=1                      |
          """)
  void theHeapIsTheLastOneThatJavaReads(String command, String variables, String heap) {
    program(command.split(" ", -1)[0]);
    assertThat(start(command, variables).options().get("heap-mib")).isEqualTo(heap);
  }

  @Test
  void aHeapIsFarTooLargeOnlyWhereSlurmEnforcesMemory() {
    program("java");
    String given = "SLURM_MEM_PER_NODE=4096";
    assertThat(start("java -Xmx8g A", given).options()).doesNotContainKey("heap-twice-limit");
    node.write("/etc/slurm/cgroup.conf", "ConstrainRAMSpace=yes");
    assertThat(start("java -Xmx8g A", given).options()).containsKey("heap-twice-limit");
    assertThat(start("java -Xmx5g A", given).options()).doesNotContainKey("heap-twice-limit");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          OMPI_MCA_btl=ofi,self  | btl_ofi
          OMPI_MCA_pml=ob1,yalla | pml_yalla
          OMPI_MCA_pml=ob1       |
          OMPI_MCA_pml=^yalla    |
          OMPI_MCA_coll=basic    |
          OMPI_MCA_btl=ofi OMPI_MCA_mca_component_path=/more |
          """)
  void anyComponentThatIsDemandedMustBeThere(String variables, String absent) {
    mpiProgram("MPI_Init");
    for (String module : List.of("btl_self", "pml_ob1")) {
      Elf.module().at(node.path("/mpi/lib/openmpi/mca_" + module + ".so"));
    }
    assertThat(start("app", variables).options().get("absent-component")).isEqualTo(absent);
  }

  @Test
  void mpiIoNeedsLocksOnlyToWrite() {
    node.write("/proc/mounts", "a /scratch lustre rw 0 0");
    mpiProgram("MPI_Init", "MPI_File_write");
    assertThat(start("app", "PWD=/scratch").has(Circumstance.FILE_LOCKS_REFUSED)).isTrue();
    assertThat(start("app", "PWD=/home/ada").has(Circumstance.FILE_LOCKS_REFUSED)).isFalse();
    mpiProgram("MPI_Init", "MPI_File_read");
    assertThat(start("app", "PWD=/scratch").has(Circumstance.FILE_LOCKS_REFUSED)).isFalse();
  }

  @Test
  void aProgramThatCallsMpiInitMayNotUseSessions() {
    mpiProgram("MPI_Comm_create_from_group");
    assertThat(start("app", "A=1").has(Circumstance.MPI_SESSIONS)).isTrue();
    mpiProgram("MPI_Comm_create_from_group", "MPI_Init_thread");
    assertThat(start("app", "A=1").has(Circumstance.MPI_SESSIONS)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ! B3LYP~%pal~ nprocs 16~end | orca /a.inp                 | A=1 | 16
          ! B3LYP PAL8                | orca /a.inp                 | A=1 | 8
          ! B3LYP # PAL8              | orca /a.inp                 | A=1 |
          ! PAL8                      | orca /a.inp --oversubscribe | A=1 |
          ! PAL8                      | orca /a.inp | OMPI_MCA_rmaps_base_oversubscribe=1 |
          """)
  void orcaTakesItsRanksFromItsInput(String input, String command, String variables, String ranks) {
    program("orca");
    program("mpirun");
    node.write("/usr/bin/ompi_info", "").write("/a.inp", input.replace('~', '\n'));
    assertThat(start(command, variables).options().get("orca-ranks")).isEqualTo(ranks);
  }

  @ParameterizedTest
  @CsvSource({"2.15, 2.19", "2.19,"})
  void mptMustBeOneRelease(String ofLibrary, String reported) {
    Path library =
        Elf.library("libmpi.so")
            .strings("HPE MPT " + ofLibrary + "  12/07/18")
            .at(node.path("/old/libmpi.so"));
    Elf.library("libxmpi.so")
        .strings("HPE MPT 2.19  12/07/18")
        .at(node.path("/usr/lib/libxmpi.so"));
    Elf.program("").needs(library).runpath("/old").at(node.path("/usr/bin/app"));
    program("mpirun");
    node.write("/usr/bin/mpiexec_mpt", "#!/bin/sh\nexec mpirun n1 \"$@\"");
    assertThat(node.path("/usr/bin/mpiexec_mpt").toFile().setExecutable(true, false)).isTrue();
    assertThat(start("mpiexec_mpt -np 8 app", "A=1").options().get("mpt-launcher"))
        .isEqualTo(reported);
  }

  @Test
  void aHostOnALaunchersCommandLineIsNotAMissingProgram() {
    program("mpirun_rsh");
    program("app");
    assertThat(start("mpirun_rsh -np 2 n1 n2 app", "A=1").options())
        .doesNotContainKey("unstartable");
  }

  @Test
  void pytorchNamesTheCudnnThatItWasBuiltWith() {
    Path cudnn = Elf.library("libcudnn.so.9").at(node.lib().resolve("libcudnn.so.9"));
    Path cpu =
        Elf.library("libtorch_cpu.so")
            .strings("CUDA_VERSION=12.8, CUDNN_VERSION=9.10.2, USE_CUDA=ON")
            .at(node.lib().resolve("libtorch_cpu.so"));
    Path cuda =
        Elf.library("libtorch_cuda.so")
            .needs(cudnn, cpu)
            .at(node.lib().resolve("libtorch_cuda.so"));
    Elf.program("").needs(cuda).at(node.path("/usr/bin/app"));
    assertThat(start("app", "A=1").options()).containsEntry("torch-cudnn", "9.10");
    assertThat(start("app", "PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK=1").options())
        .doesNotContainKey("torch-cudnn");
  }

  @Test
  void aVniIsRequiredUnlessTheDefaultServiceIsOn() {
    Path fabric =
        Elf.library("libfabric.so.1")
            .exports("fi_getinfo")
            .at(node.lib().resolve("libfabric.so.1"));
    Elf.program("").needs(fabric).at(node.path("/usr/bin/app"));
    node.slingshot(0);
    String step = "SLURM_STEP_NUM_TASKS=1";
    assertThat(start("app", step).has(Circumstance.VNI_REQUIRED)).isFalse();
    node.write("/etc/slurm/slurm.conf", "SwitchType=switch/hpe_slingshot");
    assertThat(start("app", step).has(Circumstance.VNI_REQUIRED)).isTrue();
    node.write("/sys/module/cxi_ss1/parameters/disable_default_svc", "N");
    assertThat(start("app", step).has(Circumstance.VNI_REQUIRED)).isFalse();
  }

  @Test
  void nodesRaceOnlyInAnEmptyCacheWithLocalLocks() {
    program("python3.12");
    node.write(SITE + "flashinfer/__init__.py", "")
        .write(SITE + "flashinfer-0.2.dist-info/METADATA", "Name: flashinfer")
        .write("/a.py", "import flashinfer")
        .write("/proc/mounts", "a /home nfs rw,local_lock=none 0 0\nb /usr/lib nfs4 ro 0 0");
    String command = "python3.12 /a.py";
    assertThat(start(command, "A=1").options())
        .containsEntry("packages-on", "NFS")
        .doesNotContainKey("racing-flashinfer");
    node.write("/proc/mounts", "a /home nfs rw,local_lock=all 0 0");
    assertThat(start(command, "A=1").options())
        .containsKey("racing-flashinfer")
        .doesNotContainKey("packages-on");
    assertThat(start(command, "FLASHINFER_WORKSPACE_BASE=/scratch").options())
        .doesNotContainKey("racing-flashinfer");
    node.write("/home/ada/.cache/flashinfer/90/a.so", "");
    assertThat(start(command, "A=1").options()).doesNotContainKey("racing-flashinfer");
  }
}
