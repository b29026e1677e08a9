package stackprint.internal.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.internal.launch.Background;

class JobProcessesTest {
  private static final String V2 =
      "0::/system.slice/slurmstepd.scope/job_4211/step_3/user/task_0\n";
  private static final String V1 =
      "12:pids:/system.slice/slurmd.service\n7:cpu,cpuacct:/slurm/uid_1000/job_4211/step_3/task_0\n"
          + "4:memory:/slurm_gpu01/uid_1000/job_4211/step_3/task_0\n0::/system.slice/slurmd.service\n";
  private static final String SLUID =
      "0::/system.slice/slurmstepd.scope/s8FJDWQ1NDNP00/step_3/user/task_0\n";

  @TempDir Path folder;

  private ProcTree proc() {
    return new ProcTree(folder.resolve("proc"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        V1,
        V2,
        SLUID,
        "0::/system.slice/gpu01_slurmstepd.scope/job_4211/step_3+1/user/task_0\n"
      })
  void aProcessIsFoundByItsCgroupEvenWhenItHasLeftItsParent(String cgroup) {
    ProcTree proc =
        proc()
            .worker(50, 1, cgroup)
            .worker(51, 1, cgroup.replace("4211", "42110").replace("NP00", "NP01"))
            .worker(52, 1, "0::/user.slice/user-1000.slice/session-4211.scope\n")
            .add(53, 1, 1001, "python3", cgroup, "/opt/libnccl.so.2", "NCCL_DEBUG=INFO");
    assertThat(proc.job("gpu01").look())
        .extracting(LocalStep::name, LocalStep::pids)
        .containsExactly(tuple("3", List.of(50L)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"[4211.3]", "[4211.3+1]", "[4211.3 stepmgr]", "[s8FJDWQ1NDNP00.3]"})
  void withNoCgroupItIsFoundUnderItsSlurmstepd(String title) {
    ProcTree proc =
        proc()
            .stepd(40, 0, title)
            .add(45, 40, ProcTree.USER, "bash", ProcTree.NO_CGROUP, "/usr/lib/libtinfo.so.6")
            .worker(50, 45, ProcTree.NO_CGROUP);
    assertThat(proc.job("gpu01").look())
        .extracting(LocalStep::name, LocalStep::pids)
        .containsExactly(tuple("3", List.of(50L)));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aStepHasSeveralRanksEvenWhenOnlyOneIsLeft(int tasks) {
    JobProcesses job =
        proc().worker(50, 1, V2, "SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=" + tasks).job("gpu01");
    job.look();
    assertThat(job.ranks().hasStepOfSeveralRanks()).isEqualTo(tasks == 2);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void theWholeJobIsFollowedOnlyIfItsSrunHasOneTaskAndThatIsHere(int tasksHere) {
    String batch = V2.replace("step_3", "step_batch");
    String plain = "/usr/lib/libtinfo.so.6";
    ProcTree proc =
        proc().add(40, 1, ProcTree.USER, "slurm_script", batch, plain, "SLURM_PROCID=0");
    proc.add(41, 40, ProcTree.USER, "srun", batch, plain)
        .add(42, 41, ProcTree.USER, "srun", batch, plain);
    for (int i = 0; i < tasksHere; i++) {
      proc.add(50 + i, 1, ProcTree.USER, "solver", V2, plain, "SLURM_STEP_NUM_TASKS=" + tasksHere);
    }
    JobProcesses job = proc.job("gpu01");
    job.look();
    assertThat(job.ranks().whole().members())
        .map(StepRanks.Member::pid)
        .isEqualTo(tasksHere == 1 ? List.of(40L, 50L) : List.of());
  }

  @Test
  void aUsersProcessCannotPassForSlurmstepd() {
    assertThat(
            proc()
                .stepd(40, ProcTree.USER, "[4211.3]")
                .worker(50, 40, ProcTree.NO_CGROUP)
                .job("gpu01")
                .look())
        .isEmpty();
  }

  @Test
  void aLibraryThatIsMappedLaterChangesTheSignature() {
    JobProcesses job =
        proc().add(50, 1, ProcTree.USER, "python3", V2, "/usr/lib/libstdc++.so.6").job("gpu01");
    assertThat(job.look()).isEmpty();
    proc().worker(50, 1, V2);
    assertThat(job.look())
        .singleElement()
        .satisfies(
            local -> assertThat(local.loadedItems()).contains("/opt/nccl/libnccl.so.2.28.9"));
  }

  @Test
  void aCarriageReturnInAPathHidesNoLibrary() {
    assertThat(
            proc()
                .add(50, 1, ProcTree.USER, "python3", V2, "/opt/a\r/libnccl.so.2")
                .job("gpu01")
                .look())
        .hasSize(1);
  }

  @Test
  void procIsListedAgainOnlyOnceSomethingHasForked() {
    JobProcesses job =
        proc().write("loadavg", "0.1 0.1 0.1 1/900 50\n").worker(50, 1, V2).job("gpu01");
    Supplier<List<LocalStep>> laterLook =
        () -> {
          Background.pause(150);
          return job.look();
        };
    assertThat(List.of(laterLook.get(), laterLook.get())).allMatch(locals -> locals.size() == 1);
    proc().worker(51, 1, V2.replace("step_3", "step_4"));
    assertThat(laterLook.get()).hasSize(1);
    proc().write("loadavg", "0.1 0.1 0.1 1/901 51\n");
    assertThat(laterLook.get()).hasSize(2);
  }

  @Test
  void launchersAndStackprintsOwnRanksAreNoPartOfTheJob() {
    JobProcesses job =
        proc()
            .add(50, 1, ProcTree.USER, "orted", V2, "/usr/lib/libpmix.so.2")
            .worker(51, 1, V2, "STACKPRINT_ITSELF=1", "STACKPRINT_ERRAND={}")
            .job("gpu01");
    assertThat(job.look()).isEmpty();
    assertThat(job.exchanging()).isTrue();
  }

  @Test
  void anExchangeIsNoNewStepOfTheJob() {
    JobProcesses job =
        proc()
            .worker(50, 1, V2)
            .worker(51, 1, V2.replace("step_3", "step_4"), "STACKPRINT_ERRAND={}")
            .job("gpu01");
    job.look();
    assertThat(job.steps()).containsExactly("3");
  }

  @Test
  void spareMemoryComesFromEitherCgroupVersionAndCountsThePageCacheAsFree() {
    ProcTree cgroups = new ProcTree(folder.resolve("cgroup"));
    for (String job :
        List.of(
            "system.slice/slurmstepd.scope/job_4211/",
            "system.slice/slurmstepd.scope/s8FJDWQ1NDNP00/")) {
      cgroups
          .write(job + "memory.max", "1000\n")
          .write(job + "memory.current", "900\n")
          .write(job + "memory.stat", "anon 850\ninactive_file 30\nactive_file 20\n");
    }
    String old = "memory/slurm_gpu01/uid_1000/job_4211/";
    cgroups
        .write(old + "memory.limit_in_bytes", "1000\n")
        .write(old + "memory.usage_in_bytes", "900\n")
        .write(
            old + "memory.stat", "inactive_file 0\ntotal_inactive_file 30\ntotal_active_file 20\n");
    for (String cgroup : List.of(V1, V2, SLUID)) {
      assertThat(spare(proc().worker(50, 1, cgroup))).hasValue(150);
    }
    cgroups.write(
        "system.slice/slurmstepd.scope/job_4211/memory.events", "low 0\noom 1\noom_kill 1\n");
    cgroups.write(old + "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
    for (String cgroup : List.of(V1, V2)) {
      assertThat(spare(proc().worker(50, 1, cgroup))).as("after an OOM kill").hasValue(0);
    }
    cgroups.write("system.slice/slurmstepd.scope/job_4211/memory.max", "max\n");
    assertThat(spare(proc().worker(50, 1, V2))).isEmpty();
    assertThat(spare(proc().worker(50, 1, V2, "SLURM_MEM_PER_CPU=100", "SLURM_CPUS_ON_NODE=3")))
        .hasValue(200L << 20);
  }

  private OptionalLong spare(ProcTree proc) {
    JobProcesses job = proc.job("gpu01");
    job.look();
    return job.spareMemory(folder.resolve("cgroup"));
  }

  private static final String TITLE = "Worker_TP0\0\0\0\0";
  private static final String TWO_NODES = "SLURM_STEP_NODELIST=gpu[01-02]";

  private ProcTree launcher(String cgroup) {
    return proc()
        .add(
            45,
            1,
            ProcTree.USER,
            "vllm",
            cgroup,
            "/lib/libz.so.1",
            TWO_NODES,
            "STACKPRINT_QUIET=1");
  }

  @Test
  void aRetitledWorkerHasTheVariablesOfItsNearestAncestorThatIsNot() {
    assertThat(launcher(V2).worker(60, 45, V2, TITLE).worker(50, 60, V2, TITLE).job("gpu01").look())
        .extracting(LocalStep::nodes, LocalStep::optedOut)
        .containsExactly(tuple("gpu[01-02]", true));
  }

  @Test
  void aWorkerWithNoVariablesTakesNone() {
    assertThat(launcher(V2).worker(50, 45, V2).job("gpu01").look())
        .extracting(LocalStep::nodes, LocalStep::optedOut)
        .containsExactly(tuple("gpu01", false));
  }

  @Test
  void withNoAncestorInItsStepARetitledWorkerMayHavePeersAnywhere() {
    ProcTree proc = launcher(V2.replace("step_3", "step_2")).worker(50, 45, V2, TITLE);
    assertThat(proc.job("gpu01").look())
        .extracting(LocalStep::nodes, LocalStep::spansNodesOrUnknown, LocalStep::knownToSpanNodes)
        .containsExactly(tuple(null, true, false));
  }

  @Test
  void variablesThatWereSeenBeforeTheTitleAreKept() {
    JobProcesses job = proc().worker(50, 1, V2, TWO_NODES).job("gpu01");
    job.look();
    proc().add(50, 1, ProcTree.USER, "Worker_TP0", V2, "/opt/libnccl.so.2", TITLE);
    assertThat(job.look()).extracting(LocalStep::nodes).containsExactly("gpu[01-02]");
  }
}
