package stackprint.internal.watch;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import stackprint.internal.client.ServerFailure;
import stackprint.internal.diagnosis.RunDiagnosis;
import stackprint.internal.failure.PlacedEvent;
import stackprint.internal.launch.Background;
import stackprint.internal.model.delivery.VerdictRequest;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.LastOutput;
import stackprint.internal.model.evidence.NodeEvents;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Finding;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.run.JobState;
import stackprint.internal.postmortem.Examination;
import stackprint.internal.postmortem.UserProcess;
import stackprint.internal.text.ReportText;
import stackprint.internal.watch.state.Action;

/** Finds out why a job has failed, records that, and appends the answer to the job's output. */
record PostMortem(Ticket ticket, WatcherConfig site, RunSpooler spooler, StepViews views) {
  /** How long the answer waits for the server, which knows the other nodes and the earlier runs. */
  private static final Duration SERVER_PATIENCE = Duration.ofSeconds(5);

  private static final long ASK_AGAIN_MILLIS = 400;

  /** The kernel takes no variable above 128 KiB, and nobody reads that much. */
  private static final int MAX_CHARS = 16_000;

  void run(
      Action.RunPostMortem action,
      NodeEvents onThisNode,
      Optional<Stall> stall,
      Optional<LastOutput> lastOutput) {
    Outcome outcome = action.outcome();
    UserProcess user = new UserProcess(site.slurm(), views.owner(), ticket.run());
    List<Evidence> evidence = new ArrayList<>(List.of(outcome));
    if (outcome.state() == JobState.NODE_FAIL) {
      evidence.add(
          FirstError.of(Cause.NODE_FAILURE, "node-down", site.slurm().failedNodes(outcome)));
      spooler.evidence(evidence.get(1));
    }
    stall.ifPresent(evidence::add);
    lastOutput.ifPresent(evidence::add);
    lastOutput.ifPresent(spooler::evidence);
    try {
      Examination found =
          user.examine(site.output().read(), site.output().readScript(), views.lastVariables());
      FirstError error = found.error();
      if (error == null) {
        return;
      }
      spooler.evidence(site.output().quote() ? error : error.withoutText());
      evidence.add(error);
      evidence.add(onThisNode);
      Report own = diagnosed(evidence);
      Failure failure = own.failure();
      if (failure != null
          && !failure.cause().isDeliberate()
          && site.appends()
          && !action.optedOut()) {
        user.append(
            text(
                fromServer().map(report -> quoting(report, failure)).orElse(own),
                found.toldRules()));
        Log.say(ticket, "told why it failed");
      }
    } catch (IOException e) {
      Log.say(ticket, "not told why it failed: " + e.getMessage());
    }
  }

  /** Diagnoses the evidence together with what this node saw of the job's last step. */
  private Report diagnosed(List<Evidence> evidence) {
    Optional<StepFingerprints> last = views.lastStep();
    last.ifPresent(evidence::add);
    RunDiagnosis run = site.diagnosis().ofRun(evidence);
    return Report.ofNothing().with(run.findings()).failedBy(run.failureIn(evidence));
  }

  /** Asks once this node's reports have arrived, and again while other nodes' have not. */
  private Optional<Report> fromServer() {
    Report report = null;
    long end = JobWatcher.now() + SERVER_PATIENCE.toMillis();
    while (site.server().isPresent()
        && JobWatcher.now() < end
        && (report == null || !report.coverage().missing().isEmpty())) {
      Background.pause(ASK_AGAIN_MILLIS);
      try {
        if (spooler.allSent()) {
          report =
              site.server()
                  .get()
                  .within(SERVER_PATIENCE.dividedBy(2))
                  .verdict(
                      new VerdictRequest(
                          Json.SCHEMA, ticket.cluster(), ticket.node(), ticket.run()));
        }
      } catch (ServerFailure e) {
        // Release 0.1.0 has no such route.
        break;
      }
    }
    return Optional.ofNullable(report).filter(found -> found.failure() != null);
  }

  /**
   * Adds this node's quoted lines. The server sends no quoted lines to a node, and may blame an
   * event on a different node.
   */
  private static Report quoting(Report fromServer, Failure own) {
    Failure failure = Objects.requireNonNull(fromServer.failure());
    return fromServer.failedBy(
        failure.quoting(
            own.evidence().stream()
                .filter(line -> failure.cause() == own.cause() || !PlacedEvent.isQuotedBy(line))
                .toList()));
  }

  /** The answer, with the findings that came too late to be written while the job ran. */
  private String text(Report report, List<String> toldRules) {
    long job = ticket.run().job();
    List<Finding> late =
        report.findings().stream()
            .filter(
                finding ->
                    finding.source() == null
                        && !toldRules.contains(finding.rule())
                        && finding.severity().atLeast(site.leastSeverity()))
            .toList();
    String link = site.server().map(server -> server.jobLink(ticket.cluster(), job)).orElse(null);
    String text =
        ReportText.of(report.with(late))
            .headed("job " + job)
            .from(site.leastSeverity())
            .linked(link)
            .text();
    return text.length() <= MAX_CHARS ? text : text.substring(0, MAX_CHARS) + "\n";
  }
}
