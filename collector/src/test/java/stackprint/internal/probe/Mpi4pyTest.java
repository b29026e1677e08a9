package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Step;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;
import stackprint.testing.StandIns;

/** Whether mpi4py loads, and with which MPI. */
class Mpi4pyTest {
  private static final String SITE = "/usr/lib/python3.12/site-packages/";
  private static final String TAG = ".cpython-312-x86_64-linux-gnu.so";
  private static final String IMPORT = "from mpi4py import MPI";
  private static final String OPEN_MPI_RANKS = "OMPI_COMM_WORLD_SIZE=4";

  @TempDir Path top;
  private NodeTree node;
  private String script = "/work/job.py";
  private Path mpich;
  private Path openMpi;

  @BeforeEach
  void makeNode() {
    node = new NodeTree(top, "n1");
    Elf.program("").at(node.path("/usr/bin/python3.12"));
    mpich = StandIns.mpich("4.2.3").at(node.path("/mpich/libmpi.so.12"));
    openMpi = StandIns.openMpi("5.0.8").at(node.path("/openmpi/libmpi.so.40"));
    node.write(SITE + "mpi4py/__init__.py", "")
        .write(SITE + "solver/__init__.py", "def start():\n  " + IMPORT)
        .write(SITE + "plain/__init__.py", "");
  }

  private void installWheel() {
    node.write(SITE + "mpi4py/_mpiabi.py", "");
    Elf.module().needs(mpich).at(node.path(SITE + "mpi4py/MPI.mpich" + TAG));
    Elf.module().needs(openMpi).at(node.path(SITE + "mpi4py/MPI.openmpi" + TAG));
  }

  private String loud(String code, String... variables) {
    return loudWith("-v", code, variables);
  }

  private String loudWith(String option, String code, String... variables) {
    node.write(script, code);
    List<String> command = List.of(("/usr/bin/python3.12 " + script + " " + option).split(" "));
    Fingerprint view =
        Probe.take(new Target.InRoot(node.top(), command), Views.variables(variables), false);
    return String.join(
        "\n",
        Diagnosis.configured(Config.DEFAULTS).of(Step.of(List.of(view))).findings().stream()
            .filter(finding -> finding.severity() != Severity.NOTE)
            .map(one -> one.severity() + " " + one.rule() + " " + one.message() + " " + one.fix())
            .toList());
  }

  @Test
  void aWheelNeedsAnMpiFromElsewhere() {
    installWheel();
    assertThat(loud(IMPORT)).startsWith("ERROR link-failure mpi4py's wheel brings no MPI");
    assertThat(loud(IMPORT, "LD_LIBRARY_PATH=/mpich")).isEmpty();
    assertThat(loud(IMPORT, "LD_LIBRARY_PATH=/openmpi")).isEmpty();
    assertThat(loud(IMPORT, "MPI4PY_LIBMPI=/openmpi")).isEmpty();
    assertThat(loud(IMPORT, "LD_PRELOAD=/openmpi/libmpi.so.40")).isEmpty();
    assertThat(loud("import ctypes\nctypes.CDLL(mpi)\n" + IMPORT)).isEmpty();
  }

  @Test
  void aWheelNeedsTheUsualSoname() {
    installWheel();
    StandIns.mpich("4.0")
        .flags("-Wl,-soname,libmpich.so.12")
        .at(node.path("/usr/lib/libmpich.so.12"));
    node.link("/usr/lib/libmpi.so", "libmpich.so.12");
    assertThat(loud(IMPORT)).contains("needs libmpi.so.12", "--no-binary mpi4py");
    node.link("/usr/lib/libmpi.so.12", "libmpich.so.12");
    assertThat(loud(IMPORT)).isEmpty();
  }

  @Test
  void theUsersOwnMpiComesBeforeTheLaunchers() {
    installWheel();
    StandIns.mpich("4.2.3").at(node.path("/home/ada/.local/lib/libmpi.so.12"));
    String module = "LD_LIBRARY_PATH=/openmpi";
    assertThat(loud(IMPORT, module, OPEN_MPI_RANKS, "HOME=/home/ada"))
        .contains("launcher-mismatch");
    assertThat(loud(IMPORT, module, OPEN_MPI_RANKS, "HOME=/home/ada", "MPI4PY_MPIABI=openmpi"))
        .isEmpty();
  }

  @Test
  void anOptionalImportMattersOnlyToSeveralRanks() {
    Elf.module().needs(openMpi).imports("ompi_mpi_gone").at(node.path(SITE + "mpi4py/MPI.so"));
    String module = "LD_LIBRARY_PATH=/openmpi";
    String optional = "try:\n  " + IMPORT + "\nexcept ImportError:\n  MPI = None";
    assertThat(loud(IMPORT, module)).contains("ERROR", "built for another MPI than Open MPI 5.0.8");
    assertThat(loud(optional, module)).isEmpty();
    assertThat(loud(optional, module, OPEN_MPI_RANKS)).contains("WARNING", "each will run alone");
  }

  @Test
  void aProgramIsTakenToImportItUnderMpirunAndALibraryIsNot() {
    Elf.module().needs(mpich).at(node.path(SITE + "mpi4py/MPI" + TAG));
    String module = "LD_LIBRARY_PATH=/mpich";
    assertThat(loud("import solver", OPEN_MPI_RANKS, module)).isEmpty();
    script = "/usr/bin/solve";
    String tasks = "SLURM_STEP_NUM_TASKS=4";
    assertThat(loud("import solver", OPEN_MPI_RANKS)).startsWith("WARNING link-failure");
    assertThat(loud("import solver", OPEN_MPI_RANKS, module))
        .startsWith("WARNING launcher-mismatch");
    assertThat(loud("import solver", "PMI_SIZE=4", "MPI_LOCALNRANKS=4", module)).isEmpty();
    assertThat(loud("import solver", tasks)).isEmpty();
    assertThat(loud("import plain", OPEN_MPI_RANKS)).isEmpty();
    assertThat(loudWith("--use-mpi False", "import plain", tasks)).isEmpty();
    assertThat(loudWith("--use-mpi", "import plain", tasks)).startsWith("WARNING link-failure");
  }
}
