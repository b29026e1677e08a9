package stackprint.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.internal.diagnosis.Judged.job;
import static stackprint.internal.diagnosis.Rig.cpu;
import static stackprint.internal.diagnosis.Rig.gpu;
import static stackprint.internal.model.report.Severity.ERROR;
import static stackprint.internal.model.report.Severity.WARNING;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import stackprint.internal.api.Change;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.settings.Limits;
import stackprint.internal.model.settings.MpiUse;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.stack.StartConditions;

/** The launch against the program, and what a job needs from its node. */
class LaunchRulesTest {
  private static Rig torch() {
    return gpu().has("pytorch 2.8.0");
  }

  /** One of two nodes, with this many of srun's tasks on each. */
  private static Rig tasks(Rig node, int each) {
    return node.own("SLURM_STEP_NUM_NODES", "2").own("SLURM_STEP_NUM_TASKS", "" + 2 * each);
  }

  @Test
  void openMpiUnderHydraRunsAsSeparateJobs() {
    Rig node = cpu().has("openmpi 5.0.3").own("MPI_LOCALNRANKS", "4").own("PMI_SIZE", "4");
    node.mpi(MpiUse.CALLED).alone().finds("launcher-mismatch", ERROR, "4 processes");
    node.mpi(MpiUse.POSSIBLE).alone().finds("launcher-mismatch", WARNING);
    node.mpi(MpiUse.LINKED).alone().isQuiet();
    node.mpi(MpiUse.CALLED).without(Software.OPENMPI).has("intel-mpi 2021.17").alone().isQuiet();
  }

  @Test
  void anMpichThatSpeaksPmixStartsUnderOpenMpi() {
    Rig node = cpu().has("mpich 4.2.3").mpi(MpiUse.CALLED).own("OMPI_COMM_WORLD_SIZE", "4");
    node.alone().finds("launcher-mismatch", ERROR, "Open MPI's mpirun");
    node.built(Software.MPICH, Feature.PMIX).alone().isQuiet();
    // Scripts copy Slurm's counts into Open MPI's variables, for programs that read only those.
    node.built(Software.MPICH, Feature.PMI).own("PMI_SIZE", "4").alone().isQuiet();
  }

  @Test
  void anMpichForPmixAloneCannotStartUnderHydra() {
    Rig node = cpu().has("mpich 4.2.0").mpi(MpiUse.CALLED).own("PMI_SIZE", "4");
    node.built(Software.MPICH, Feature.PMIX).alone().isQuiet();
    node.own("MPI_LOCALNRANKS", "4").alone().finds("launcher-mismatch", ERROR, "PMIx alone");
    node.built(Software.MPICH, Feature.PMIX, Feature.PMI).alone().isQuiet();
    node.built(Software.MPICH, Feature.PMIX).set("PMIX_VERSION=4.2.9").alone().isQuiet();
  }

  @Test
  void twoMakesOfMpiInOneProcessCrash() {
    Rig node = cpu().has("openmpi 4.1.6").has("mpich 4.2.3");
    node.mpi(MpiUse.CALLED).alone().finds("two-copies", WARNING, "Open MPI 4.1.6", "MPICH 4.2.3");
    node.mpi(MpiUse.LINKED).alone().isQuiet();
  }

  @Test
  void workersAreCountedAgainstTheGpusThatTheySee() {
    Rig node = torch().own("LOCAL_WORLD_SIZE", "4");
    node.own("CUDA_VISIBLE_DEVICES", "0,1")
        .alone()
        .finds("ranks-share-gpu", WARNING, "--nproc-per-node=2");
    node.own("CUDA_VISIBLE_DEVICES", "0,1,2,3").alone().isQuiet();
    node.own("CUDA_VISIBLE_DEVICES", "MIG-1a").alone().isQuiet();
    node.own("CUDA_VISIBLE_DEVICES", "2").own("SLURM_GPUS_ON_NODE", "4").alone().isQuiet();
  }

  @Test
  void srunsTasksMayEachSeeOneGpuOrShareOne() {
    tasks(torch(), 8)
        .own("LOCAL_WORLD_SIZE", "8")
        .own("CUDA_VISIBLE_DEVICES", "0")
        .set("WORLD_SIZE=16")
        .twice()
        .isQuiet();
    tasks(torch(), 16).twice().notes("ranks-share-gpu", "16 ranks");
    tasks(torch(), 16)
        .set("WORLD_SIZE=32")
        .twice()
        .finds("ranks-share-gpu", WARNING, "--ntasks-per-node=8");
  }

  @Test
  void aGpuNumberMustExist() {
    Rig node = torch().gpus(4, "NVIDIA H100 80GB HBM3");
    node.own("CUDA_VISIBLE_DEVICES", "4,5").alone().finds("no-such-gpu", WARNING, "will see none");
    node.own("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7").alone().notes("no-such-gpu", "only 4");
    node.own("CUDA_VISIBLE_DEVICES", "3,1").alone().isQuiet();
  }

  @Test
  void theMasterMustBeReachableOnlyIfTheWorldSpansNodes() {
    Rig node = tasks(torch(), 1).own("LOCAL_WORLD_SIZE", "8").own("MASTER_ADDR", "localhost");
    node.set("WORLD_SIZE=8").twice().isQuiet();
    node.set("WORLD_SIZE=16").twice().finds("master-unreachable", ERROR, "scontrol show hostnames");
    node.own("MASTER_ADDR", "gpu[01-02]")
        .twice()
        .finds("master-unreachable", ERROR, "a single host name");
    node.own("MASTER_ADDR", "gpu01").twice().isQuiet();
  }

  @Test
  void eachNodeMayBeTheMasterOnlyOfItsOwnWorld() {
    BiFunction<String, Integer, Rig> node =
        (master, world) -> tasks(torch(), 8).own("MASTER_ADDR", master).set("WORLD_SIZE=" + world);
    job(node.apply("gpu01", 16), node.apply("gpu02", 16)).finds("master-differs", ERROR);
    job(node.apply("gpu01", 8), node.apply("gpu02", 8)).isQuiet();
  }

  @Test
  void aLoopbackNameStopsGloo() {
    Function<Rig, Rig> named =
        node ->
            tasks(node.has("pytorch 2.8.0"), 1)
                .set("WORLD_SIZE=2")
                .missing(Access.Facility.HOST_ADDRESS);
    named.apply(cpu()).twice().finds("loopback-name", WARNING, "GLOO_SOCKET_IFNAME=eth0");
    named.apply(cpu()).set("GLOO_SOCKET_IFNAME=eth0").twice().isQuiet();
    named.apply(gpu()).twice().notes("loopback-name", "/etc/hosts");
    StartConditions gloo = StartConditions.running(Map.of("gloo", "yes"), List.of());
    named.apply(gpu()).with(rig -> rig.start = gloo).twice().finds("loopback-name", WARNING);
  }

  @Test
  void aLoopbackNameStopsEveryUserOfGloo() {
    BiFunction<Rig, String, Rig> marked =
        (node, marks) -> withMarks(tasks(node, 1), marks).missing(Access.Facility.HOST_ADDRESS);
    marked.apply(cpu().has("paddle 2.6.0"), "paddle-fleet").twice().finds("loopback-name", WARNING);
    marked.apply(cpu().has("paddle 2.6.0"), "workers").twice().isQuiet();
    marked.apply(gpu().has("paddle 2.6.0"), "paddle-fleet").twice().notes("loopback-name", "Gloo");
    marked.apply(jaxOnCpus("0.5.1"), "jax-initialize").twice().finds("loopback-name", WARNING);
    marked.apply(jaxOnCpus("0.4.30"), "jax-initialize").twice().notes("loopback-name", "Gloo");
    marked
        .apply(cpu().has("pytorch 2.8.0"), "joins-group world-of-step")
        .twice()
        .finds("loopback-name", WARNING);
    marked.apply(cpu().has("pytorch 2.8.0"), "joins-group").twice().notes("loopback-name", "Gloo");
  }

  @Test
  void localhostIsWrongOnceOneTaskOnEachNodeJoinsTheSameGroup() {
    Function<String, Rig> node =
        marks -> withMarks(tasks(torch(), 1).own("MASTER_ADDR", "localhost"), marks);
    node.apply("joins-group world-of-step").twice().finds("master-unreachable", WARNING);
    node.apply("joins-group world-of-step master-chosen")
        .twice()
        .notes("master-unreachable", "localhost");
    node.apply("joins-group").twice().notes("master-unreachable", "localhost");
  }

  private static Rig jaxOnCpus(String version) {
    Rig node = cpu().has(Software.JAX + " " + version);
    node.installed.put("jax", version);
    node.imports.add(new PythonImport("jax", Rig.SITE, "jax", PythonImport.Need.ALWAYS, null));
    return node;
  }

  private static Rig withMarks(Rig node, String marks) {
    Map<String, String> code = new HashMap<>();
    List.of(marks.split(" ")).forEach(mark -> code.put(mark, "yes"));
    return node.with(rig -> rig.start = StartConditions.running(code, List.of()));
  }

  @Test
  void aRoceDefaultIsWrongWhereTheNodesAreInDifferentNetworks() {
    Function<String, Rig> at =
        address ->
            gpu()
                .has("nccl 2.14.3")
                .roce(4096)
                .with(
                    rig ->
                        rig.addresses.put(
                            "mlx5_0:1:3", List.of("0000:0000:0000:0000:0000:ffff:" + address)));
    job(at.apply("0a65:0001"), at.apply("0a66:0002")).finds("gid-index", WARNING);
    job(at.apply("0a65:0001"), at.apply("0a65:0102")).notes("gid-index", "not routed");
  }

  @Test
  void dockersOwnNetworkDoesNotReachOtherHosts() {
    Function<String, Rig> at =
        address ->
            gpu()
                .with(rig -> rig.addresses.put("eth0", List.of(address)))
                .with(
                    rig ->
                        rig.start =
                            StartConditions.running(Map.of(), List.of(Circumstance.CONTAINER)));
    job(at.apply("172.17.0.2"), at.apply("172.17.0.3"))
        .finds("bootstrap-unreachable", WARNING, "--network=host");
    job(at.apply("10.244.1.2"), at.apply("10.244.2.2")).isQuiet();
    Function<String, Rig> onOneHost = at.andThen(rig -> rig.with(own -> own.bootId = "same"));
    job(onOneHost.apply("172.17.0.2"), onOneHost.apply("172.17.0.3")).isQuiet();
  }

  @Test
  void mpi4pyStartsMpiBesidePytorch() {
    Function<PythonImport.Need, Rig> underHydra =
        need ->
            gpu()
                .has("pytorch 2.8.0")
                .has("openmpi 4.1.6")
                .mpi(MpiUse.CALLED)
                .own("PMI_SIZE", "4")
                .own("MPI_LOCALNRANKS", "4")
                .with(rig -> rig.installed.put("mpi4py", "4.0"))
                .with(
                    rig ->
                        rig.imports.add(
                            new PythonImport("mpi4py", Rig.SITE, "mpi4py", need, null)));
    underHydra.apply(PythonImport.Need.ALWAYS).alone().finds("launcher-mismatch", ERROR);
    underHydra.apply(PythonImport.Need.IN_FUNCTION).alone().isQuiet();
  }

  @Test
  void horovodsRanksNeedAGpuEach() {
    Function<String, Rig> ranks =
        count ->
            gpu()
                .own("OMPI_COMM_WORLD_LOCAL_SIZE", count)
                .with(rig -> rig.installed.put("horovod", "0.28.1"))
                .with(
                    rig ->
                        rig.imports.add(
                            new PythonImport(
                                "horovod", Rig.SITE, "horovod", PythonImport.Need.ALWAYS, null)));
    ranks.apply("16").alone().finds("ranks-share-gpu", WARNING);
    ranks.apply("8").alone().isQuiet();
  }

  @Test
  void ncclsFirstInterfaceMustJoinTheNodes() {
    Function<String, Rig> at =
        address -> gpu().with(rig -> rig.addresses.put("eth0", List.of(address)));
    at.apply("169.254.3.1").twice().finds("bootstrap-unreachable", WARNING, "169.254.3.1 on eth0");
    job(at.apply("192.0.2.1"), at.apply("192.0.2.2")).isQuiet();
    job(gpu().net("ib0"), gpu().net("ib0"), gpu())
        .finds("bootstrap-unreachable", WARNING)
        .blames("gpu03");
    String named = "NCCL_SOCKET_IFNAME=eth0";
    job(gpu().net("ib0").set(named), gpu().set(named)).isQuiet();
  }

  @Test
  void openMpisTcpInterfaceMustExist() {
    Rig node = cpu().has("openmpi 4.1.6");
    node.set("OMPI_MCA_btl_tcp_if_include=eth")
        .twice()
        .finds("no-such-interface", WARNING, "=eth0");
    node.set("OMPI_MCA_btl_tcp_if_include=192.0.2.0/24").twice().isQuiet();
    node.set("OMPI_MCA_btl_tcp_if_exclude=lo")
        .twice()
        .finds("no-such-interface", WARNING, "both set");
    node.port("mlx5_0", "ACTIVE", 200).twice().isQuiet();
  }

  @ParameterizedTest
  @EnumSource(names = {"NVIDIA_CONTROL", "NVIDIA_UVM"})
  void aGpusDeviceMattersToAJobThatWasGivenIt(Access.Facility device) {
    torch()
        .missing(device)
        .own("CUDA_VISIBLE_DEVICES", "0")
        .alone()
        .finds("device-missing", ERROR, "/dev/nvidia");
    torch().missing(device).alone().notes("device-missing", "/dev/nvidia");
    torch().missing(device).cpuOnly().alone().isQuiet();
  }

  @ParameterizedTest
  @EnumSource(names = {"UVERBS", "VERBS_PROVIDERS"})
  void aNetworksDeviceMattersBetweenNodes(Access.Facility device) {
    gpu().missing(device).twice().finds("device-missing", WARNING, "cannot use InfiniBand");
    gpu().missing(device).alone().isQuiet();
  }

  @Test
  void theTasksOfOneNodeNeedAPmiToo() {
    Rig node = cpu().has("openmpi 5.0.3").with(rig -> rig.pmi = "none").mpi(MpiUse.CALLED);
    node.own("SLURM_STEP_NUM_TASKS", "4").alone().finds("pmi-mismatch", WARNING);
    node.own("SLURM_STEP_NUM_TASKS", "1").alone().isQuiet();
    node.own("SLURM_STEP_NUM_TASKS", "4").mpi(MpiUse.POSSIBLE).alone().isQuiet();
  }

  @Test
  void limitsAreWarningsOnlyAtScale() {
    Rig few = gpu().with(rig -> rig.openFiles = 1024L);
    few.twice().notes("limit-low", "1024");
    job(few, few, few, few).finds("limit-low", WARNING, "ulimit -n");
    torch().with(rig -> rig.processes = 4096L).alone().notes("limit-low", "ulimit -u");
    torch().with(rig -> rig.processes = 256L).alone().finds("limit-low", WARNING, "ulimit -u");
    gpu().with(rig -> rig.addressSpace = 16L << 30).alone().notes("limit-low", "16 GiB");
    gpu().with(rig -> rig.addressSpace = 8L << 30).alone().finds("limit-low", WARNING, "8 GiB");
    Rig tray =
        gpu()
            .gpus(4, "NVIDIA GB200")
            .own("SLURM_STEP_NUM_NODES", "18")
            .with(rig -> rig.stackLimit = Limits.UNLIMITED);
    tray.twice().finds("limit-low", WARNING, "ulimit -s 8192");
    tray.nccl("2.28.9").twice().isQuiet();
  }

  @Test
  void aNodeOfTheFirstReleaseDoesNotSeemToHaveAnotherMpi() {
    Rig first = cpu().has("mpich 3.4a2");
    Rig now = cpu().has("intel-mpi 2021.17").has("jax 0.8.0").mpi(MpiUse.CALLED);
    job(first, now, now).isQuiet();
    Stack later = now.named("gpu01").stack();
    assertThat(Change.between(first.named("gpu01").stack(), later)).isEmpty();
    assertThat(Change.between(first.mpi(MpiUse.CALLED).named("gpu01").stack(), later))
        .map(Change::name)
        .contains("Intel MPI");
  }
}
