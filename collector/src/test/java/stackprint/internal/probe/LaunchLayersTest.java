package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.settings.Limits;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.StartConditions;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** What lies between a command and its work: scripts, Slurm and packages. A ~ ends a line. */
class LaunchLayersTest extends OnAMadeUpNode {
  private static final String JOB =
      "PATH=/usr/bin HOME=/home/ada SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_JOB_NUM_NODES=1"
          + " SLURM_NTASKS=4 SLURM_SUBMIT_DIR=/proj PWD=/elsewhere";

  @BeforeEach
  void makeNode() throws IOException {
    node = new NodeTree(top, "n1").folder("/usr/bin").folder("/proj/data").folder("/run");
    for (String name :
        "bash srun sbatch mpiexec.hydra app julia Rscript conda python3.12".split(" ", -1)) {
      install("/usr/bin/" + name);
    }
    node.write("/etc/slurm/slurm.conf", "ClusterName=a")
        .write("/proc/self/status", "Cpus_allowed:\tffff");
  }

  private void install(String file) throws IOException {
    Files.createDirectories(node.path(file).getParent());
    Files.copy(program, node.path(file), StandardCopyOption.COPY_ATTRIBUTES);
  }

  private void script(String text) {
    node.write("/proj/run.sh", ("#!/bin/bash~" + text).replace('~', '\n'));
    assertThat(node.path("/proj/run.sh").toFile().setExecutable(true, false)).isTrue();
  }

  private void slurm(String release) {
    Elf.library("libslurmfull.so")
        .strings(release)
        .at(node.path("/usr/lib64/slurm/libslurmfull.so"));
  }

  private Fingerprint take(String command, String variables) {
    Map<String, String> all = new HashMap<>(Views.variables(JOB.split(" ")));
    all.putAll(Views.variables(variables.split(" ")));
    return Probe.take(new Target.InRoot(node.top(), List.of(command.split(" "))), all, false);
  }

  private StartConditions start(String command, String variables) {
    return Objects.requireNonNull(take(command, variables).identity().start());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ./run.sh app      | set -e~echo go~exec "$@"              | A=1 | true
          srun ./run.sh app | export A=$SLURM_PROCID~$1 in          | A=1 | true
          mpiexec.hydra ./run.sh app | time $@                      | A=1 | true
          bash run.sh       | #SBATCH -n4~cd data~R="srun -l"~$R app > log~rm log | A=1 | true
          mpiexec.hydra app | true                                  | SLURM_NTASKS= | true
          bash run.sh       | #SBATCH -n4~app                       | SLURM_JOB_ID= | false
          ./run.sh          | module load x~app                     | MODULESHOME=/m | false
          ./run.sh          | ulimit -s unlimited~app               | A=1 | true
          ./run.sh          | mkdir -p logs~app                     | A=1 | true
          ./run.sh          | export TMPDIR=/proj/t1~mkdir $TMPDIR~app | A=1 | false
          ./run.sh          | mkdir -p /new/a/logs~app              | TMPDIR=/new/a | false
          ./run.sh          | export LD_LIBRARY_PATH=$(pwd)~app     | A=1 | false
          ./run.sh          | make~app                              | A=1 | false
          ./run.sh          | app~julia                             | A=1 | false
          ./run.sh          | if [ -f a ]; then app; fi             | A=1 | false
          ./run.sh x app    | shift~"$@"                            | A=1 | false
          ./run.sh          | ./run.sh                              | A=1 | false
          srun ./run.sh app | CUDA_VISIBLE_DEVICES=$SLURM_LOCALID "$@" | A=1 | false
          """)
  void aScriptIsFollowedOnlyToACertainProgram(
      String command, String text, String variables, boolean followed) {
    script(text);
    assertThat(
            "/usr/bin/app".equals(take(command, variables).stack().settings().launch().program()))
        .isEqualTo(followed);
  }

  @Test
  void theProgramGetsWhatItsScriptExports() {
    script("export OMP_NUM_THREADS=9~WORLD_SIZE=3~unset NCCL_ALGO~app");
    assertThat(take("./run.sh", "NCCL_ALGO=Ring").toString())
        .contains("OMP_NUM_THREADS=9")
        .doesNotContain("WORLD_SIZE", "NCCL_ALGO");
  }

  @Test
  void condaRunsTheProgramOfAnEnvironmentThatSetsNothingElse() throws IOException {
    install("/home/ada/.conda/envs/e/bin/app");
    node.folder("/home/ada/.conda/envs/e/conda-meta");
    assertThat(take("conda run -n e app", "A=1").stack().settings().launch().program())
        .endsWith("e/bin/app");
    node.write("/home/ada/.conda/envs/e/etc/conda/activate.d/a.sh", "");
    assertThat(take("conda run -n e app", "A=1").stack().settings().launch().unfollowed())
        .isNotNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          source /venv/bin/activate                          | A=1 | /venv
          cd data~. ../../venv/bin/activate                  | A=1 | /venv
          source /copied/bin/activate                        | A=1 |
          source /edited/bin/activate                        | A=1 |
          if [ -d a ]; then source /venv/bin/activate; fi    | A=1 |
          source /c/etc/profile.d/conda.sh~conda activate e  | A=1 | /c/envs/e
          source /c/bin/activate e                           | A=1 | /c/envs/e
          source /c/bin/activate /c/envs/e                   | A=1 | /c/envs/e
          source /assigned/bin/activate                      | A=1 |
          source /c/bin/activate e                           | CONDA_ENVS_PATH=/scratch |
          source /c/bin/activate /c/envs/bare                | CONDA_PREFIX=/c/envs/e PATH=/c/envs/e/bin:/usr/bin | /usr
          source /c/bin/activate hooked                      | A=1 |
          source /c/bin/activate e                           | CONDA_PREFIX=/c/envs/hooked |
          """)
  void aScriptIsFollowedIntoAnEnvironmentThatSetsNothingElse(
      String text, String variables, String folder) throws IOException {
    for (String each : List.of("/venv", "/copied", "/edited", "/assigned")) {
      install(each + "/bin/app");
      node.write(each + "/pyvenv.cfg", "")
          .write(each + "/bin/activate", "VIRTUAL_ENV=/venv\nexport VIRTUAL_ENV\nexport PATH");
    }
    install("/c/envs/e/bin/app");
    node.write("/edited/bin/activate", "VIRTUAL_ENV=/edited\nexport LD_LIBRARY_PATH=/opt")
        .write("/assigned/bin/activate", "VIRTUAL_ENV=/assigned\nPYTHONPATH=/opt")
        .folder("/c/envs/bare/conda-meta")
        .write("/c/bin/activate", "")
        .write("/c/envs/e/etc/conda/activate.d/libxml2_activate.sh", "")
        .write("/c/etc/profile.d/conda.sh", "")
        .write("/c/envs/hooked/etc/conda/activate.d/a.sh", "")
        .write("/c/envs/hooked/etc/conda/deactivate.d/a.sh", "")
        .folder("/c/conda-meta")
        .folder("/c/envs/e/conda-meta")
        .folder("/c/envs/hooked/conda-meta");
    script(text + "~app");
    assertThat(take("./run.sh", variables).stack().settings().launch().program())
        .isEqualTo(folder == null ? "/proj/run.sh" : folder + "/bin/app");
  }

  @Test
  void theLimitsAreUnknownAfterUlimit() {
    node.write(
        "/proc/self/limits", "Max locked memory  65536  unlimited\nMax open files  1024  9999");
    script("app");
    Fingerprint inherited = take("./run.sh", "A=1");
    assertThat(inherited.stack().settings().limits()).isNotEqualTo(Limits.UNKNOWN);
    assertThat(inherited.identity().access().openFiles()).isEqualTo(1024);
    script("ulimit -l unlimited -n 9999~app");
    Fingerprint raised = take("./run.sh", "A=1");
    assertThat(raised.stack().settings().limits()).isEqualTo(Limits.UNKNOWN);
    assertThat(raised.identity().access()).isNull();
  }

  @Test
  void aScriptThatIsGivenToAShellNeedsNoFirstLine() {
    node.write("/proj/plain.sh", "export A=1\napp").write("/proj/bad.sh", "cd /gone\napp");
    assertThat(take("bash plain.sh", "A=1").stack().settings().launch().program()).endsWith("app");
    assertThat(start("bash bad.sh", "A=1").options()).containsEntry("script-lacks", "folder");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          module load a~app -a \\ ~ --b 1    | line-end  | 4
          app a.b=1 \\ # why~ c.d=2          | line-end  | 3
          app -a~ --b 1                     | backslash | 3
          app -a \\~ # -b \\~ -c              | backslash | 4
          app -a \\~ --b 1                   | |
          app -a \\ ~echo done               | |
          app -a~exit~ --old                | |
          [[ -d /a~ && -d /b ]]~app         | |
          app && exit 0~ --old              | |
          cat <<E~  E~--a~E~app             | |
          A=(~ --a~ --b~)~app               | |
          case $1 in~-a) app;;~--b) app;;~esac | |
          cat <<E~--a~E~app "~--b"          | |
          """)
  void aCommandOfSeveralLinesMayEndTooEarly(String text, String lack, String line) {
    script(text);
    Map<String, String> facts = start("./run.sh", "MODULESHOME=/m").options();
    assertThat(facts.get("script-lacks")).isEqualTo(lack);
    assertThat(facts.get("script-line")).isEqualTo(line);
  }

  @Test
  void nothingIsAssumedOfAnotherLaunchersRanks() {
    node.write("/proj/a.py", "os.environ['PMI_RANK']");
    assertThat(start("python3.12 a.py", "A=1").code()).containsKey("unset-of-mpirun");
    StartConditions launched = start("ibrun python3.12 a.py", "A=1");
    assertThat(launched.code()).doesNotContainKey("unset-of-mpirun");
    assertThat(launched.launcher()).isEqualTo("ibrun");
    assertThat(launched.cpus()).isNull();
    assertThat(start("numactl -N 0 app", "A=1").cpus()).isNull();
    assertThat(start("numactl --membind=0 app", "A=1").cpus()).isEqualTo(16);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          23.02.6 | srun app      | SLURM_CPUS_PER_TASK=4 | cpus-dropped | unbound
          22.05.8 | srun --cpu-bind=cores app | SLURM_CPUS_PER_TASK=4 | cpus-dropped | bound
          23.02.6 | srun -c 4 app | SLURM_CPUS_PER_TASK=4 | cpus-dropped |
          23.02.6 | srun app      | SLURM_CPUS_PER_TASK=4 SRUN_CPUS_PER_TASK=4 | cpus-dropped |
          21.08.8 | srun app      | SLURM_CPUS_PER_TASK=4 | cpus-dropped |
          22.05.8 | srun --ntasks-per-node=1 app | SLURM_NTASKS_PER_GPU=1 | beside-tasks-per-gpu | --ntasks-per-node
          24.05.3 | srun app | SLURM_NTASKS_PER_GPU=1 SLURM_TRES_PER_TASK=cpu=1 | beside-tasks-per-gpu | SLURM_TRES_PER_TASK
          22.05.8 | srun app | SLURM_NTASKS_PER_GPU=1 SLURM_TRES_PER_TASK=cpu=1 | beside-tasks-per-gpu |
          23.11.9 | srun app | SLURM_NTASKS_PER_GPU=1 SLURM_TRES_PER_TASK=cpu=1 | beside-tasks-per-gpu | SLURM_TRES_PER_TASK
          25.05.3 | srun app | SLURM_NTASKS_PER_GPU=1 SLURM_TRES_PER_TASK=cpu=1 | beside-tasks-per-gpu |
          25.05.3 | srun app | SLURM_NTASKS_PER_GPU=1 SLURM_TRES_PER_TASK=gres/gpu=1 | beside-tasks-per-gpu | SLURM_TRES_PER_TASK
          24.05.3 | srun app | SLURM_GPUS_PER_TASK=1 | beside-tasks-per-gpu |
          """)
  void srunIsJudgedByItsRelease(
      String release, String command, String variables, String fact, String value) {
    slurm(release);
    assertThat(start(command, variables).options().get(fact)).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          required /gone.so   | -l | plugin
          optional /gone.so   | -l |
          required /pyxis.so  | -l |
          required /pyxis.so  | --container-image=centos | runtime-folder
          required /pyxis.so runtime_path=/run | --container-image=centos --container-mounts=/proj:/p |
          required /pyxis.so runtime_path=/run | --container-image /a.sqsh | image
          required /pyxis.so runtime_path=/run | --container-image=centos --container-mounts=/no:/p | mount
          """)
  void spankPluginsNeedTheirFiles(String line, String options, String lack) {
    node.write("/etc/slurm/plugstack.conf", "include /etc/slurm/d/*.conf")
        .write("/etc/slurm/d/a.conf", line)
        .write("/etc/slurm/d/a.conf.old", "required /old.so")
        .write("/pyxis.so", "");
    assertThat(start("srun " + options + " app", "A=1").options().get("spank-lacks"))
        .isEqualTo(lack);
  }

  @ParameterizedTest
  @CsvSource({"PlugStackConfig=/etc/new.conf,", "NodeName=n1, plugin"})
  void anIncludedFileMayNameAnotherPlugstack(String setting, String lack) {
    node.write("/etc/slurm/slurm.conf", "Include more.conf")
        .write("/etc/slurm/more.conf", setting)
        .write("/etc/slurm/plugstack.conf", "required /gone.so");
    assertThat(start("srun app", "A=1").options().get("spank-lacks")).isEqualTo(lack);
  }

  @ParameterizedTest
  @CsvSource({
    "22.05.8, -o logs/%j, missing",
    "23.11.4, -o logs/%j,",
    "22.05.8, -o data/%j, read-only",
    "22.05.8, -o /dev/null,",
    "22.05.8, --chdir=/proj/typo, missing",
    "22.05.8, -D data -o /dev/null,",
    "22.05.8, -D data, read-only",
    "22.05.8, -n 1,"
  })
  void slurmMustBeAbleToWriteTheOutput(String release, String option, String obstacle)
      throws IOException {
    slurm(release);
    script("#SBATCH " + option + "~app");
    Files.setPosixFilePermissions(
        node.path("/proj/data"), PosixFilePermissions.fromString("r-xr-xr-x"));
    assertThat(start("sbatch run.sh", "A=1").options().get("output-folder")).isEqualTo(obstacle);
  }

  @ParameterizedTest
  @CsvSource({
    "dvs rw, BEST_EFFORT, A=1, DVS",
    "dvs rw, old, HDF5_USE_FILE_LOCKING=FALSE,",
    "lustre rw, old, A=1, Lustre",
    "lustre rw, BEST_EFFORT, A=1,",
    "gpfs rw, old, A=1,"
  })
  void anHdf5InTheProgramNeedsFlock(String mount, String text, String variables, String system) {
    node.write("/proc/mounts", "a /proj " + mount + " 0 0");
    Elf.program("")
        .strings("HDF5 library version: 1.10", "HDF5_USE_FILE_LOCKING", text)
        .at(node.path("/proj/model"));
    assertThat(start("./model", variables).options().get("no-flock")).isEqualTo(system);
    assertThat(start("app", variables).options()).doesNotContainKey("no-flock");
    assertThat(start("./model -o data/a.h5", variables).options().containsKey("hdf5-file"))
        .isEqualTo(system != null);
    assertThat(start("./model -o /run/a.h5", variables).options()).doesNotContainKey("hdf5-file");
  }

  @Test
  void aProgramMayPrintItsVersionBeforeItStartsMpi() {
    Path mpi =
        Elf.library("libmpi.so.40")
            .code("const char ompi_version_string[] = \"4.1.4\";")
            .at(node.path("/opt/lib/libmpi.so.40"));
    Elf.program("").needs(mpi).runpath("/opt/lib").at(node.path("/proj/model"));
    node.write("/opt/lib/openmpi/mca_schizo_slurm.so", "");
    assertThat(start("./model", "SLURM_STEP_ID=0").has(Circumstance.OPEN_MPI_AWAITS_PMIX)).isTrue();
    assertThat(start("./model --version", "SLURM_STEP_ID=0").has(Circumstance.OPEN_MPI_AWAITS_PMIX))
        .isFalse();
  }

  @Test
  void aProgramShowsItsFortranRuntimeAndItsBlacs() {
    String name = "libmkl_blacs_intelmpi_lp64.so.2";
    Path blacs = Elf.library(name).at(node.path("/opt/" + name));
    Elf.program("").strings("forrtl: %s").needs(blacs).runpath("/opt").at(node.path("/proj/model"));
    assertThat(start("./model", "A=1").has(Circumstance.ARRAYS_ON_STACK)).isTrue();
    assertThat(start("./model", "A=1").options()).containsEntry("blacs", "intelmpi");
    assertThat(start("app", "A=1").has(Circumstance.ARRAYS_ON_STACK)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "library(maps), A=1, libgeo.so.1",
    "library(maps), LD_LIBRARY_PATH=/opt,",
    "if (a) library(maps), A=1,",
    "if (FALSE) {~library(maps)~}, A=1,",
    "source(setup)~library(maps), A=1,",
    ".libPaths(mine)~library(maps), A=1,"
  })
  void anRPackageNeedsTheLibrariesOfItsImports(String text, String variables, String lack) {
    Path needed = Elf.library("libgeo.so.1").at(node.path("/opt/libgeo.so.1"));
    Elf.module().needs(needed).at(node.path("/usr/lib/R/library/sf/libs/sf.so"));
    node.write("/usr/lib/R/etc/ldpaths", "")
        .write("/usr/lib/R/library/maps/NAMESPACE", "import(sf)")
        .write("/usr/lib/R/library/sf/NAMESPACE", "useDynLib(sf)")
        .write("/proj/a.R", text.replace('~', '\n'));
    assertThat(start("Rscript a.R", variables).options().get("package-lacks")).isEqualTo(lack);
  }

  @ParameterizedTest
  @CsvSource({
    "using Grids, /lib64/libgrid.so",
    "using MPI, /gone/libmpi.so",
    "using Fine,",
    "using Pkg~using Grids,"
  })
  void aJuliaPackageNeedsTheLibraryThatItNames(String text, String lack) {
    String packages = "/home/ada/.julia/packages/";
    node.write(packages + "Grids/a/deps/deps.jl", "const libgrid = \"/lib64/libgrid.so\"")
        .write(packages + "Fine/a/deps/deps.jl", "const libfine = \"/opt/libfine.so\"")
        .write("/opt/libfine.so", "")
        .write("/proj/LocalPreferences.toml", "[MPIPreferences]\nlibmpi = \"/gone/libmpi.so\"")
        .write("/proj/a.jl", text.replace('~', '\n'));
    assertThat(start("julia --project a.jl", "A=1").options().get("package-lacks")).isEqualTo(lack);
  }
}
