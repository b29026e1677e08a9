package stackprint.internal.postmortem;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.output.JobOutput;
import stackprint.internal.slurm.JobRecord;
import stackprint.internal.slurm.JobRecords;
import stackprint.internal.slurm.LastStep;

/**
 * Finds what went wrong first in one job, from Slurm and the job's output.
 *
 * @param allowance the most bytes of output to read; 0 to leave the output unopened
 * @param progress is given the files, and returns a way to count the bytes that are read of them
 */
public record Examiner(
    JobRecords slurm,
    long allowance,
    JobFiles.Reach reach,
    Function<List<Path>, UnaryOperator<InputStream>> progress) {
  /**
   * If a script continues for longer than this after a step has failed, it is taken to be handling
   * the failure.
   */
  private static final Duration TIDYING_UP = Duration.ofSeconds(15);

  public Examiner(JobRecords slurm, long allowance, JobFiles.Reach reach) {
    this(slurm, allowance, reach, files -> UnaryOperator.identity());
  }

  public Examination examine(JobRecord job) {
    JobState state = Objects.requireNonNull(job.outcome().state());
    LastStep last =
        state.isOver()
            ? slurm
                .lastStep(job.run())
                .filter(step -> step.ending() != LastStep.Ending.WORKED)
                .orElse(null)
            : null;
    boolean failed = Cause.of(state) != null;
    // Without accounting, a step that failed cannot be told from one that was tried again.
    if (state.isOver() && !failed && (last == null || !endedWith(last, job))) {
      return Examination.NO_FAILURE;
    }
    boolean stepFailed = last != null && last.ending() == LastStep.Ending.FAILED;
    String step =
        last == null || !(endedWith(last, job) || stepFailed)
            ? null
            : Integer.toString(last.number());
    String obstacle = obstacle(job);
    if (obstacle != null) {
      FirstError unknown =
          FirstError.of(Cause.UNKNOWN, "no-error", Hostlist.EMPTY).in(step, List.of(obstacle));
      return failed ? new Examination(unknown, List.of()) : Examination.NO_FAILURE;
    }
    OutputFiles files = new OutputFiles(job);
    JobOutput output = files.read(allowance, progress.apply(files.files()));
    JobFiles behind = new JobFiles(slurm, job, reach);
    FirstError error = output.firstError(failed).orElse(null);
    // A step that was killed as its script ended has failed only if the output says why.
    if (error == null || (state.isOver() && !failed && !stepFailed && isBareEnd(error.cause()))) {
      return new Examination(null, output.toldRules());
    }
    if (error.cause() == Cause.UNKNOWN && files.addLogs(behind.logs())) {
      error =
          files
              .read(allowance, UnaryOperator.identity())
              .firstError(true)
              .filter(found -> found.cause() != Cause.UNKNOWN)
              .orElse(error);
    }
    if (error.cause() == Cause.UNKNOWN && output.isEmpty()) {
      error = behind.withoutOutput(error);
      if (error.cause() != Cause.UNKNOWN) {
        return new Examination(error, List.of());
      }
    }
    error = behind.explain(error);
    if (error.cause() == Cause.UNKNOWN && OutputFiles.isOnFullDisk(job.errorFile())) {
      error = FirstError.of(Cause.STORAGE, "output-disk-full", Hostlist.EMPTY);
    }
    if (DumpFiles.mayExplain(error)) {
      error = output.joinedWithDumps(error, DumpFiles.of(job, System.getenv()));
    }
    List<String> notes =
        output.isEmpty() && files.unread().isEmpty()
            ? List.of("Its output is empty.")
            : files.unread();
    return new Examination(error.in(step, notes), output.toldRules());
  }

  private static boolean isBareEnd(Cause cause) {
    return cause.isDeliberate() || cause == Cause.UNKNOWN || cause == Cause.KILLED;
  }

  private static boolean endedWith(LastStep step, JobRecord job) {
    Instant jobEnded = job.outcome().ended();
    return step.ended() == null
        || jobEnded == null
        || !step.ended().plus(TIDYING_UP).isBefore(jobEnded);
  }

  /** Why the output is not to be read, or null. */
  private @Nullable String obstacle(JobRecord job) {
    if (allowance == 0) {
      return "This site does not let Stackprint read a job's output.";
    }
    if (!job.batch()) {
      return "Only a batch job has an output file to read.";
    }
    return isShared(job)
        ? "Another job has written to the same output file, so it was not read. To read it anyway, run: stackprint why FILE"
        : null;
  }

  /**
   * Whether another of the user's jobs has used, or may have used, one of this job's output files
   * since this job started.
   */
  boolean isShared(JobRecord job) {
    try {
      return !job.hasOwnFiles()
          && slurm.queued(job.run().uid()).stream()
              .filter(
                  other ->
                      other.batch()
                          && !other.run().nodes().isEmpty()
                          && !other.run().job().equals(job.run().job()))
              .filter(
                  other ->
                      Objects.requireNonNullElse(other.outcome().ended(), Instant.MAX)
                          .isAfter(job.run().prolog()))
              .flatMap(other -> Stream.of(other.outputFile(), other.errorFile()))
              .anyMatch(file -> isSame(file, job.errorFile()) || isSame(file, job.outputFile()));
    } catch (IOException e) {
      return true;
    }
  }

  private static boolean isSame(Path one, Path other) {
    try {
      return Files.isRegularFile(one) && Files.isSameFile(one, other);
    } catch (IOException e) {
      return false;
    }
  }
}
