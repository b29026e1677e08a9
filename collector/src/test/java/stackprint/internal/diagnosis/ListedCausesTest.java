package stackprint.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import stackprint.internal.diagnosis.listed.ListedCauses;
import stackprint.internal.model.hardware.Gpu;
import stackprint.internal.model.hardware.NetInterface;
import stackprint.internal.model.hardware.Nic;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.report.Finding;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.settings.AllowList;
import stackprint.internal.model.settings.MpiUse;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Build;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.stack.Via;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Version;
import stackprint.testing.Needs;

/** Each row of job-causes.tsv fires on its case, and is quiet once that is mended. */
class ListedCausesTest {
  private static final List<Table.Row> CAUSES = Table.read(ListedCauses.class, "job-causes.tsv");
  private static final List<Table.Row> CASES =
      Table.read(ListedCausesTest.class, "job-causes-cases.tsv");

  static Stream<Integer> rows() {
    return Stream.iterate(0, row -> row + 1).limit(CAUSES.size());
  }

  @Test
  void everyRowHasACaseAndASource() {
    assertThat(CASES).hasSameSizeAs(CAUSES);
    assertThat(CAUSES).noneMatch(row -> row.get("source").isEmpty());
  }

  @ParameterizedTest
  @MethodSource("rows")
  void firesAndIsMended(int row) {
    String rule = CAUSES.get(row).get("rule");
    String spoil = CASES.get(row).get("spoil");
    String message = CAUSES.get(row).get("message").replaceAll("\\{.*?}", "\\\\E.+\\\\Q");
    Severity severity =
        CAUSES.get(row).get("severity").equals("note") ? Severity.NOTE : Severity.WARNING;
    assertThat(findings(spoil, rule, severity))
        .as(spoil)
        .singleElement()
        .satisfies(
            found -> assertThat(found).matches("\\Q" + message + "\\E").doesNotContain("unknown"));
    String mended = spoil + " " + CASES.get(row).get("mend");
    assertThat(findings(mended, rule)).as(spoil).isEmpty();
    assertThat(findings(mended, rule, severity)).as(spoil).isEmpty();
  }

  @Test
  void aCountOfOneTakesTheSingular() {
    String job = "launcher=mpirun is:STRICT_OPEN_MPI --processes=12 batch=1x";
    assertThat(findings(job + 1, "rank-count-wrong")).anyMatch(text -> text.contains("1 slot."));
    assertThat(findings(job + 4, "rank-count-wrong")).anyMatch(text -> text.contains("4 slots."));
  }

  @Test
  void newPtxMattersOnlyWhereTheDriverMustCompileIt() {
    String job = "gpu=NVIDIA_A100 driver=535.104.05 --gpu-code=sm_70,compute_70 --ptx-cuda=12.4";
    assertThat(findings(job, "hardware-unsupported")).hasSize(1);
    for (String healthy :
        List.of(
            "--gpu-code=sm_80,compute_80",
            "other-gpu=Tesla_V100",
            "other-gpu=NVIDIA_Z1",
            "--share-without-gpu=part",
            "driver=700.1 --ptx-cuda=13.9")) {
      assertThat(findings(job + " " + healthy, "hardware-unsupported")).as(healthy).isEmpty();
    }
  }

  @Test
  void aLeaderBesideTheGpusRanksGetsNoWarning() {
    String job = "-loads:nccl loads:mpich=4.2 is:GPU_PROGRAM $SLURM_GPUS_ON_NODE=";
    assertThat(findings(job + "4 step=1x6", "gpu-shared")).hasSize(1);
    for (String shape : List.of("4 step=1x5", "4 step=1x9", "1 step=1x2")) {
      assertThat(findings(job + shape, "gpu-shared")).as(shape).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | loads:intel-mpi=2021.9 $I_MPI_OFI_PROVIDER=psm2
          1 | loads:intel-mpi=2021.9 $FI_PROVIDER=cxi,verbs;ofi_rxm
          1 | loads:mpich=4.2 --mpich-device=ch4:ofi $FI_PROVIDER=efa
          1 | loads:cray-mpich=8.1.30 $FI_PROVIDER=cxi step=2x4
          0 | loads:cray-mpich=8.1.30 $FI_PROVIDER=cxi
          0 | loads:intel-mpi=2021.9 $FI_PROVIDER=efa,tcp
          0 | loads:intel-mpi=2021.9 $FI_PROVIDER=^efa
          0 | loads:intel-mpi=2021.9 $FI_PROVIDER=efa $I_MPI_FABRICS=shm
          0 | loads:intel-mpi=2021.9 $I_MPI_OFI_PROVIDER=mlx $I_MPI_FABRICS=shm
          0 | loads:intel-mpi=2018.4 $FI_PROVIDER=efa
          0 | loads:mpich=4.2 --mpich-device=ch4:ucx $FI_PROVIDER=efa step=2x4
          0 | loads:mpich=4.2 --mpich-device=ch4:ofi $FI_PROVIDER=efa $MPIR_CVAR_CH4_NETMOD=ucx
          """)
  void aForcedProviderMattersWhereMpiOpensIt(int warnings, String job) {
    String node = "-loads:nccl no-nics loads:libfabric=1.18 step=1x4 ";
    assertThat(findings(node + job, "transport-missing")).hasSize(warnings);
  }

  @Test
  void codeThatNeverRunsNeedNotFitTheAmdGpu() {
    String job = "amd loads:pytorch=2.8 --rocm-target=gfx906 --rocm-code=gfx90a --rocm-part=";
    assertThat(findings(job + "PyTorch code:cuda", "hardware-unsupported")).hasSize(1);
    assertThat(findings(job + "PyTorch", "hardware-unsupported")).isEmpty();
    assertThat(findings(job + "RCCL code:nccl", "hardware-unsupported")).hasSize(1);
    assertThat(findings(job + "RCCL code:cuda", "hardware-unsupported")).isEmpty();
  }

  @Test
  void aNumberMayHaveMoreDigitsThanAVersion() {
    assertThat(findings("cpus=4 $OMP_NUM_THREADS=10000000000", "cpus-too-few")).hasSize(1);
  }

  @Test
  void anMpirunThatFillsSeveralHostsIsAJobOnSeveralNodes() {
    String job = "-loads:nccl launcher=mpirun batch=2x4 --hosts=2 loads:openmpi=4.0.5 ";
    assertThat(findings(job + "$OMPI_COMM_WORLD_SIZE=8", "transport-missing")).hasSize(1);
    assertThat(findings(job + "$OMPI_COMM_WORLD_SIZE=4", "transport-missing")).isEmpty();
  }

  @Test
  void cudaIpcIsMissedOnlyByRanksThatSendGpuBuffers() {
    String job = "step=1x8 loads:openmpi=4.1.7 loads:ucx=1.18.0 $UCX_TLS=";
    assertThat(findings(job + "^cuda_ipc is:SENDS_GPU_BUFFERS", "setting-slow")).hasSize(1);
    assertThat(findings(job + "^cuda_ipc", "setting-slow")).isEmpty();
    assertThat(findings(job + "^gdr_copy is:SENDS_GPU_BUFFERS", "setting-slow")).isEmpty();
    assertThat(findings(job + "rc,sm,cuda is:SENDS_GPU_BUFFERS", "setting-slow")).isEmpty();
  }

  @Test
  void aLocalRankThatIsWrappedFitsAnyNumberOfGpus() {
    String job = "step=1x4 $CUDA_VISIBLE_DEVICES=0,1 code:device-by-local-rank";
    assertThat(findings(job, "gpus-isolated")).hasSize(1);
    assertThat(findings(job + " code:rank-wrapped", "gpus-isolated")).isEmpty();
  }

  @Test
  void ranksThatMeetElsewhereNeedNoMaster() {
    String job = "step=4x1 code:joins-group code:world-of-step code:master-localhost code:own-port";
    assertThat(findings(job, "rendezvous-wrong")).hasSize(2);
    assertThat(findings(job + " code:needs-no-master", "rendezvous-wrong")).isEmpty();
  }

  @Test
  void aLocalRankThatNothingSetsIsZero() {
    String job = "step=1x4 $CUDA_VISIBLE_DEVICES=0,1 code:device-by-local-rank code:rank-defaults";
    assertThat(findings(job, "gpus-isolated")).isEmpty();
    assertThat(findings(job + " code:reads-task-rank", "gpus-isolated")).hasSize(1);
  }

  @Test
  void aProgramThatCanDoWithoutAGpuGetsNoWarning() {
    String job = "--share-without-gpu=part ";
    assertThat(findings(job + "torch-cuda=12.1 code:prefers-gpu", "gpu-selection")).isEmpty();
    assertThat(findings(job + "is:GPU_PROGRAM program=gmx_cuda", "gpu-selection")).isEmpty();
    assertThat(findings(job + "is:GPU_PROGRAM program=chip", "gpu-selection")).isEmpty();
  }

  @Test
  void aPoolThatStartsProgramsMayUseOtherNodes() {
    String job = "batch=2x4 code:process-pool=8 is:SCRIPT_STARTS_NO_STEP code:starts-programs";
    assertThat(findings(job, "rank-count-wrong")).isEmpty();
  }

  @Test
  void threadsThatMayNeverStartAreNotCounted() {
    String pool = "imports:numpy=2.2 cpus=64 code:process-pool=64 processes=2048";
    assertThat(findings(pool, "access-missing")).isEmpty();
    String program = "is:OPENMP_PROGRAM cpus=64 --given-cpus=4 --sets-threads";
    assertThat(findings(program, "cpus-too-few")).isEmpty();
  }

  @Test
  void aProgramThatSpawnsItsRanksNeedsNoSrun() {
    String job = "batch=2x4 loads:openmpi=4.1.7 program=solver is:SCRIPT_STARTS_NO_STEP";
    assertThat(findings(job + " is:SPAWNS_RANKS", "rank-count-wrong")).isEmpty();
  }

  @Test
  void aPoolThatIsSmallOrWaitsNeedsFewCpus() {
    assertThat(findings("cpus=1 code:process-pool=16", "cpus-too-few")).hasSize(1);
    assertThat(findings("cpus=1 code:process-pool=4", "cpus-too-few")).isEmpty();
    assertThat(findings("cpus=1 code:process-pool=16 code:waits-for-network", "cpus-too-few"))
        .isEmpty();
  }

  @Test
  void aCommandInTheShellOfAStepRunsOnce() {
    String job = "step=1x4 $CUDA_VISIBLE_DEVICES=0 code:device-by-local-rank";
    assertThat(findings(job, "gpus-isolated")).hasSize(1);
    assertThat(findings(job + " is:STEP_SHELL", "gpus-isolated")).isEmpty();
  }

  @Test
  void theDocsListEveryFactThatARowUses() throws IOException {
    String page = Files.readString(Needs.checkout().resolve("docs/job-facts.md"));
    assertThat(
            CAUSES.stream()
                .flatMap(row -> Stream.of(row.get("when").split(" & ")))
                .map(term -> term.replaceFirst("^!", "").split(" ", -1)[0])
                .filter(fact -> !fact.startsWith("$"))
                .map(fact -> fact.replaceFirst("^(?!code:)([\\w-]+:).*", "$1"))
                .distinct())
        .allSatisfy(fact -> assertThat(page.contains("`" + fact + "`")).as(fact).isTrue());
  }

  private static List<String> findings(String changes, String rule) {
    return findings(changes, rule, Severity.WARNING);
  }

  private static List<String> findings(String changes, String rule, Severity severity) {
    Map<String, String> facts = new LinkedHashMap<>();
    for (String word : changes.split(" +", -1)) {
      String[] halves = word.split("=", 2);
      facts.put(halves[0], halves.length > 1 ? halves[1] : "yes");
      if (word.matches("-(--)?[^-].*") && facts.remove(word.substring(1)) != null) {
        facts.remove(word);
      }
    }
    return rig(facts).alone().report().findings().stream()
        .filter(finding -> finding.rule().equals(rule) && finding.severity() == severity)
        .map(Finding::message)
        .toList();
  }

  private static Rig rig(Map<String, String> facts) {
    Rig rig = Rig.gpu().as(View.PREDICTED).mpi(MpiUse.CALLED);
    facts.forEach((name, value) -> change(rig, name, value));
    rig.start =
        new StartConditions(
            facts.get("launcher"),
            after("--", facts),
            after("code:", facts),
            after("is:", facts).keySet().stream().map(Circumstance::valueOf).toList(),
            facts.containsKey("cpus") ? Integer.valueOf(facts.get("cpus")) : null,
            List.of(),
            Stream.ofNullable(facts.get("unopened"))
                .map(name -> new UnmetRequirement("XLA", name, null, null))
                .toList(),
            Map.of(),
            facts.get("nvcc"));
    rig.variables.putAll(AllowList.ofStack(after("$", facts)));
    rig.ownVariables.putAll(AllowList.ofIdentity(after("$", facts)));
    after("loads:", facts).forEach((name, version) -> rig.has(name + " " + version));
    after("-loads:", facts).keySet().forEach(rig::without);
    if (facts.containsKey("nccl-cuda")) {
      Version cuda = Version.of(facts.get("nccl-cuda"));
      rig.built(Software.NCCL, new Build(cuda, null, List.of(), List.of(), List.of(), List.of()));
    }
    rig.installed.putAll(after("installed:", facts));
    rig.installed.putAll(after("imports:", facts));
    for (String name : after("imports:", facts).keySet()) {
      rig.imports.add(new PythonImport(name, Rig.SITE, name, PythonImport.Need.ALWAYS, null));
    }
    return rig;
  }

  private static void change(Rig rig, String name, String value) {
    switch (name) {
      case "step", "batch" -> {
        String[] shape = value.split("x", -1);
        String tasks = String.valueOf(Integer.parseInt(shape[0]) * Integer.parseInt(shape[1]));
        rig.own("SLURM_JOB_NUM_NODES", shape[0]).own("SLURM_NTASKS", tasks);
        if (name.equals("step")) {
          rig.own("SLURM_STEP_NUM_NODES", shape[0]).own("SLURM_STEP_NUM_TASKS", tasks);
        }
      }
      case "amd" -> {
        rig.without(Software.NCCL).has("rccl 2.20.5").has("hip 6.2").gpus.clear();
        rig.gpus.addAll(
            Collections.nCopies(8, new Gpu("amd", "AMD Instinct MI250X", null, null, null)));
      }
      case "gpu" ->
          rig.gpus.replaceAll(
              gpu -> new Gpu(gpu.vendor(), value.replace('_', ' '), null, null, null));
      case "torch-cuda" ->
          rig.has("pytorch 2.4.0")
              .built(
                  Software.PYTORCH,
                  new Build(Version.of(value), null, List.of(), List.of(), List.of(), List.of()));
      case "libfabric" ->
          rig.has("libfabric 1.22.0").built(Software.LIBFABRIC, Feature.valueOf(value));
      case "libfabric-in" -> rig.has("libfabric 1.7.2", value + "/libfabric.so.1", Via.LD_SO_CACHE);
      case "driver" -> rig.driver(value);
      case "program" -> rig.program = "/opt/" + value;
      case "address" -> rig.addresses.put("ib0", List.of(value));
      case "modules" -> rig.environmentModules.add("OpenMPI/4.1.4");
      case "no-gpu" -> rig.cpuOnly();
      case "cpu-node" -> rig.without(Software.NVIDIA_DRIVER).gpus.clear();
      case "no-nics" -> rig.withoutNics();
      case "net" -> rig.net(value);
      case "shm" -> rig.shm = Long.parseLong(value) << 20;
      case "stack" -> rig.stackLimit = Long.parseLong(value) << 20;
      case "port" -> rig.port(value, "ACTIVE", 56);
      case "efa" ->
          rig.withoutNics()
              .nics
              .put("efa_0", new Nic("efa_0", Nic.Fabric.EFA, "1d0f:efa1", null, List.of()));
      case "omni-path" ->
          rig.nics.put(value, new Nic(value, Nic.Fabric.INFINIBAND, "8086:24f0", null, List.of()));
      case "slingshot" ->
          rig.withoutNics()
              .nics
              .put("cxi0", new Nic("cxi0", Nic.Fabric.SLINGSHOT, "17db:0501", null, List.of()));
      case "only-net" -> {
        rig.interfaces.clear();
        rig.interfaces.add(new NetInterface("lo", value.equals("lo"), 65536, true, true));
      }
      case "pmi" -> rig.pmi = value;
      case "virtual" -> rig.virtual = true;
      case "arm" -> rig.arch = "aarch64";
      case "roce" -> rig.roce(4096);
      case "unfollowed" -> rig.unfollowed = "it starts another program";
      case "loopback" -> rig.missing(Access.Facility.HOST_ADDRESS);
      case "product" -> rig.product = value;
      case "files" -> rig.openFiles = Long.valueOf(value);
      case "processes" -> rig.processes = Long.valueOf(value);
      case "space" -> rig.addressSpace = Long.parseLong(value) << 20;
      case "one-gpu" -> rig.gpus(1, "NVIDIA L4");
      case "second-gpu" -> rig.gpus.add(new Gpu("amd", value.replace('_', ' '), null, null, null));
      case "other-gpu" ->
          rig.gpus.add(new Gpu("nvidia", value.replace('_', ' '), null, null, null));
      case "nvswitches" -> rig.nvswitches = 4;
      default -> assertThat(name).matches("launcher|cpus|nvcc|unopened|nccl-cuda|--.*|\\$.*|.*:.*");
    }
  }

  private static Map<String, String> after(String prefix, Map<String, String> facts) {
    Map<String, String> found = new TreeMap<>();
    facts.forEach(
        (name, value) -> {
          if (name.startsWith(prefix)) {
            found.put(name.substring(prefix.length()), value);
          }
        });
    return found;
  }
}
