package stackprint.internal.watch;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import stackprint.internal.diagnosis.activity.SlowCause;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.NodeActivity;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Finding;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.report.Verdict;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.watch.stall.StepProgress;
import stackprint.internal.watch.state.Event;

/** Asks all of a step's nodes about what seems to slow it here, and passes on the findings. */
record SlownessReporter(
    Ticket ticket, WatcherConfig site, ActivityPoll poll, Consumer<Event> events) {
  private List<Finding> slowness(List<Evidence> activity) {
    return site.diagnosis().ofRun(activity).findings().stream()
        .filter(
            finding ->
                SlowCause.isToldUnasked(finding) && finding.severity().atLeast(Severity.WARNING))
        .toList();
  }

  static boolean isSlow(NodeActivity own) {
    return Stream.of(SlowCause.values())
        .anyMatch(
            cause ->
                cause.faults(List.of(own)).stream()
                    .anyMatch(fault -> SlowCause.isToldUnasked(fault.finding(cause.id()))));
  }

  /** Returns whether the nodes answered. The job may then have been told something. */
  boolean check(StepProgress step) {
    ActivityPoll.Answers answers = poll.ask(step).orElse(null);
    if (answers == null) {
      return false;
    }
    events.accept(new Event.ToldByOtherNodes(answers.result().told()));
    List<Finding> findings = slowness(List.copyOf(answers.activity().nodes()));
    Log.say(
        ticket,
        "step "
            + step.ranks().name()
            + " was checked for slowness: "
            + findings.size()
            + " findings");
    Report.Coverage coverage = new Report.Coverage(answers.result().heard(), Hostlist.EMPTY);
    events.accept(
        new Event.Diagnosed(
            new Report(
                Json.SCHEMA, null, Verdict.of(findings), coverage, List.of(), findings, null),
            null));
    return true;
  }
}
