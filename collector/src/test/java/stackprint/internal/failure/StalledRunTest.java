package stackprint.internal.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.internal.activity.StallJudge;
import stackprint.internal.activity.StepActivity;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.ProgramPart;
import stackprint.internal.model.activity.ProgramWait;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.LastOutput;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.run.Run;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.output.JobOutput;
import stackprint.internal.text.ReportText;
import stackprint.internal.text.StallText;
import stackprint.testing.Sampled;

class StalledRunTest {
  private static final Instant SINCE = Instant.parse("2026-03-01T10:00:00Z");

  private static Stall stall(Stall.Status status) {
    List<ActivityGroup> groups =
        Sampled.step(Sampled.inNccl(0), Sampled.asleep(1), Sampled.inNccl(2)).groups();
    return new Stall(status, SINCE, SINCE.plusSeconds(300), groups, true, SINCE, List.of(), null);
  }

  private static Outcome ended(JobState state) {
    Run run =
        new Run(7L, 0, 1L, "ada", null, null, SINCE, null, Hostlist.parse("node[1-3]"), null, null);
    return new Outcome(run, SINCE, "train", state, null, null, null, null, null);
  }

  private static Failure failure(Evidence... evidence) {
    return Diagnosis.configured(Config.DEFAULTS)
        .ofRun(List.of(evidence))
        .failureIn(List.of(evidence));
  }

  @ParameterizedTest
  @ValueSource(strings = {"RUNNING", "TIMEOUT", "CANCELLED", "FAILED", "REQUEUED"})
  void aStallIsTheCauseHoweverTheJobThenEnds(JobState state) {
    Failure failure = failure(ended(state), stall(Stall.Status.STALLED));
    assertThat(failure.cause()).isEqualTo(Cause.HANG);
    assertThat(failure.ranks() + " on " + failure.nodes()).isEqualTo("1 on node2");
    assertThat(failure.stalledSince()).isEqualTo(state == JobState.RUNNING ? SINCE : null);
  }

  @Test
  void itIsNoFailureOnceTheJobMovesAgainOrCompletes() {
    assertThat(
            failure(
                ended(JobState.RUNNING), stall(Stall.Status.RESUMED), stall(Stall.Status.STALLED)))
        .isNull();
    assertThat(failure(ended(JobState.COMPLETED), stall(Stall.Status.STALLED))).isNull();
    assertThat(
            failure(
                    ended(JobState.TIMEOUT),
                    stall(Stall.Status.STALLED),
                    stall(Stall.Status.RESUMED))
                .cause())
        .isEqualTo(Cause.TIME_LIMIT);
  }

  @Test
  void aCompletedJobWithAFailedStepHasHungOnlyIfItsOutputShowsAFailure() {
    Run run = ended(JobState.COMPLETED).run();
    Outcome completed =
        new Outcome(run, SINCE, "train", JobState.COMPLETED, "0:0", null, null, null, true);
    FirstError told = FirstError.of(Cause.HANG, "stalled", Hostlist.EMPTY);

    assertThat(failure(completed, stall(Stall.Status.STALLED))).isNull();
    assertThat(failure(completed, stall(Stall.Status.STALLED), told))
        .returns(Cause.HANG, Failure::cause)
        .returns(Hostlist.of("node2"), Failure::nodes);
  }

  @Test
  void theAnswerSaysWhyAJobSatThereAfterACrash() {
    FirstError crash = FirstError.of(Cause.CRASH, "segfault", Hostlist.of("node2"));
    List<ActivityGroup> groups =
        Sampled.step(Sampled.inNccl(0), Sampled.in(1, ProcessState.GONE)).groups();
    Stall gone =
        new Stall(Stall.Status.STALLED, SINCE, SINCE, groups, true, SINCE, List.of(), null);
    assertThat(failure(ended(JobState.CANCELLED), crash, gone).happened())
        .contains("--kill-on-bad-exit");
    assertThat(failure(ended(JobState.CANCELLED), crash).happened())
        .doesNotContain("--kill-on-bad-exit");
    assertThat(failure(ended(JobState.TIMEOUT), gone).happened()).contains("its time limit");
    assertThat(failure(ended(JobState.CANCELLED), gone).happened()).doesNotContain("time limit");
  }

  @Test
  void anErrorThatSaysMoreIsKept() {
    FirstError full = FirstError.of(Cause.GPU_OUT_OF_MEMORY, "other", Hostlist.of("node2"));
    assertThat(failure(ended(JobState.TIMEOUT), full, stall(Stall.Status.STALLED)).cause())
        .isEqualTo(Cause.GPU_OUT_OF_MEMORY);
  }

  @Test
  void whereTheSignsCouldNotTellTheLastActivityIsShownAndNobodyIsBlamed() {
    Failure failure = failure(ended(JobState.TIMEOUT), stall(Stall.Status.UNSURE));
    assertThat(failure.cause()).isEqualTo(Cause.TIME_LIMIT);
    assertThat(failure.nodes()).isNull();
    assertThat(failure.happened())
        .contains("rank 1 on node2 was sleeping and ranks 0,2 on node[1,3] were waiting");
    assertThat(failure.evidence().get(0).text()).startsWith("rank 1 on node2 is sleeping");
    assertThat(failure.fix()).contains("more time will not help");
    assertThat(failure(ended(JobState.TIMEOUT)).fix()).startsWith("Ask for more time");
  }

  private static Stall lastSeen(List<ActivityGroup> groups) {
    return new Stall(
        Stall.Status.UNSURE, SINCE, SINCE.plusSeconds(40), groups, false, SINCE, List.of(), null);
  }

  private static Stall inCalls(String first, String second) {
    Sampled[] ranks = {
      Sampled.inCall(0, first), Sampled.inCall(1, second), Sampled.inCall(2, second)
    };
    return lastSeen(Sampled.step(ranks).groups());
  }

  @ParameterizedTest
  @CsvSource({
    "MPI_Send,MPI_Ssend,every rank was in a blocking send",
    "MPI_Recv,MPI_Probe,every rank was waiting to receive",
    "MPI_Send,MPI_Waitall,waiting for a message to go through",
    "MPI_Allreduce,MPI_Sendrecv,a collective that the others had not called",
    "MPI_Bcast,MPI_Barrier,in different collectives",
    "MPI_Recv,MPI_Finalize,some ranks had finished",
    "MPI_Barrier,MPI_Barrier,in the same MPI call",
    "MPI_Send,MPI_File_write,while all its ranks waited"
  })
  void theRanksCallsChooseTheAnswerAtTheTimeLimit(String first, String second, String headline) {
    Stall stall = inCalls(first, second);
    for (Stall stored : List.of(stall, stall.withoutText())) {
      Failure failure = failure(ended(JobState.TIMEOUT), stored);
      assertThat(failure.cause()).isEqualTo(Cause.TIME_LIMIT);
      assertThat(failure.message()).contains(headline);
      assertThat(failure.happened()).contains("in " + first, "in " + second);
    }
  }

  @Test
  void ranksInMpiCallsDoNotCountAsStalledForThat() {
    StepActivity all =
        Sampled.step(
            Sampled.inCall(0, "MPI_Send"),
            Sampled.inCall(1, "MPI_Send"),
            Sampled.inCall(2, "MPI_Send"));
    StepActivity most =
        Sampled.step(
            Sampled.inCall(0, "MPI_Recv"), Sampled.inMpi(1, 0), Sampled.inCall(2, "MPI_Recv"));
    StepActivity one =
        Sampled.step(Sampled.inCall(0, "MPI_Recv"), Sampled.inMpi(1, 0), Sampled.inMpi(2, 0));
    assertThat(List.of(all, most, one))
        .allMatch(step -> StallJudge.of(step, 300, false) == StallJudge.Verdict.NOT_STALLED);
    assertThat(List.of(all, most, one))
        .map(StallJudge::allWait)
        .containsExactly(true, false, false);
    assertThat(List.of(all, most, one))
        .map(StallJudge::mostWaitInMpi)
        .containsExactly(false, true, false);
    assertThat(most.groups().get(0).ranks()).isEqualTo("1");
  }

  private static Stall ofProgram(ProgramWait wait) {
    ProgramPart part = new ProgramPart(wait, false, "python3", null, null);
    return lastSeen(
        List.of(
            new ActivityGroup(
                null,
                Hostlist.of("node1"),
                1,
                ProcessState.SLEEPING,
                false,
                null,
                null,
                "in ask (a.py:3)",
                List.of(),
                List.of(),
                null,
                part)));
  }

  @ParameterizedTest
  @EnumSource(ProgramWait.class)
  void whereAProgramWasCountsOnlyAfterATimeoutAndIsReadBack(ProgramWait wait) throws IOException {
    Failure failure = failure(ended(JobState.TIMEOUT), ofProgram(wait));
    assertThat(failure.message()).startsWith("it reached its time limit while ");
    assertThat(failure(ended(JobState.RUNNING), ofProgram(wait))).isNull();
    assertThat(failure(ended(JobState.CANCELLED), ofProgram(wait)))
        .isEqualTo(failure(ended(JobState.CANCELLED)));

    String text =
        "slurmstepd: error: *** JOB 7 ON node1 CANCELLED AT 2026-03-01T11:00:00 DUE TO TIME LIMIT ***\n"
            + ReportText.of(Report.ofNothing().failedBy(failure)).headed("job 7").text();
    JobOutput output = new JobOutput(List.of("out"));
    output.read("out", new ByteArrayInputStream(text.getBytes(UTF_8)));
    Failure again = failure(ended(JobState.TIMEOUT), output.firstError(true).orElseThrow());
    assertThat(again.fix()).isEqualTo(failure.fix());
    assertThat(again.evidence().get(0).text())
        .isEqualTo("python3 is " + wait.words() + ": in ask (a.py:3)");
  }

  @Test
  void aProgramThatPrintedAfterTheLastLookWasNotStuck() {
    Outcome timedOut =
        new Outcome(
            ended(JobState.TIMEOUT).run(),
            SINCE,
            "train",
            JobState.TIMEOUT,
            null,
            SINCE.plusSeconds(60),
            null,
            null,
            null);
    assertThat(failure(timedOut, ofProgram(ProgramWait.TIMER), new LastOutput(55L)).message())
        .endsWith("sleeping");
    assertThat(failure(timedOut, ofProgram(ProgramWait.TIMER), new LastOutput(5L)).message())
        .isEqualTo("it reached its time limit");
  }

  private static Optional<FirstError> readBack(String after) throws IOException {
    String told =
        ReportText.of(Report.ofNothing().failedBy(failure(stall(Stall.Status.STALLED))))
            .headed("job 7")
            .text();
    JobOutput output = new JobOutput(List.of("out"));
    output.read(
        "out",
        new ByteArrayInputStream(("step 1\nslurmstepd: error: " + told + after).getBytes(UTF_8)));
    return output.firstError(false);
  }

  @Test
  void theMessageInTheOutputIsEnoughWithNoServer() throws IOException {
    FirstError error =
        readBack(
                "slurmstepd: error: *** JOB 7 ON node1 CANCELLED AT 2026-03-01T11:00:00 DUE TO TIME LIMIT ***\n")
            .orElseThrow();
    assertThat(error.cause() + " " + error.ranks() + " " + error.nodes()).isEqualTo("HANG 1 node2");
    assertThat(failure(ended(JobState.RUNNING), error).happened()).contains("still running");
    assertThat(failure(ended(JobState.TIMEOUT), error).happened()).doesNotContain("still running");
    assertThat(readBack("slurmstepd: error: stackprint: job 7" + StallText.RESUMED + "\n"))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "STOPPED,is paused: by SIGSTOP or a debugger,kill -CONT",
    "BLOCKED,is blocked,why that file is not ready"
  })
  void theAwaitedRanksStateDecidesTheFixAlsoWhenItIsReadBack(
      ProcessState state, String seen, String fix) throws IOException {
    List<ActivityGroup> groups = Sampled.step(Sampled.inNccl(0), Sampled.in(1, state)).groups();
    Failure failure =
        failure(
            new Stall(Stall.Status.STALLED, SINCE, SINCE, groups, true, SINCE, List.of(), null));
    String told = ReportText.of(Report.ofNothing().failedBy(failure)).headed("job 7").text();
    assertThat(told)
        .contains("Stackprint saw:  rank 1 on node2 " + seen, fix, "since 2026-03-01 10:00 UTC.")
        .doesNotContain("stopped");

    String ofLastRelease = told.replace(Excerpt.SEEN, "activity").replace("paused", "stopped");
    for (String message : List.of(told, ofLastRelease)) {
      JobOutput output = new JobOutput(List.of("out"));
      output.read("out", new ByteArrayInputStream(message.getBytes(UTF_8)));
      assertThat(failure(output.firstError(false).orElseThrow()).fix()).contains(fix);
    }
  }
}
