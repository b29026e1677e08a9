package stackprint.internal.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.run.Run;
import stackprint.internal.model.value.Hostlist;

/** Rows that the lab's Slurm does not print: a reused id's, and those of later releases. */
class AccountingTest {
  private static final Instant NOW = Instant.ofEpochSecond(9000);

  private static Run run(long prolog, int restart) {
    return new Run(
        4211L,
        restart,
        1000L,
        "ada",
        null,
        null,
        Instant.ofEpochSecond(prolog),
        NOW,
        Hostlist.of("gpu01"),
        null,
        null);
  }

  private static List<List<String>> rows(String... lines) {
    return Stream.of(lines).map(line -> List.of((line + "|0:0").split("\\|", -1))).toList();
  }

  private static List<AccountedRun> accounted(String... lines) {
    return rows(lines).stream().map(row -> new AccountedRun(row, null)).toList();
  }

  @ParameterizedTest
  @CsvSource({
    "4211.0|a|FAILED|1:0|5000|5100, true",
    "4211.0|a|CANCELLED|0:9|5000|5100, true",
    "4211.10|a|FAILED|1:0|5050|5100;4211.9|a|COMPLETED|0:0|5050|5100, true",
    "4211.0|a|FAILED|1:0|5000|5100;4211.1|stackprint|COMPLETED|0:0|5001|5002, true",
    "4211.0|a|COMPLETED|0:0|5000|5100;4211.1|stackprint|CANCELLED|0:15|5099|5100,",
    "4211.0|a|COMPLETED|0:0|5000|5100;4211.extern|extern|CANCELLED|0:15|5000|5100,",
    "4211.0|a|RUNNING|0:0|5000|Unknown,"
  })
  void theLastStepCountsThoughTheDerivedExitCodeLacksIt(String steps, Boolean failed) {
    List<AccountedRun> runs = new ArrayList<>();
    String job = "4211|train|COMPLETED|0:0|5000|5100|4211|4211|COMPLETED|0:0|5000|5100|train";
    rows((job + ";" + steps).split(";")).forEach(row -> AccountedRun.add(runs, row));

    assertThat(Accounting.fromSacct(run(5000, 0), runs, NOW).orElseThrow().stepFailed())
        .isEqualTo(failed);
  }

  @ParameterizedTest
  @CsvSource({
    "COMPLETED, 256, 8990, true",
    "COMPLETED, 256, 8800, false",
    "COMPLETED, 0, 8990, false",
    "FAILED, 256, 8990, false"
  })
  void onlyAHiddenFailureWaitsForTheAccountingAndNotForLong(
      String state, String derived, String ended, boolean waits) {
    List<String> row = List.of("4211", "0", state, "0", ended, "4211", "N/A", "1000", "a", derived);
    Outcome queued = Accounting.fromSqueue(run(5000, 0), List.of(row), NOW);

    assertThat(Accounting.awaitsItsSteps(null, queued)).isEqualTo(waits);
    assertThat(Accounting.awaitsItsSteps(queued, queued)).as("once it has caught up").isFalse();
  }

  @Test
  void eachRunOfAnIdGetsItsOwnRow() {
    List<AccountedRun> rows =
        accounted(
            "4211|4211|FAILED|1:0|100|200|last year's",
            "4211|4200_11|REQUEUED|0:0|5000|5100|train",
            "4211|4200_11|CANCELLED by 1000|0:0|5300|5400|train",
            "4212|4200_12|COMPLETED|0:0|5300|5400|train");
    assertThat(Accounting.fromSacct(run(5001, 0), rows, NOW))
        .map(Outcome::state)
        .hasValue(JobState.REQUEUED);
    assertThat(Accounting.fromSacct(run(5299, 1), rows, NOW).orElseThrow())
        .extracting(Outcome::state, Outcome::arrayJob, Outcome::arrayTask)
        .containsExactly(JobState.CANCELLED, 4200L, 11L);
    assertThat(Accounting.fromSacct(run(4000, 0), rows, NOW)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"768, 3:0", "9, 0:9", "3:0, 3:0"})
  void squeuesExitCodeIsReadInBothItsForms(String printed, String code) {
    assertThat(
            Accounting.fromSqueue(
                run(5000, 0), rows("4211|0|FAILED|" + printed + "|5100|4211|N/A|1000|train"), NOW))
        .extracting(Outcome::exitCode, Outcome::arrayJob)
        .containsExactly(code, null);
  }

  @Test
  void squeuesRowForALaterRunMeansThatThisOneWasRequeued() {
    assertThat(
            Accounting.fromSqueue(
                    run(5000, 0), rows("4211|1|RUNNING|0|NONE|4211|N/A|1000|train"), NOW)
                .state())
        .isEqualTo(JobState.REQUEUED);
  }

  @Test
  void aRunThatTheControllerHasForgottenHasEndedThoughAnotherUserHasItsId() {
    assertThat(
            Accounting.fromSqueue(
                run(5000, 0), rows("4211|0|RUNNING|0|NONE|4211|N/A|1001|theirs"), NOW))
        .extracting(Outcome::state, Outcome::name)
        .containsExactly(JobState.ENDED, null);
  }
}
