package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.internal.api.JobReport;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Verdict;

/** What a job that has stalled is told unasked, and what becomes of it. */
@Execution(ExecutionMode.CONCURRENT)
class StallTest {
  private static Nodes watched(int count, String... more) {
    return Lab.nodes(count)
        .configure(RankJob.withStacks(), RankJob.SHORT_STALLS, String.join("\n", more));
  }

  @Test
  void aStallIsToldOnceAndIsNoFailureOnceTheJobMovesAgain() {
    try (Nodes nodes = watched(3)) {
      LabServer server = nodes.lab.server();
      RankJob ranks = RankJob.start(nodes, RankJob.srun(nodes, "gloo", "")).begin("sleep");
      Job job = ranks.job;
      assertThat(job.awaitMessage("Fix"))
          .contains(
              "job "
                  + job.id()
                  + " is stalled: the other ranks wait for a rank on "
                  + nodes.name(1))
          .contains("rank 1 on " + nodes.name(1) + " is sleeping: on a timer, in sleep (ranks.py:")
          .doesNotContain("batches");
      Failure shown = server.awaitJob(job, report -> report.failure() != null).failure();
      assertThat(shown.cause()).isEqualTo(Cause.HANG);
      assertThat(shown.ranks()).isEqualTo("1");
      assertThat(shown.stalledSince()).isNotNull();
      ranks.release();
      job.awaitMessage("is moving again");
      server.awaitJob(job, report -> report.failure() == null);
      job.finish();
      assertThat(server.awaitJob(job, "COMPLETED").failure()).isNull();
      assertThat(job.err()).containsOnlyOnce("is stalled");
    }
  }

  @Test
  void aRankWithOneBatchMoreThanTheOthersIsFoundInItsBackwardPass() {
    try (Nodes nodes = watched(2)) {
      String script =
          "export SCENE_SECONDS=0; touch $GATE.play\n"
              + RankJob.srun(nodes, "gloo", "uneven-batches");
      RankJob ranks = RankJob.start(nodes, script);
      assertThat(ranks.job.awaitMessage("Fix"))
          .contains("on PyTorch's backward pass", "different numbers of batches");
    }
  }

  @Test
  void aCancelledJobKeepsItsAnswerWithNoServer() {
    try (Nodes nodes = watched(2, "Server=")) {
      RankJob ranks = RankJob.start(nodes, RankJob.srun(nodes, "mpi", "")).begin("fifo");
      ranks.job.awaitMessage("is stalled");
      assertThat(ranks.why().ranks()).isEqualTo("1");
      nodes.lab.as("ada", "scancel " + ranks.job.id()).ok();
      ranks.job.awaitMessage(
          "job " + ranks.job.id() + " failed: the other ranks wait for a rank on " + nodes.name(1));
      Failure failure = ranks.why();
      assertThat(failure.cause()).isEqualTo(Cause.HANG);
      assertThat(failure.nodes()).hasToString(nodes.name(1));
      assertThat(failure.evidence().get(0).text()).contains("blocked: on " + ranks.file("fifo"));
    }
  }

  /** Five minutes never pass here, so only the death can have brought the message. */
  @Test
  void aDeadRankIsToldWithoutWaitingForTheLimit() {
    try (Nodes nodes =
        Lab.nodes(3).configure(RankJob.withStacks(), "StallMinutes=1000", "Excerpts=off")) {
      RankJob ranks = RankJob.start(nodes, RankJob.srun(nodes, "gloo", ""));
      ranks.job.awaitCompared(3);
      assertThat(ranks.begin("die").job.awaitMessage("Fix"))
          .contains("is stalled: a rank has ended on " + nodes.name(1), "ranks.py:");
      JobReport stored = nodes.lab.server().awaitJob(ranks.job, report -> report.failure() != null);
      assertThat(stored.failure().ranks()).isEqualTo("1");
      assertThat(Json.write(stored.failure())).doesNotContain("ranks.py");
    }
  }

  @Test
  void aJobThatHangsShortlyBeforeItsTimeLimitIsToldWhatItsRanksWereDoing() {
    try (Nodes nodes = Lab.nodes(2).configure(RankJob.withStacks(), "StallMinutes=1000")) {
      Job job =
          RankJob.start(nodes, RankJob.srun(nodes, "mpi", ""), "--time=2").begin("queue_get").job;
      job.awaitLog("has been quiet for");
      assertThat(job.awaitMessage("more time will not help"))
          .contains(
              "reached its time limit",
              "rank 1 on " + nodes.name(1),
              "ranks.py:",
              "Its last output came")
          .doesNotContain("is stalled");
      assertThat(nodes.lab.server().awaitJob(job, "TIMEOUT").failure().cause())
          .isEqualTo(Cause.TIME_LIMIT);
    }
  }

  @Test
  void aProgramWithNoPeersIsToldWhereItWasOnlyAfterItsTimeLimit() {
    try (Nodes nodes = watched(1)) {
      String script =
          "/usr/bin/python3 -c 'import threading as t; l = t.Lock(); l.acquire(); l.acquire()'; true";
      Job job = nodes.submit("ada", "even", nodes.sbatch(script, "--time=1"));
      assertThat(job.awaitMessage("a lock that is taken twice"))
          .contains("python3 is waiting for a lock", "in <module> (<string>:1)")
          .doesNotContain("is stalled");
      job.finish();
    }
  }

  @Test
  void aDeadlockThatCouldBeHealthyIsShownOnlyOnceTheJobHasEnded() {
    try (Nodes nodes = watched(2)) {
      String script =
          "export SCENE_SECONDS=0; touch $GATE.play\n" + RankJob.srun(nodes, "mpi", "both-send");
      Job job = RankJob.start(nodes, script, "--time=30").job;
      job.awaitLog("has been quiet for");
      nodes.lab.as("root", "scontrol update job=" + job.id() + " EndTime=now+5").ok();
      assertThat(job.awaitMessage("both send before they receive"))
          .contains("while all its ranks waited")
          .doesNotContain("is stalled");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"srun ", ""})
  void aJobThatWorksUntilItsTimeLimitIsToldThatItWasStillPrinting(String launcher) {
    try (Nodes nodes = Lab.nodes(1)) {
      String script = launcher + "sh -c 'while sleep 1; do echo working; done'";
      Job job = nodes.submit("ada", "even", nodes.sbatch(script, "--time=1"));
      assertThat(job.awaitMessage("Ask for more time")).contains("still printing");
      job.finish();
    }
  }

  @Test
  void theOwnerCanHaveItRequeuedAndThenItEndsAsItWould() {
    try (Nodes nodes = watched(2)) {
      LabServer server = nodes.lab.server();
      String script =
          "[ -z \"$SLURM_RESTART_COUNT\" ] || exit 0\nexport STACKPRINT_ON_STALL=requeue\n"
              + RankJob.srun(nodes, "gloo", "");
      Job job = RankJob.start(nodes, script).begin("sleep").job;
      job.awaitMessage("will be requeued, as STACKPRINT_ON_STALL asks");
      JobReport first =
          server.awaitJob(
              job,
              report ->
                  report.failure() != null
                      && String.valueOf(report.failure().happened()).contains("requeued"));
      assertThat(first.failure().cause()).isEqualTo(Cause.HANG);
      server.awaitJob(job, "REQUEUED");
      // Slurm delays a requeued job, and holds one that is started before its nodes will have it.
      Await.until(
          "the second run to complete",
          () -> {
            nodes.lab.as(
                "root",
                "scontrol release "
                    + job.id()
                    + "; scontrol update job="
                    + job.id()
                    + " StartTime=now");
            return job.squeue("State") + job.squeue("Reason");
          },
          state -> state.startsWith("COMPLETED"));
      assertThat(server.awaitJob(job, "COMPLETED").job().restart()).isPositive();
    }
  }

  /** The last task of an array has the array's own id. */
  @Test
  void theOwnerCanHaveItCancelledAndNoOtherTaskOfItsArrayIs() {
    try (Nodes nodes = watched(2)) {
      String script =
          "[ $SLURM_ARRAY_TASK_ID = 2 ] || exec hold\n" + RankJob.srun(nodes, "gloo", "");
      Job job =
          RankJob.start(nodes, script, "--array=1-2", "--export=ALL,STACKPRINT_ON_STALL=cancel")
              .begin("sleep")
              .job;
      Await.text("CANCELLED", () -> job.squeue("State"));
      assertThat(job.squeue("State").lines()).containsExactlyInAnyOrder("CANCELLED", "RUNNING");
      assertThat(nodes.lab.server().awaitJob(job, "CANCELLED").failure().cause())
          .isEqualTo(Cause.HANG);
    }
  }

  @Test
  void ranksPinnedToOneCpuAreTold() {
    try (Nodes nodes = watched(1)) {
      String script =
          "export SCENE_SECONDS=3600; touch $GATE.play\n"
              + RankJob.srun(nodes, "mpi", "silent-computing").replace("pmix", "pmix taskset -c 0");
      Job job = RankJob.start(nodes, script, "--ntasks=3").job;
      assertThat(job.awaitMessage("explain ranks-share-cpus"))
          .contains("3 ranks may use only CPU 0, of the 3 that the step has");
      nodes.lab.server().awaitJob(job, report -> report.verdict() == Verdict.WARNING);
    }
  }
}
