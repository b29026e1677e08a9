package stackprint.internal.cli;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.api.Comparison;
import stackprint.internal.api.JobReport;
import stackprint.internal.config.Config;
import stackprint.internal.config.NodeKey;
import stackprint.internal.config.ServerKey;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.failure.FailureDiagnosis;
import stackprint.internal.failure.LastGoodRun;
import stackprint.internal.failure.PlacedEvent;
import stackprint.internal.failure.StalledRun;
import stackprint.internal.launch.JobOwner;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.postmortem.Examiner;
import stackprint.internal.postmortem.JobFiles;
import stackprint.internal.slurm.JobRecord;
import stackprint.internal.slurm.JobRecords;
import stackprint.internal.slurm.Slurm;

/**
 * Explains jobs. It uses the server's answer if the server knows what the job's output shows, and
 * otherwise Slurm and the output.
 */
final class JobAnswers {
  private static final Duration SERVER_PATIENCE = Duration.ofSeconds(10);

  /** How many bytes of output are read for each task of an array. */
  private static final long TASK_ALLOWANCE = 2 << 20;

  private final Terminal terminal;
  private final HistoryOptions history;
  private final Diagnosis diagnosis;
  private final JobRecords slurm;
  private final boolean readOutput;
  private final boolean hasServer;
  private final JobFiles.Reach reach;

  JobAnswers(Terminal terminal, HistoryOptions history) {
    Config config = terminal.config();
    this.terminal = terminal;
    this.history = history;
    diagnosis = Diagnosis.configured(config);
    slurm = new JobRecords(new Slurm(config, terminal.environment()));
    readOutput = config.flag(NodeKey.READ_OUTPUT);
    reach = new JobFiles.Reach(true, config.flag(NodeKey.RECORD_SUBMISSION), false);
    hasServer = history.server != null || config.optional(ServerKey.SERVER).isPresent();
  }

  /** What Slurm knows by this id: one job, the tasks of an array, or nothing. */
  List<JobRecord> inSlurm(String id) {
    try {
      return id.startsWith("run:") || history.cluster != null ? List.of() : slurm.named(id);
    } catch (IOException e) {
      if (!hasServer) {
        throw new BadInput(
            "Slurm cannot be asked (" + e.getMessage() + "); name the job's output file instead");
      }
      return List.of();
    }
  }

  /** The caller's job that failed last. */
  Optional<Answer> latestFailure() {
    try {
      return slurm.recent(JobOwner.callerUid()).stream()
          .filter(job -> job.outcome().mayHaveFailed())
          .sorted(
              Comparator.comparing(
                      (JobRecord job) ->
                          Objects.requireNonNullElse(job.outcome().ended(), Instant.EPOCH))
                  .thenComparing(job -> job.run().job())
                  .reversed())
          .filter(job -> !job.run().nodes().isEmpty())
          .limit(50)
          .map(job -> of(job.run().job().toString(), job))
          .filter(
              answer ->
                  answer.report().failure() != null
                      && !answer.report().failure().cause().isDeliberate())
          .findFirst();
    } catch (IOException e) {
      throw new BadInput(
          "Slurm cannot be asked (" + e.getMessage() + "); name the job or its output file");
    }
  }

  /** The answer for one job. {@code job} is null if Slurm has no record of it. */
  Answer of(String id, @Nullable JobRecord job) {
    JobReport known = fromServer(id, job);
    Failure failure = known == null ? null : known.failure();
    boolean quoted =
        failure != null
            && (failure.evidence().stream().anyMatch(PlacedEvent::isQuotedBy)
                || (!failure.evidence().isEmpty()
                    && failure.evidence().stream().allMatch(line -> line.text() != null)));
    // The output may say why a stalled job has lost a rank.
    boolean stalled = failure != null && failure.stalledSince() != null;
    if (known != null && (job == null || (quoted && !stalled))) {
      return new Answer(
          "job " + known.job().label(),
          known.report(),
          known.job().user(),
          Hostlist.parse(known.job().nodes()),
          link(known));
    } else if (job == null) {
      throw new BadInput("Slurm knows no job " + id + "; name its output file instead");
    }
    List<Evidence> evidence = evidence(job, Long.MAX_VALUE, reach);
    Report report =
        known == null ? Answer.diagnosed(diagnosis, evidence) : withHistory(known, evidence);
    return new Answer(
        "job " + job.label(),
        report,
        job.run().user(),
        job.run().nodes(),
        known == null ? null : link(known));
  }

  /**
   * Combines both sources: the server has the fingerprints and the earlier runs, but only this
   * process has read the output.
   */
  private Report withHistory(JobReport known, List<Evidence> evidence) {
    if (!known.stacks().isEmpty()) {
      evidence.add(known.fingerprints());
    }
    Failure failure =
        FailureDiagnosis.of(
            evidence, step -> step.equals(StepFingerprints.HOSTS) ? List.of() : known.findings());
    Failure stored = known.failure();
    if (failure == null
        || (stored != null
            && (failure.evidence().isEmpty()
                || (stored.cause() == Cause.HANG
                    && stored.nodes() != null
                    && StalledRun.explains(failure.cause()))))) {
      return known.report();
    }
    Comparison changes =
        history.get(
            terminal,
            new HistoryOptions.Route("/runs/" + known.job().run() + "/changes"),
            Comparison.class);
    return known.report().failedBy(LastGoodRun.join(failure, evidence, changes));
  }

  /** The failure of one task of an array, from a part of its output and, if asked, its files. */
  @Nullable Failure ofTask(JobRecord task, boolean withFiles) {
    return Answer.diagnosed(
            diagnosis, evidence(task, TASK_ALLOWANCE, withFiles ? reach : JobFiles.Reach.NOWHERE))
        .failure();
  }

  private List<Evidence> evidence(JobRecord job, long allowance, JobFiles.Reach howFar) {
    List<Evidence> evidence = new ArrayList<>(List.of(job.outcome()));
    if (job.run().nodes().isEmpty()
        || (job.outcome().state() == JobState.COMPLETED && !job.outcome().mayHaveFailed())) {
      return evidence;
    }
    try (ReadingProgress progress = new ReadingProgress(terminal)) {
      Examiner examiner =
          new Examiner(
              slurm,
              readOutput ? allowance : 0,
              howFar,
              files -> progress.over(allowance == Long.MAX_VALUE ? files : List.of())::of);
      Stream.ofNullable(examiner.examine(job).error()).forEach(evidence::add);
    }
    if (job.outcome().state() == JobState.NODE_FAIL) {
      evidence.add(
          FirstError.of(Cause.NODE_FAILURE, "node-down", slurm.slurm().failedNodes(job.outcome())));
    }
    return evidence;
  }

  /** Null if there is no server, or if it has no report of this run and Slurm knows the job. */
  private @Nullable JobReport fromServer(String id, @Nullable JobRecord job) {
    if (!hasServer) {
      return null;
    }
    history.patience = SERVER_PATIENCE;
    try {
      String name = job == null ? id : job.run().job().toString();
      JobReport report =
          history.get(
              terminal,
              new HistoryOptions.Route("/runs/" + history.run(terminal, name)),
              JobReport.class);
      // The history's newest run with this id may be an earlier one.
      boolean same =
          job == null
              || (report.job().uid().equals(job.run().uid())
                  && report.job().restart() >= job.run().restart()
                  && (report.job().ended() == null
                      || !report.job().ended().isBefore(job.run().prolog())));
      return same ? report : null;
    } catch (BadInput e) {
      if (job == null) {
        throw e;
      }
      terminal.complain("continuing without the server's history: " + e.getMessage());
      return null;
    }
  }

  private @Nullable String link(JobReport known) {
    return history.client(terminal).jobLink(known.job().cluster(), known.job().id());
  }
}
