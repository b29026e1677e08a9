package stackprint.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import stackprint.internal.api.Fleet;
import stackprint.internal.api.JobReport;
import stackprint.internal.api.JobSummary;
import stackprint.internal.api.JobText;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.model.delivery.Sample;
import stackprint.internal.model.hardware.Hardware;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.report.Verdict;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.run.Run;
import stackprint.internal.model.settings.Launch;
import stackprint.internal.model.settings.Limits;
import stackprint.internal.model.settings.Settings;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.model.value.Version;
import stackprint.internal.sql.database.Location;
import stackprint.internal.sql.query.Viewer;
import stackprint.internal.sql.write.CheckedDelivery;
import stackprint.internal.sql.write.RunDraft;
import stackprint.internal.text.ReportText;
import stackprint.testing.Reports;

/** How reports become runs. */
abstract class StoringContract extends OnAStore {
  private static final int SEEDS = Integer.getInteger("stackprint.rounds", 3);

  StoringContract(Supplier<Location> places) {
    super(places);
  }

  @Test
  void reportsSentTwiceOrInAnyOrderGiveTheSameHistoryAndItsTotalsAreAPlainCount() {
    for (int seed = 0; seed < SEEDS; seed++) {
      Scenario scenario = new Scenario(seed);
      try (Store ordered = new Store(places.get());
          Store shuffled = new Store(places.get())) {
        ordered.send(scenario.reports);
        scenario.shuffleInto(shuffled);
        assertThat(shuffled.everything()).as("seed %d", seed).isEqualTo(ordered.everything());
        assertPlainCount(shuffled, scenario.runs);
      }
    }
  }

  private static void assertPlainCount(Store store, List<Scenario.Truth> runs) {
    Fleet.Versions versions = store.fleet().versions(store.month());
    assertThat(versions.jobs()).isEqualTo(runs.size());
    assertThat(store.list().jobs()).hasSameSizeAs(runs);
    List<Fleet.Share> shares =
        versions.versions().stream().filter(share -> share.component().equals("nccl")).toList();
    assertThat(shares)
        .extracting(share -> share.version().toString())
        .hasSameElementsAs(runs.stream().flatMap(run -> run.nccl().values().stream()).toList());
    List<Fleet.Rate> rates = store.fleet().failures(store.month()).stacks();
    for (Fleet.Share share : shares) {
      String version = share.version().toString();
      List<Scenario.Truth> using =
          runs.stream().filter(run -> run.nccl().containsValue(version)).toList();
      long nodeSeconds =
          using.stream()
              .mapToLong(run -> run.seconds() * Collections.frequency(run.nccl().values(), version))
              .sum();
      assertThat(List.of(share.jobs(), share.users(), share.nodeHours()))
          .containsExactly(
              (long) using.size(),
              using.stream().map(Scenario.Truth::user).distinct().count(),
              Math.round(nodeSeconds / 36.0) / 100.0);
      assertThat(store.list("version", "nccl=" + version).jobs()).hasSameSizeAs(using);
      List<String> states = using.stream().map(Scenario.Truth::state).toList();
      assertThat(rates)
          .contains(
              new Fleet.Rate(
                  "nccl=" + version,
                  (long) using.size(),
                  (long) Collections.frequency(states, "COMPLETED"),
                  (long) Collections.frequency(states, "FAILED")
                      + Collections.frequency(states, "TIMEOUT"),
                  null));
    }
  }

  @Test
  void aReusedJobIdAndARequeueAreRunsOfTheirOwnAndTheIdLeadsToTheNewest() {
    Reports.Job first = Reports.job(7, "ada", "gpu[1-2]", Store.daysAgo(9));
    store.send(first.ran("COMPLETED", node -> OLD));
    long permanent = store.run(7);
    store.send(first.restarted(1).seenAt(Store.daysAgo(8.999)).ran("FAILED", node -> OLD));
    store.send(first.seenAt(Store.daysAgo(1)).ran("TIMEOUT", node -> NEW));
    // Slurm lost its state, and gave the id out again within seconds.
    store.send(first.seenAt(Store.daysAgo(1).plusSeconds(5)).ran("CANCELLED by 0", node -> NEW));
    assertThat(store.list().jobs())
        .extracting(job -> job.state().name())
        .containsExactly("CANCELLED", "TIMEOUT", "FAILED", "COMPLETED");
    assertThat(store.report(7).job().state()).isEqualTo(JobState.CANCELLED);
    assertThat(store.report(7).otherRuns()).hasSize(3);
    assertThat(store.jobs().report(permanent, Store.MAIN).orElseThrow().job().state())
        .isEqualTo(JobState.COMPLETED);
  }

  @Test
  void aNodeThatAsksSlurmAboutARunBeforeItReportsThatRunDoesNotSplitIt() {
    Reports.Job first = Reports.job(7, "ada", "gpu[1-2]", Store.daysAgo(1));
    store.send(Reports.from("gpu1", first.host(OLD)));
    // At a check-in, gpu2 is handed the run with the time of gpu1's Prolog, and sends it back so.
    store.send(Reports.from("gpu2", first.outcome("FAILED", Duration.ofSeconds(1))));
    store.send(Reports.from("gpu2", first.seenAt(first.run().prolog().plusMillis(56)).host(OLD)));
    assertThat(store.list().jobs()).extracting(JobSummary::state).containsExactly(JobState.FAILED);
    assertThat(store.report(7).steps()).singleElement().returns(2, step -> step.reported());
  }

  @Test
  void aStartTimeJoinsPrologsThatAreFarApartAndPartsThoseThatAreClose() {
    Instant start = Store.daysAgo(3);
    BiConsumer<String, List<Instant>> report =
        (node, times) ->
            store.send(
                Reports.from(
                    node,
                    new Reports.Job(
                            new Run(
                                7L,
                                0,
                                1L,
                                "ada",
                                null,
                                times.get(0),
                                times.get(1),
                                null,
                                Hostlist.parse("gpu[1-3]"),
                                null,
                                null),
                            "x")
                        .host(NEW)));
    report.accept("gpu1", List.of(start, start));
    report.accept("gpu2", List.of(start, Store.daysAgo(2)));
    report.accept("gpu3", List.of(start.plusSeconds(1), start.plusSeconds(1)));
    assertThat(store.report(7).coverage().nodes()).hasToString("gpu3");
    assertThat(store.list().jobs()).hasSize(2);
  }

  @Test
  void aDigestAloneIsTakenOnlyOnceItsStackIsKnown() {
    Reports.Job job = Reports.job(1, "ada", "gpu[1-3]", Store.daysAgo(1));
    Sample sample = job.loaded("0", 0, NEW);
    assertThat(store.send(Reports.from("gpu1", sample.byDigest())).missing())
        .containsExactly(NEW.digest());
    assertThat(store.list().jobs()).isEmpty();
    assertThat(store.send(Reports.from("gpu1", sample)).missing()).isEmpty();
    assertThat(store.send(Reports.from("gpu2", sample.byDigest())).missing()).isEmpty();
    assertThat(store.report(1).coverage())
        .isEqualTo(new Report.Coverage(Hostlist.parse("gpu[1-2]"), Hostlist.of("gpu3")));
  }

  @Test
  void twoSamplesOfOneNumberAreSettledAlikeWhicheverComesFirst() {
    for (int id = 1; id <= 2; id++) {
      Reports.Job job = Reports.job(id, "ada", "gpu1", Store.daysAgo(1));
      store.send(Reports.from("gpu1", job.loaded("0", 0, id == 1 ? NEW : OLD)));
      store.send(Reports.from("gpu1", job.loaded("0", 0, id == 1 ? OLD : NEW)));
    }
    assertThat(store.report(1).groups()).isEqualTo(store.report(2).groups());
  }

  @Test
  void aFaultThatTwoViewsAndTwoStepsShowIsReportedOnce() {
    Reports.Job job = Reports.job(1, "ada", "gpu[1-4]", Store.daysAgo(1));
    for (String node : job.run().nodes().names()) {
      Stack stack = node.equals("gpu3") ? OLD : NEW;
      store.send(
          Reports.from(
              node, job.host(stack), job.loaded("0", 0, stack), job.loaded("1", 0, stack)));
    }
    JobReport report = store.report(1);
    assertThat(report.findings())
        .filteredOn(finding -> finding.rule().equals("version-differs"))
        .singleElement()
        .satisfies(finding -> assertThat(finding.message()).contains("gpu3 loads NCCL 2.27.3"));
    assertThat(report.verdict()).isEqualTo(Verdict.ERROR);
    assertThat(report.rules()).isEqualTo(Diagnosis.RULES_VERSION);
    assertThat(report.steps())
        .extracting(JobReport.StepSummary::name)
        .containsExactly(null, "0", "1");
  }

  @Test
  void aJobsPageIsNotBehindItsReportsThoughItsReviewIs() {
    store
        .history()
        .load(
            Reports.job(1, "ada", "gpu[1-3]", Store.daysAgo(1))
                .ran("FAILED", node -> node.equals("gpu1") ? OLD : NEW)
                .stream()
                .map(delivery -> CheckedDelivery.of(delivery, Store.NOW))
                .toList());
    assertThat(store.history().unreviewed()).isOne();
    assertThat(store.report(1).verdict()).isEqualTo(Verdict.ERROR);
  }

  @Test
  void whatAJobLoadedNeverCountsAsBeingOnAHost() {
    store.send(Reports.from("gpu1", Reports.host(NEW, Store.daysAgo(2))));
    store.send(Reports.job(1, "ada", "gpu1", Store.daysAgo(1)).ran("COMPLETED", node -> OLD));
    assertThat(store.fleet().versions(store.month()).versions())
        .extracting(share -> share.version().toString(), Fleet.Share::nodes, Fleet.Share::jobs)
        .containsExactly(tuple("2.28.9", 1L, 0L), tuple("2.27.3", 0L, 1L));
    assertThat(store.nodes().report("alps", "gpu1").orElseThrow().timeline()).hasSize(1);
  }

  @Test
  void textThatADatabaseWouldRefuseIsStoredAndFound() {
    String odd = "a\0b\ud800'); --" + "\u4e16".repeat(5_000);
    Stack stack =
        new Stack(
            Hardware.UNKNOWN,
            Libraries.of(List.of(Component.of("nccl", Version.of(odd), odd, null))),
            new Settings(
                Map.of(),
                List.of(),
                Map.of(),
                Limits.UNKNOWN,
                new Launch(null, null, null, null, List.of(odd))));
    store.send(
        Reports.job(1, odd.substring(0, 200), "gpu1", Store.daysAgo(1))
            .named(odd)
            .ran("COMPLETED", node -> stack));
    assertThat(store.list("user", odd.substring(0, 200)).jobs())
        .singleElement()
        .satisfies(job -> assertThat(job.name()).startsWith("a\ufffdb\ufffd'); --"));
    assertThat(store.history().pin(Viewer.LOCAL, store.run(1), true)).isTrue();
    assertThat(store.ids("version", "nccl")).containsExactly(1L);
  }

  @Test
  void aRunKeepsNoMoreStepsThanTheLimit() {
    Reports.Job job = Reports.job(1, "ada", "gpu1", Store.daysAgo(1));
    store.send(
        Reports.from(
            "gpu1",
            IntStream.range(0, RunDraft.MAX_STEPS + 5)
                .mapToObj(step -> job.loaded("" + step, 0, NEW))
                .map(sample -> sample.step().equals("0") ? sample : sample.byDigest())
                .toList(),
            List.of()));
    assertThat(store.report(1).steps()).hasSize(RunDraft.MAX_STEPS);
  }

  @Test
  void aReportWithNothingInItMakesNoNode() {
    store.send(List.of(Reports.from("head", List.of(), List.of())));
    assertThat(store.nodes().report(Reports.CLUSTER, "head")).isEmpty();
  }

  @Test
  void theWordsOnAFailedJobSayWhatWasNotSeen() {
    Stack stack = Reports.stack("nccl 2.28.9");
    Reports.Job unseen = Reports.job(1, "ada", "gpu1", Store.daysAgo(1));
    store.send(
        List.of(
            Reports.from("gpu1", unseen.host(stack)),
            Reports.from("gpu1", unseen.outcome("FAILED", Duration.ofSeconds(1)))));
    store.send(
        Reports.job(2, "ada", "gpu[1-2]", Store.daysAgo(1))
            .ran("FAILED", node -> stack)
            .subList(0, 1));
    store.send(
        Reports.job(3, "ada", "gpu[1-2]", Store.daysAgo(1))
            .ran("COMPLETED", node -> stack)
            .subList(0, 1));
    store.send(Reports.job(4, "ada", "gpu[1-2]", Store.daysAgo(1)).ran("FAILED", node -> stack));
    LongFunction<String> words =
        job -> JobText.text(store.report(job), ReportText.of(store.report(job).report()));
    assertThat(words.apply(1)).contains("Only its hosts were checked", "stackprint check");
    assertThat(words.apply(2)).contains("On gpu2 it may have died", "stackprint check");
    assertThat(words.apply(3) + words.apply(4)).doesNotContain("stackprint check");
  }
}
