package stackprint.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.activity.HangPattern;
import stackprint.internal.clues.Clue;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.diagnosis.Explanation;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.LastOutput;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.evidence.Submission;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Identity;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.output.JobOutput;
import stackprint.testing.Examples;
import stackprint.testing.Reports;

class FailureDiagnosisTest {
  private static final Reports.Job JOB = Reports.job(1, "ada", "gpu[1-3]", Instant.EPOCH);

  private static Failure failure(String state, Evidence... more) {
    List<Evidence> evidence = new ArrayList<>(List.of(more));
    evidence.add(JOB.outcome(state, Duration.ofHours(1)));
    return Diagnosis.configured(Config.DEFAULTS).ofRun(evidence).failureIn(evidence);
  }

  private static FirstError error(Cause cause, String kind, String nodes, String line) {
    return new FirstError(
        cause,
        kind,
        Hostlist.parse(nodes),
        null,
        false,
        0,
        false,
        null,
        List.of(new Excerpt("output", "job.out", 1L, line)),
        List.of());
  }

  /** A step in which gpu3 has the second of these, and the others the first. */
  private static StepFingerprints step(String name, String usual, String odd) {
    return new StepFingerprints(
        name,
        Step.of(
            List.of(
                Examples.node("gpu1", usual),
                Examples.node("gpu2", usual),
                Examples.node("gpu3", odd))));
  }

  @ParameterizedTest
  @CsvSource({
    "PROGRAM_ERROR,JOB,false",
    "CRASH,JOB,false",
    "KILLED,UNKNOWN,false",
    "GPU_OUT_OF_MEMORY,JOB,false",
    "HOST_OUT_OF_MEMORY,JOB,false",
    "MISSING_SOFTWARE,JOB,false",
    "VERSION_MISMATCH,JOB,false",
    "LAUNCH,JOB,false",
    "RENDEZVOUS,JOB,false",
    "INTERFACE,JOB,false",
    "NETWORK,SITE,true",
    "COLLECTIVE_MISMATCH,JOB,false",
    "HANG,UNKNOWN,false",
    "LIMITS,JOB,false",
    "STORAGE,SITE,false",
    "GPU_HARDWARE,NODE,true",
    "NODE_FAILURE,NODE,true",
    "TIME_LIMIT,JOB,false",
    "CANCELLED,UNKNOWN,false",
    "PREEMPTED,SITE,true",
    "UNKNOWN,UNKNOWN,false"
  })
  void eachCauseHasItsBlameAndRetry(Cause cause, Failure.Blame blame, boolean retry) {
    Failure failure = failure("RUNNING", error(cause, "other", "gpu3", "x"));
    assertThat(failure)
        .returns(cause, Failure::cause)
        .returns(blame, Failure::blame)
        .returns(retry, Failure::retry);
    assertThat(failure.badNodes().toString()).isEqualTo(blame == Failure.Blame.NODE ? "gpu3" : "");
    assertThat(failure.fix() == null).isEqualTo(cause.isDeliberate());
  }

  @ParameterizedTest
  @CsvSource({
    "RENDEZVOUS,port-in-use,JOB,true",
    "STORAGE,quota,JOB,false",
    "STORAGE,file-system,SITE,true",
    "NETWORK,adapter-fault,NODE,true",
    "LIMITS,locked-memory,SITE,false",
    "CRASH,gpu-hardware,JOB,false"
  })
  void aKindMayChangeThemButCannotBorrowAnotherCauses(
      Cause cause, String kind, Failure.Blame blame, boolean retry) {
    assertThat(failure("FAILED", error(cause, kind, "gpu3", "x")))
        .returns(blame, Failure::blame)
        .returns(retry, Failure::retry);
  }

  @ParameterizedTest
  @CsvSource({
    "FAILED,UNKNOWN",
    "TIMEOUT,TIME_LIMIT",
    "OUT_OF_MEMORY,HOST_OUT_OF_MEMORY",
    "NODE_FAIL,NODE_FAILURE",
    "CANCELLED,CANCELLED",
    "PREEMPTED,PREEMPTED",
    "COMPLETED,",
    "RUNNING,",
    "REQUEUED,"
  })
  void withNoOutputSlurmsStateDecides(String state, Cause cause) {
    assertThat(Optional.ofNullable(failure(state)).map(Failure::cause))
        .isEqualTo(Optional.ofNullable(cause));
  }

  @Test
  void aFindingExplainsAJobThatNeverGotGoingAndBlamesItsNode() {
    Failure failure = failure("TIMEOUT", step("0", "nccl 2.28.9", "nccl 2.27.3"));
    assertThat(failure.cause()).isEqualTo(Cause.VERSION_MISMATCH);
    assertThat(failure.why()).singleElement().asString().contains("gpu3 loads NCCL 2.27.3");
    assertThat(failure.badNodes()).hasToString("gpu3");
  }

  @Test
  void aFindingIsLeftOutIfItCannotCauseTheErrorOrIsOfAnEarlierStep() {
    StepFingerprints mixed = step("0", "nccl 2.28.9", "nccl 2.27.3");
    assertThat(
            failure("FAILED", mixed, error(Cause.STORAGE, "quota", "gpu3", "Disk quota exceeded"))
                .why())
        .isEmpty();
    FirstError later = FirstError.of(Cause.UNKNOWN, "no-error", Hostlist.EMPTY).in("1", List.of());
    assertThat(failure("FAILED", mixed, later))
        .returns(Cause.UNKNOWN, Failure::cause)
        .returns(List.of(), Failure::why);
  }

  @Test
  void theFailingNodesDifferenceIsGivenOnlyIfItCouldBearOnTheCause() {
    StepFingerprints step = step("0", "hwloc 2.9.0", "hwloc 2.4.1");
    Failure related =
        failure(
            "FAILED",
            step,
            error(
                Cause.MISSING_SOFTWARE,
                "no-symbol",
                "gpu3",
                "undefined symbol: hwloc_get_local_numanode_objs"));
    assertThat(related.why()).containsExactly("hwloc is 2.4.1 on gpu3, but 2.9.0 on gpu[1-2].");
    assertThat(related.badNodes()).hasToString("gpu3");

    assertThat(
            failure(
                "FAILED",
                step,
                error(Cause.MISSING_SOFTWARE, "no-package", "gpu3", "No module named 'yaml'")))
        .returns(List.of(), Failure::why)
        .returns(Failure.Blame.JOB, Failure::blame);
    assertThat(failure("FAILED", step, error(Cause.CRASH, "segfault", "gpu1", "x")).why())
        .as("gpu2 has the same, and lived")
        .isEmpty();
  }

  @Test
  void aDifferenceThatTheErrorDoesNotNameIsNotGivenAsTheReason() {
    StepFingerprints step = step("0", "hwloc 2.9.0", "hwloc 2.4.1");
    String difference = "hwloc is 2.4.1 on gpu3, but 2.9.0 on gpu[1-2].";
    assertThat(failure("FAILED", step, error(Cause.CRASH, "segfault", "gpu3", "Signal 11")).why())
        .containsExactly("This difference may be a coincidence: " + difference);
    assertThat(failure("FAILED", step, error(Cause.CRASH, "segfault", "gpu3", "in libhwloc")).why())
        .containsExactly(difference);
  }

  @Test
  void aLibraryThatOnlyALaterNodeLacksIsPointedOut() {
    assertThat(failure("FAILED", error(Cause.MISSING_SOFTWARE, "no-library", "gpu3", "x")).why())
        .singleElement()
        .asString()
        .startsWith("The error came only from gpu3.");
    assertThat(failure("FAILED", error(Cause.MISSING_SOFTWARE, "no-library", "gpu1", "x")).why())
        .isEmpty();
  }

  @Test
  void aLibraryThatOnlyTheCrashedRankHadLoadedIsMentionedUnlessItIsLibstdcxx() {
    FirstError crash = error(Cause.CRASH, "segfault", "gpu3", "x");
    assertThat(failure("FAILED", withExtra("hwloc 2.9.0"), crash).why()).hasSize(1);
    assertThat(failure("FAILED", withExtra("libstdc++ 6.0.30"), crash).why()).isEmpty();
  }

  private static StepFingerprints withExtra(String library) {
    return new StepFingerprints(
        "0",
        Step.of(
            List.of(
                Examples.node("gpu1", "nccl 2.28.9"),
                Examples.node("gpu2", "nccl 2.28.9"),
                Examples.node("gpu3", "nccl 2.28.9", library))));
  }

  @Test
  void anOutputCannotNameANodeOutsideItsJob() {
    assertThat(failure("FAILED", error(Cause.GPU_HARDWARE, "gpu-fault", "login1", "x")).nodes())
        .isNull();
  }

  @Test
  void theTablesNameOnlyRulesAndKindsThatExist() {
    assertThat(Table.read(Advice.class, "predictions.tsv"))
        .allMatch(row -> Explanation.of(row.get("rule")).isPresent());
    List<String> names =
        new ArrayList<>(List.of("silent-rank", "rank-behind", "output-disk-full", "many-nodes"));
    names.addAll(
        List.of(
            "flight-recorder",
            "exited",
            "no-variable",
            "made-by-each-task",
            "file-on-first-node",
            "silent-at-the-limit"));
    Table.read(JobOutput.class, "finer-kinds.tsv").forEach(row -> names.add(row.get("kind")));
    Stream.of(Clue.Kind.values()).map(Json::word).forEach(names::add);
    Stream.of(HangPattern.values()).map(Json::word).forEach(names::add);
    Stream.of(StalledRun.Kind.values()).map(Json::word).forEach(names::add);
    Stream.of(Cause.values()).map(Json::word).forEach(names::add);
    Table.read(JobOutput.class, "patterns.tsv").forEach(row -> names.add(row.get("kind")));
    assertThat(Table.read(Advice.class, "advice.tsv"))
        .map(row -> row.get("name"))
        .isSubsetOf(names);
  }

  @Test
  void aCrashOnAnOddNodeShowsTheDifferenceButDoesNotBlameTheNode() {
    Failure failure =
        failure(
            "FAILED",
            step("0", "hwloc 2.9.0", "hwloc 2.4.1"),
            error(Cause.CRASH, "segfault", "gpu3", "x"));
    assertThat(failure.why()).hasSize(1);
    assertThat(failure.badNodes()).isEqualTo(Hostlist.EMPTY);
  }

  @Test
  void whereAnErrorExplainsItAWarningIsLeftOut() {
    Step step =
        Step.of(
            List.of(
                Examples.node("gpu1", "nccl 2.28.9", "nvidia-driver 570.86.15"),
                Examples.node("gpu2", "nccl 2.28.9", "nvidia-driver 580.65.06"),
                Examples.node("gpu3", "nccl 2.27.3", "nvidia-driver 580.65.06")));
    assertThat(Diagnosis.configured(Config.DEFAULTS).of(step).findings())
        .anyMatch(finding -> finding.severity() == Severity.WARNING);
    assertThat(failure("TIMEOUT", new StepFingerprints("0", step)).why())
        .singleElement()
        .asString()
        .contains("NCCL 2.27.3");
  }

  @Test
  void aNoteThatFitsTheFailureIsGivenAsAHint() {
    Fingerprint node = Examples.node("gpu1", "nccl 2.28.9");
    Identity limited =
        new Identity("gpu1", null, Map.of(), Map.of(), new Access(List.of(), 1024L, null, null));
    StepFingerprints step =
        new StepFingerprints(
            "0", Step.of(List.of(new Fingerprint("gpu1", node.view(), limited, node.stack()))));
    Failure failure =
        failure("FAILED", step, error(Cause.LIMITS, "open-files", "gpu1", "Too many open files"));
    assertThat(failure.why())
        .singleElement()
        .asString()
        .contains("open files is 1024", "ulimit -n");
    assertThat(failure.blame()).isEqualTo(Failure.Blame.JOB);
    assertThat(
            failure("FAILED", step, error(Cause.PROGRAM_ERROR, "exception", "gpu1", "KeyError"))
                .why())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1:0,The job exited with code 1.",
    "0:9,The job was ended by signal 9 (SIGKILL).",
    "124:0,The timeout command gives that code",
    "139:0,when signal 11 (SIGSEGV) ends a command.",
    "141:0,closes a pipe early."
  })
  void howTheJobEndedIsSaidInPlainWords(String status, String words) {
    Outcome ended =
        new Outcome(JOB.run(), Instant.EPOCH, "a", JobState.FAILED, status, null, null, null, null);
    assertThat(FailureDiagnosis.of(List.of(ended), step -> List.of()).happened())
        .contains(words)
        .doesNotContain(status);
  }

  @Test
  void anIgnoredSbatchLineIsNamedOnlyWhereTheJobMayLackResources() {
    Submission late = new Submission(null, null, Map.of(), 5);
    assertThat(failure("TIMEOUT", late).why()).singleElement().asString().contains("line 5");
    assertThat(failure("OUT_OF_MEMORY", late.withoutText()).why()).hasSize(1);
    assertThat(failure("TIMEOUT", new Submission(null, null, Map.of())).why()).isEmpty();
    assertThat(failure("NODE_FAIL", late).why()).isEmpty();
    assertThat(failure("PREEMPTED", late).why()).isEmpty();
    FirstError missing =
        error(Cause.MISSING_SOFTWARE, "python-module", "gpu1", "No module named 'a'");
    assertThat(failure("FAILED", late, missing).why()).isEmpty();
  }

  @Test
  void aTimeLimitIsGivenOrElseHowLongTheJobRan() {
    assertThat(failure("TIMEOUT", new Submission(null, null, Map.of("time", "1:00:00"))).happened())
        .isEqualTo("Its limit was --time=1:00:00.");
    assertThat(failure("TIMEOUT", new Submission(null, null, Map.of("time", "2:00"))).happened())
        .isEqualTo("Its limit was 2 min.");
    assertThat(failure("TIMEOUT").happened()).isEqualTo("Slurm ended it after 60 min.");
    assertThat(failure("TIMEOUT", new LastOutput(4L)).happened()).contains("still printing");
    assertThat(failure("TIMEOUT", new LastOutput(3000L)).happened())
        .contains("last output came 50 min before the end")
        .doesNotContain("still printing");
    assertThat(failure("TIMEOUT", new LastOutput(3000L)).fix()).contains("may have hung");
    assertThat(failure("TIMEOUT", new LastOutput(4L)).fix()).startsWith("Ask for more time");
  }

  @ParameterizedTest
  @CsvSource({
    "draw 600/2400 mean 1.2,4,true",
    "draw 600/2400 mean 1.2,3000,false",
    "epoch 7 batch 600/2400,4,false",
    "at 12/31/2026,4,false"
  })
  void theTimeThatAJobNeedsComesFromItsOutermostCount(String line, long silent, boolean told) {
    String happened =
        failure("TIMEOUT", new LastOutput(silent), error(Cause.TIME_LIMIT, "time-limit", "", line))
            .happened();
    assertThat(happened.contains("it needs about")).isEqualTo(told);
    assertThat(happened.endsWith("it needs about 4 h 0 min.")).as(happened).isEqualTo(told);
  }

  @ParameterizedTest
  @CsvSource({"gpu[2-3],true", "gpu[1-3],false", "gpu3,false", "gpu[1-2],false"})
  void aFileThatOnlyTheFirstNodeHasWasNotCopiedToTheOthers(String nodes, boolean told) {
    Failure failure = failure("FAILED", error(Cause.PROGRAM_ERROR, "no-file", nodes, "x"));
    assertThat(failure.fix().contains("sbcast")).isEqualTo(told);
  }
}
