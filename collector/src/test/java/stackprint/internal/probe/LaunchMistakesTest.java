package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.StartConditions;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** The facts about a command and its script that the launch's rows of job-causes.tsv go by. */
class LaunchMistakesTest {
  private static final String SITE = "/usr/lib/python3.12/site-packages/";

  @TempDir Path top;
  private NodeTree node;

  private static Path program;

  @BeforeAll
  static void compileOnce(@TempDir Path folder) {
    program = Elf.program("").at(folder.resolve("program"));
  }

  @BeforeEach
  void makeNode() throws IOException {
    node = new NodeTree(top.resolve("node"), "n1");
    for (String name :
        List.of("python3.12", "apptainer", "mpirun", "app", "accelerate", "deepspeed")) {
      node.folder("/usr/bin");
      Files.copy(program, node.path("/usr/bin/" + name), StandardCopyOption.COPY_ATTRIBUTES);
    }
    node.write("/etc/apptainer/apptainer.conf", "always use nv = no");
  }

  private StartConditions start(String command, String variables) {
    Target target = new Target.InRoot(node.top(), List.of(("/usr/bin/" + command).split(" ")));
    return Objects.requireNonNull(
        Probe.take(target, Views.variables(variables.split(" ")), false).identity().start());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          apptainer exec -e a.sif a               | PMI_RANK=0 | CONTAINER_DROPS_RANK | true
          apptainer run -B /x --containall a.sif  | PMIX_RANK=0 | CONTAINER_DROPS_RANK | true
          apptainer exec a.sif a                  | PMI_RANK=0 APPTAINER_CLEANENV=1 | CONTAINER_DROPS_RANK | true
          apptainer exec a.sif a -e               | PMI_RANK=0 | CONTAINER_DROPS_RANK | false
          apptainer exec -e a.sif a               | A=1 | CONTAINER_DROPS_RANK | false
          apptainer exec -e a.sif a               | PMI_RANK=0 APPTAINERENV_PMI_RANK=0 | CONTAINER_DROPS_RANK | false
          apptainer exec a.sif a --nv             | A=1 | CONTAINER_LACKS_DRIVER | true
          apptainer exec --nv a.sif a             | A=1 | CONTAINER_LACKS_DRIVER | false
          apptainer exec a.sif a                  | APPTAINER_NV=1 | CONTAINER_LACKS_DRIVER | false
          apptainer exec instance://a a           | A=1 | CONTAINER_LACKS_DRIVER | false
          mpirun a | SLURM_PTY_PORT=1 SLURM_STEP_ID=0 | STEPS_EXCLUSIVE | true
          mpirun a | SLURM_PTY_PORT=1 SLURM_STEP_ID=4294967290 | STEPS_EXCLUSIVE | false
          mpirun a | SLURM_PTY_PORT=1 SLURM_STEP_ID=0 SLURM_OVERLAP=1 | STEPS_EXCLUSIVE | false
          apptainer exec --userns a.sif a         | A=1 | CONTAINER_UNPRIVILEGED | true
          apptainer exec --userns --sharens a.sif a | A=1 | CONTAINER_UNPRIVILEGED | false
          apptainer exec a.sif a                  | A=1 | CONTAINER_UNPRIVILEGED | false
          apptainer exec -c a.sif a               | A=1 | CONTAINER_HIDES_PEERS | true
          apptainer exec -c -B /dev/shm a.sif a   | A=1 | CONTAINER_HIDES_PEERS | false
          apptainer exec a.sif mpirun a           | A=1 | LAUNCHER_IN_CONTAINER | true
          apptainer exec a.sif a                  | A=1 | LAUNCHER_IN_CONTAINER | false
          apptainer exec -p a.sif a               | A=1 | OWN_PID_NAMESPACE | true
          apptainer exec --pid --sharens a.sif a  | A=1 | OWN_PID_NAMESPACE | false
          apptainer exec a.sif a -p               | A=1 | OWN_PID_NAMESPACE | false
          nohup accelerate launch a.py | SSH_TTY=/dev/pts/0 | RELIES_ON_NOHUP | true
          nohup accelerate launch a.py | SSH_TTY=/dev/pts/0 TMUX=a | RELIES_ON_NOHUP | false
          nohup accelerate launch a.py | SSH_TTY=/dev/pts/0 SLURM_JOB_ID=1 | RELIES_ON_NOHUP | false
          accelerate launch a.py       | SSH_TTY=/dev/pts/0 | RELIES_ON_NOHUP | false
          app | XLA_FLAGS=--xla_gpu_force_compilation_parallelism=1 | XLA_TOOLS_CHOSEN | true
          app | XLA_FLAGS=--xla_gpu_force_compilation_parallelism=16 | XLA_TOOLS_CHOSEN | false
          app | OMP_PROC_BIND=close | THREADS_PINNED | true
          app | OMP_PROC_BIND=false KMP_AFFINITY=disabled | THREADS_PINNED | false
          app | NODE_RANK=0 | NODE_RANK_ALONE | true
          app | NODE_RANK=0 LOCAL_RANK=0 | NODE_RANK_ALONE | false
          app | LOCAL_RANK=0 | LOCAL_RANK_ALONE | true
          app | LOCAL_RANK=0 WORLD_SIZE=2 | LOCAL_RANK_ALONE | false
          app -pk kokkos gpu/aware on -in a       | A=1 | SENDS_GPU_BUFFERS | true
          app -pk kokkos gpu/aware off            | A=1 | SENDS_GPU_BUFFERS | false
          app amrex.use_gpu_aware_mpi=1           | A=1 | OPEN_MPI_LACKS_CUDA | false
          """)
  void aCommandShowsItsCircumstances(
      String command, String variables, Circumstance circumstance, boolean holds) {
    assertThat(start(command, variables).has(circumstance)).isEqualTo(holds);
  }

  @ParameterizedTest
  @CsvSource({
    "--hostfile /two a.py, false, true",
    "--hostfile /two a.py, true, false",
    "--hostfile /two --num_nodes=2 a.py, false, true",
    "--hostfile /two --num_nodes=1 a.py, false, false",
    "--hostfile /one a.py, false, false",
    "--hostfile /two --launcher slurm a.py, false, false",
    "--hostfile /two --no_ssh a.py, false, false",
    "a.py --hostfile /two, false, false"
  })
  void deepSpeedNeedsPdshOnlyToReachOtherHosts(String options, boolean installed, boolean missed) {
    node.write("/two", "a slots=8\nb slots=8").write("/one", "a slots=8\n# b slots=8");
    if (installed) {
      node.write("/usr/bin/pdsh", "");
    }
    assertThat(start("deepspeed " + options, "A=1").has(Circumstance.NO_PDSH)).isEqualTo(missed);
  }

  @ParameterizedTest
  @CsvSource({
    "0000000000000001, 34816, true",
    "0000000000000001, 0, false",
    "0000000000001000, 34816, false"
  })
  void aScriptUnderNohupCountsUntilItLeavesItsTerminal(
      String ignored, int terminal, boolean relies) {
    node.write("/proc/self/status", "SigIgn:\t" + ignored)
        .write("/proc/self/stat", "9 (java) S 8 8 7 " + terminal + " 8 0");
    assertThat(
            start("accelerate launch a.py", "SSH_TTY=/dev/pts/0").has(Circumstance.RELIES_ON_NOHUP))
        .isEqualTo(relies);
  }

  @ParameterizedTest
  @CsvSource({
    "4026532871, appinit, true",
    "4026531836, appinit, false",
    "4026532871, /usr/bin/mpirun, false",
    "4026532871, Apptainer instance: alice [a], false"
  })
  void aRankIsAloneInAPidNamespaceThatLacksItsLauncher(String number, String first, boolean alone) {
    node.folder("/.singularity.d")
        .link("/proc/self/ns/pid", "pid:[" + number + "]")
        .write("/proc/1/cmdline", first);
    assertThat(start("app", "A=1").has(Circumstance.OWN_PID_NAMESPACE)).isEqualTo(alone);
  }

  @ParameterizedTest
  @CsvSource({"H5Pset_fapl_mpio, true", "H5Fopen, false"})
  void aProgramsCallsShowWhetherItsRanksShareAFile(String function, boolean parallel) {
    Path hdf5 =
        Elf.library("libhdf5.so.101")
            .code("char H5_lib_vers_info_g[] = \"HDF5 library version: 1.10.2\";")
            .exports(function)
            .at(node.lib().resolve("libhdf5.so.101"));
    Elf.program("").imports(function).needs(hdf5, mpi()).at(node.path("/usr/bin/solver"));
    StartConditions start = start("solver", "A=1");
    assertThat(start.has(Circumstance.PARALLEL_IO)).isEqualTo(parallel);
    assertThat(start.options().get("parallel-hdf5")).isEqualTo(parallel ? "1.10.2" : null);
    assertThat(start.has(Circumstance.GPU_PROGRAM)).isFalse();
  }

  @Test
  void anMpiProgramThatLinksAGpuRuntimeMayShareGpusThroughMps() {
    Path runtime = Elf.library("libcudart.so.12").at(node.lib().resolve("libcudart.so.12"));
    Elf.program("").needs(runtime, mpi()).at(node.path("/usr/bin/solver"));
    assertThat(start("solver", "A=1").circumstances())
        .contains(Circumstance.GPU_PROGRAM)
        .doesNotContain(Circumstance.GPU_SHARING_SET_UP, Circumstance.STATIC_CUDA_RUNTIME);
    assertThat(start("solver", "CUDA_MPS_PIPE_DIRECTORY=/a").circumstances())
        .contains(Circumstance.GPU_SHARING_SET_UP);
  }

  @ParameterizedTest
  @CsvSource({"PMIx_Init, false", "PMIx_Init PMI2_Init, true", "PMIx_Get_version, true"})
  void anMpichWithAnOutsidePmixSpeaksPmiOnlyIfItCallsIt(String calls, boolean pmi) {
    Path pmix =
        Elf.library("libpmix.so.2")
            .exports(calls.split(" "))
            .at(node.lib().resolve("libpmix.so.2"));
    Path mpich =
        Elf.library("libmpi.so.12")
            .code("char MPII_Version_string[] = \"4.2.0\";")
            .imports(calls.split(" "))
            .needs(pmix)
            .at(node.lib().resolve("libmpi.so.12"));
    Elf.program("").needs(mpich).at(node.path("/usr/bin/solver"));
    Libraries found = underMpirun("-n 2 /usr/bin/solver", "A=1").stack().libraries();
    assertThat(found.find(Software.MPICH).orElseThrow().has(Feature.PMI)).isEqualTo(pmi);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          [a-zA-Z]+[0-9]*-     ; node[01-02]    ; 2 ; -n 2     ; true
          [a-zA-Z]+[0-9]*-     ; node-[01-02]   ; 2 ; -n 2     ; false
          [a-zA-Z]+[0-9]*-     ; gpu-a100-1     ; 1 ; -n 2     ; false
          [a-zA-Z0-9]+-?       ; gpu-a100-1     ; 1 ; -n 2     ; true
          [a-zA-Z0-9]+-?       ; gpu-a100-[1-2] ; 2 ; -f /h    ; false
          [a-zA-Z0-9]+-?       ; node[01,03]    ; 2 ; -n 2     ; false
          [a-z0-9][~.a-z0-9-]+ ; c[1-2]         ; 2 ; -n 2     ; true
          [a-z0-9][~.a-z0-9-]+ ; c1             ; 1 ; -n 2     ; false
          [a-z0-9][~.a-z0-9-]+ ; gpu-a100-[1-2] ; 2 ; -n 2     ; false
          [a-z0-9][~.a-z0-9-]* ; c[1-2]         ; 2 ; -n 2     ; false
          """)
  void hydraIsJudgedByTheExpressionInItsFile(
      String prefix, String nodes, int count, String options, boolean unread) {
    String expression = "(,|^)(" + prefix.replace("~", "\\\\") + ")(";
    Elf.program("")
        .code("const char *expression(void) { return \"" + expression + "\"; }")
        .at(node.path("/usr/bin/mpiexec.hydra"));
    String job = "SLURM_NODELIST=" + nodes + " SLURM_JOB_NUM_NODES=" + count;
    assertThat(
            start("mpiexec.hydra " + options + " /usr/bin/app", job)
                .has(Circumstance.NODE_LIST_UNREAD))
        .isEqualTo(unread);
  }

  @ParameterizedTest
  @CsvSource({"65536k, A=1, 64", "16g, A=1,", "65536k, TMPDIR=/scratch,"})
  void aSmallSessionDirectoryIsMeasured(String size, String variables, String mib) {
    Path openMpi =
        Elf.library("libmpi.so.20")
            .code("char ompi_version_string[] = \"2.1.0\";")
            .at(node.lib().resolve("libmpi.so.20"));
    Elf.program("").needs(openMpi).at(node.path("/usr/bin/solver"));
    node.write("/proc/mounts", "tmpfs /tmp tmpfs rw,size=" + size + " 0 0");
    StartConditions start = start("solver", "OMPI_COMM_WORLD_LOCAL_SIZE=32 " + variables);
    assertThat(start.options().get("session-mib")).isEqualTo(mib);
  }

  private Path mpi() {
    return Elf.library("libmpi.so.12")
        .strings("MPICH Version:")
        .at(node.lib().resolve("libmpi.so.12"));
  }

  private Fingerprint underMpirun(String arguments, String variables) {
    node.write("/usr/bin/ompi_info", "");
    List<String> command = List.of(("/usr/bin/mpirun " + arguments).split(" "));
    return Probe.take(
        new Target.InRoot(node.top(), command), Views.variables(variables.split(" ")), false);
  }

  @ParameterizedTest
  @CsvSource({
    "-np 4 /usr/bin/app -np 9, A=1, 4",
    "--bind-to core -x A -n 4 /usr/bin/app, A=1, 4",
    "-N 2 --tag-output /usr/bin/app, SLURM_JOB_NUM_NODES=3, 6",
    "/usr/bin/app, SLURM_NTASKS=8, 8",
    "/usr/bin/app, PBS_JOBID=1 PBS_NP=6, 6",
    "-np 4 --wdir /usr/bin/app /usr/bin/app, A=1,",
    "-np 2 /usr/bin/app : -np 2 /usr/bin/app, A=1,",
    "-np 4 /usr/bin/absent, A=1,",
    "-np 4, A=1,",
    "-np 4 --mca btl, A=1,",
    "-np 4 /usr/bin/app, SLURM_STEP_NUM_TASKS=2,"
  })
  void mpirunIsFollowedOnlyWhereItsProgramIsCertain(
      String arguments, String variables, String ranks) {
    Fingerprint view = underMpirun(arguments, variables);
    assertThat(view.identity().variables().get("OMPI_COMM_WORLD_SIZE")).isEqualTo(ranks);
    assertThat(view.stack().settings().launch().program())
        .isEqualTo(ranks == null ? "/usr/bin/mpirun" : "/usr/bin/app");
  }

  @Test
  void mpirunsOptionsSetTheProgramsVariables() {
    Fingerprint view = underMpirun("-n 2 -x NCCL_NET=IB --mca pml ucx /usr/bin/app", "A=1");
    assertThat(view.stack().settings().variables())
        .containsEntry("NCCL_NET", "IB")
        .containsEntry("OMPI_MCA_pml", "ucx");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -np 6 /usr/bin/app                            | A=1 | 6 | 4
          -np 6 -H a:2,b:2 /usr/bin/app                 | A=1 | 3 | 4
          -H a,b /usr/bin/app                           | A=1 | 1 | 2
          -np 6 --hostfile /counted /usr/bin/app        | A=1 | 3 | 5
          -np 6 --hostfile /bare /usr/bin/app           | A=1 | 3 |
          -np 6 --hostfile /absent /usr/bin/app         | A=1 | 1 |
          -np 6 --oversubscribe /usr/bin/app            | A=1 | 6 |
          -np 6 --mca btl self --map-by core /usr/bin/app | A=1 | 6 | 4
          -np 6 --map-by :OVERSUBSCRIBE /usr/bin/app    | A=1 | 6 |
          -np 6 /usr/bin/app                            | PBS_JOBID=1 | 1 |
          -np 6 /usr/bin/app                            | PBS_NODEFILE=/bare | 3 |
          -np 6 app -host a                             | PATH=/usr/bin | 6 | 4
          -np 6 /usr/bin/app                            | SLURM_JOB_ID=1 SLURM_JOB_NUM_NODES=2 | 3 |
          --map-by ppr:2:node /usr/bin/app              | SLURM_JOB_ID=1 SLURM_JOB_NUM_NODES=3 | 2 |
          """)
  void mpirunsHostsGiveItsSlotsAndTheRanksOnEach(
      String arguments, String variables, String onNode, String slots) {
    node.write("/counted", "a slots=3 # first\n\nb slots=2")
        .write("/bare", "a\nb")
        .write("/sys/devices/system/cpu/online", "0-3,8-11")
        .write("/proc/cpuinfo", "siblings\t: 8\ncpu cores\t: 4");
    Fingerprint view = underMpirun(arguments, variables);
    assertThat(view.identity().variables()).containsEntry("OMPI_COMM_WORLD_LOCAL_SIZE", onNode);
    assertThat(view.identity().start().options().get("slots")).isEqualTo(slots);
  }

  /** Installs an Open MPI whose mpirun is first on PATH, with a program that is linked to it. */
  private void installOpenMpi(String prefix, String release, String... modules) {
    Path library =
        Elf.library("libmpi.so.40")
            .code("const char ompi_version_string[] = \"" + release + "\";")
            .at(node.path(prefix + "/lib/libmpi.so.40"));
    Elf.program("").at(node.path(prefix + "/bin/mpirun"));
    Elf.program("").needs(library).runpath(prefix + "/lib").at(node.path("/usr/bin/app"));
    node.write(prefix + "/bin/orted", "");
    for (String module : modules) {
      Elf.module().at(node.path(prefix + "/lib/openmpi/mca_" + module + ".so"));
    }
  }

  @Test
  void aRanksMpirunMayBeOfAnotherReleaseOrKnowNoScheduler() {
    installOpenMpi("/old", "1.10.7", "plm_rsh");
    installOpenMpi("/new", "4.1.6", "plm_rsh", "ras_slurm");
    String rank = "OMPI_COMM_WORLD_SIZE=4 SLURM_JOB_NUM_NODES=2 PATH=";
    StartConditions old = start("app", rank + "/old/bin");
    assertThat(old.options()).containsEntry("mpirun-release", "1.10.7");
    assertThat(old.circumstances()).contains(Circumstance.MPIRUN_IGNORES_SCHEDULER);
    StartConditions own = start("app", rank + "/new/bin");
    assertThat(own.options()).isEmpty();
    assertThat(own.circumstances()).doesNotContain(Circumstance.MPIRUN_IGNORES_SCHEDULER);
  }

  @ParameterizedTest
  @CsvSource({"hfi1_0, mtl_ofi, yes", "hfi1_0, mtl_psm2,", "mlx5_0, mtl_ofi,"})
  void omniPathNeedsItsModule(String adapter, String module, String lacks) {
    installOpenMpi("/mpi", "4.1.6", "btl_self", module);
    node.folder("/sys/class/infiniband/" + adapter);
    assertThat(start("app", "A=1").options().get("lacks-psm2")).isEqualTo(lacks);
  }

  @Test
  void openMpisFilesAndModulesAreRead() {
    installOpenMpi("/mpi", "4.1.6", "btl_self", "mtl_psm2");
    node.write("/mpi/etc/openmpi-mca-params.conf", "pml = ^ucx\n# btl = tcp\nmtl=^ofi\nother = x")
        .write("/home/ada/.openmpi/mca-params.conf", "mtl = psm2");
    assertThat(start("app", "HOME=/home/ada").options())
        .isEqualTo(Map.of("mca-pml", "^ucx", "mca-mtl", "psm2"));
    assertThat(start("app", "OMPI_MCA_btl=self,openib").options())
        .containsEntry("absent-component", "btl_openib");
    assertThat(start("app", "OMPI_MCA_btl=^uct,openib").options())
        .doesNotContainKey("absent-component");
  }

  @Test
  void theProgramsOwnLibrariesShowItsThreadsLocksAndDevice() {
    String inScratch = "PWD=/scratch/run";
    node.write("/proc/mounts", "a /scratch lustre rw 0 0");
    Circumstance[] all = {
      Circumstance.OPENMP_PROGRAM, Circumstance.FILE_LOCKS_REFUSED, Circumstance.MPICH_CH3
    };
    assertThat(start("app", inScratch).circumstances()).doesNotContain(all);
    Elf.program("")
        .needs(
            Elf.library("libgomp.so.1").at(node.lib().resolve("libgomp.so.1")),
            Elf.library("libhdf5.so.200").at(node.lib().resolve("libhdf5.so.200")),
            Elf.library("libmpi.so.12")
                .strings("MPICH Version:", "ch3:nemesis")
                .at(node.lib().resolve("libmpi.so.12")))
        .at(node.path("/usr/bin/app"));
    assertThat(start("app", inScratch).circumstances()).contains(all);
    assertThat(start("app", "PWD=/home").has(Circumstance.FILE_LOCKS_REFUSED)).isFalse();
  }

  @Test
  void aContainerMayLackSrunOrTheNumaCalls() {
    node.write("/.dockerenv", "")
        .write("/proc/self/status", "Seccomp:\t2\nCapEff:\t00000000a80425fb");
    assertThat(start("mpirun a", "A=1").circumstances())
        .contains(Circumstance.NO_SRUN, Circumstance.NUMA_CALLS_FILTERED);
    node.write("/usr/bin/srun", "")
        .write("/proc/self/status", "Seccomp:\t2\nCapEff:\t00000000a88425fb");
    assertThat(start("mpirun a", "A=1").circumstances())
        .doesNotContain(Circumstance.NO_SRUN, Circumstance.NUMA_CALLS_FILTERED);
  }

  @Test
  void srunMayLackThePluginThatItIsAskedFor() {
    Elf.program("").at(node.path("/usr/bin/srun"));
    node.write("/usr/lib64/slurm/mpi_pmi2.so", "");
    assertThat(start("srun --mpi=pmix a", "A=1").has(Circumstance.NO_PMIX_PLUGIN)).isTrue();
    node.write("/usr/lib64/slurm/mpi_pmix_v4.so", "");
    assertThat(start("srun --mpi=pmix a", "A=1").has(Circumstance.NO_PMIX_PLUGIN)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          jax.distributed.initialize()              | SLURM_JOB_ID=1 | unset-of-jax | true
          jax.distributed.initialize()              | SLURM_JOB_ID=1 SLURM_STEP_NUM_TASKS=2 | unset-of-jax | false
          jax.distributed.initialize()              | A=1 | unset-of-jax | false
          jax.distributed.initialize('a:1', 2, 0)   | SLURM_JOB_ID=1 | unset-of-jax | false
          dist.init_process_group(backend='mpi')    | A=1 | mpi-backend | true
          if a:~ dist.init_process_group('mpi')     | A=1 | mpi-backend | false
          mp.spawn(run, nprocs=n)                   | A=1 | spawns-ranks | true
          mp.spawn(run, nprocs=1)                   | A=1 | spawns-ranks | false
          pl.Trainer(gpus=args.gpus)                | A=1 | devices-from-option | true
          pl.Trainer(devices=[args.gpus])           | A=1 | devices-from-option | false
          mesh = Mesh(jax.devices()[:2], 'x')       | A=1 | jax-picks-gpus | true
          mesh = Mesh(jax.devices(), 'x')           | A=1 | jax-picks-gpus | false
          pl.Trainer(devices=-1)                    | A=1 | all-devices | true
          os.environ['OMP_NUM_THREADS'] = '1'       | A=1 | sets-threads | true
          os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] = 'false' | A=1 | sets-gpu-use | true
          """)
  void aScriptIsMarkedBeforeItsLaunch(String code, String variables, String mark, boolean has) {
    node.write("/work/a.py", code.replace('~', '\n'));
    assertThat(start("python3.12 /work/a.py", variables).code().containsKey(mark)).isEqualTo(has);
  }

  @Test
  void aSiteMayGiveEveryContainerTheDriver() {
    node.write("/etc/apptainer/apptainer.conf", "always use nv = yes");
    assertThat(start("apptainer exec a.sif a", "A=1").circumstances())
        .doesNotContain(Circumstance.CONTAINER_LACKS_DRIVER);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          r = int(os.environ['RANK'])                                     | RANK
          def f():~ return os.environ['LOCAL_RANK']~def g():~ f()~g()     | LOCAL_RANK
          class A:~ def __init__(s):~  os.environ['SLURM_NTASKS']~A()     | SLURM_NTASKS
          dist.init_process_group(backend='nccl')                         | MASTER_ADDR
          dist.init_process_group('nccl', init_method='tcp://a:1')        |
          dist.init_process_group('mpi')                                  |
          os.environ['WORLD_SIZE']                                        |
          def f():~ os.environ['RANK']~if a:~ f()                         |
          def f():~ if a:~  return~ os.environ['RANK']~f()                |
          try:~ os.environ['RANK']~except KeyError:~ pass                 |
          os.environ['RANK'] = '0'~os.environ['RANK']                     |
          os.environ.update(a)~os.environ['RANK']                         |
          import deepspeed~os.environ['RANK']                             |
          """)
  void aVariableIsMissedOnlyWhereItIsSureToBeRead(String code, String unset) {
    node.write("/work/a.py", code.replace('~', '\n'));
    assertThat(start("python3.12 /work/a.py", "SLURM_JOB_ID=1 WORLD_SIZE=2").code().values())
        .filteredOn(value -> !value.equals("yes"))
        .isEqualTo(unset == null ? List.of() : List.of(unset));
  }

  @Test
  void anInstalledCommandPicksItsDevice() {
    String code = "def main():\n local_rank = os.environ['SLURM_LOCALID']\n cuda.set_device(%s)";
    node.write("/usr/bin/tool", "from tool import main\nsys.exit(main())")
        .write(SITE + "tool/__init__.py", code.formatted("local_rank"));
    assertThat(start("python3.12 /usr/bin/tool", "A=1").code()).containsKey("device-by-local-rank");
    node.write(SITE + "tool/__init__.py", code.formatted("local_rank % n"));
    assertThat(start("python3.12 /usr/bin/tool", "A=1").code()).isEmpty();
  }

  @Test
  void aScriptMayKnowOnlyTheOldOptionForItsRank() {
    node.write("/work/a.py", "p.add_argument('--local_rank')");
    String command = "python3.12 -m torch.distributed.launch /work/a.py";
    assertThat(start(command, "A=1").code()).containsKey("old-rank-option");
    assertThat(start(command, "A=1").circumstances()).contains(Circumstance.RANK_AS_OPTION);
    node.write("/work/a.py", "p.add_argument('--local_rank', '--local-rank')");
    assertThat(start(command, "A=1").code()).isEmpty();
  }

  @Test
  void acceleratesFileFillsInWhatTheCommandLeavesOpen() {
    String command = "accelerate launch --config_file /a.yaml --num_machines 2 a.py";
    assertThat(start(command, "A=1").options()).containsOnlyKeys("config-file", "nnodes");
    node.write("/a.yaml", "compute_environment: LOCAL_MACHINE\nmachine_rank: 0\nnum_machines: 4");
    assertThat(start(command, "A=1").options()).containsOnlyKeys("nnodes");
    assertThat(start(command, "SLURM_STEP_NUM_TASKS=2").options())
        .containsOnlyKeys("nnodes", "node-rank")
        .containsEntry("nnodes", "2")
        .containsEntry("node-rank", "0");
  }
}
