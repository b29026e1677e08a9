package stackprint.internal.failure;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.LastOutput;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.evidence.Submission;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.value.Hostlist;

/** The evidence of a run that is relevant to its failure. */
record FailedRun(List<Evidence> evidence) {
  private <T> Stream<T> all(Class<T> kind) {
    return evidence.stream().filter(kind::isInstance).map(kind::cast);
  }

  Optional<Outcome> outcome() {
    return all(Outcome.class).findFirst();
  }

  /** The job's time limit as squeue prints it, where its submission was recorded. */
  Optional<String> timeLimit() {
    return all(Submission.class).findFirst().map(asked -> asked.resources().get("time"));
  }

  /** The first line of the batch script that asked for a resource too late for sbatch. */
  Optional<Integer> ignoredLine() {
    return all(Submission.class).findFirst().map(Submission::ignoredLine);
  }

  Optional<LastOutput> lastOutput() {
    return all(LastOutput.class).findFirst();
  }

  /** What the output shows, corrected by Slurm's state. Empty if the run has not failed. */
  Optional<FirstError> firstError() {
    Cause bySlurm = outcome().map(Outcome::state).map(Cause::of).orElse(null);
    FirstError read =
        all(FirstError.class)
            .max(Comparator.comparing(error -> error.excerpts().size()))
            .orElse(null);
    if (read == null) {
      return Optional.ofNullable(bySlurm)
          .map(cause -> FirstError.of(cause, "no-output", Hostlist.EMPTY));
    }
    Cause cause = read.cause();
    if (bySlurm == Cause.NODE_FAILURE && cause != Cause.GPU_HARDWARE) {
      Hostlist down =
          Hostlist.union(
              all(FirstError.class)
                  .filter(error -> error.cause() == Cause.NODE_FAILURE)
                  .map(FirstError::nodes)
                  .toList());
      return Optional.of(read.correctedTo(bySlurm, down));
    }
    boolean vague =
        cause == Cause.UNKNOWN
            || cause.isDeliberate()
            || (cause == Cause.KILLED && bySlurm != Cause.UNKNOWN);
    if (vague
        && bySlurm != null
        && bySlurm != cause
        && (bySlurm != Cause.UNKNOWN || cause.isDeliberate())) {
      return Optional.of(
          read.correctedTo(
              bySlurm, bySlurm == Cause.HOST_OUT_OF_MEMORY ? read.nodes() : Hostlist.EMPTY));
    }
    return Optional.of(read);
  }

  /** The same error with a finer kind, where the rest of the run gives one. */
  FirstError inContext(FirstError error) {
    if (error.cause() == Cause.TIME_LIMIT
        && lastOutput().filter(LastOutput::wasSilent).isPresent()) {
      return error.withKind("silent-at-the-limit");
    }
    if (error.kind().equals("file-exists") && (error.ranks() != null || error.everywhere())) {
      return error.withKind("made-by-each-task");
    }
    Hostlist all = allocation().orElse(Hostlist.EMPTY);
    boolean allButTheFirst =
        all.size() > 2 && error.nodes().equals(all.minus(Hostlist.of(all.names().get(0))));
    return error.kind().equals("no-file") && allButTheFirst
        ? error.withKind("file-on-first-node")
        : error;
  }

  Optional<Step> hosts() {
    return all(StepFingerprints.class)
        .filter(seen -> seen.name().equals(StepFingerprints.HOSTS))
        .map(StepFingerprints::step)
        .findFirst();
  }

  /**
   * The step that failed: the one with the step number that Slurm gave, or else the last. Steps of
   * mpirun, and joined steps, have no such number. An earlier numbered step succeeded, so it
   * explains nothing.
   */
  Optional<StepFingerprints> failedStep() {
    String number =
        all(FirstError.class)
            .map(FirstError::step)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    List<StepFingerprints> steps =
        all(StepFingerprints.class)
            .filter(seen -> !seen.name().equals(StepFingerprints.HOSTS))
            .toList();
    return steps.stream()
        .filter(seen -> number != null && (seen.name() + "-").startsWith(number + "-"))
        .findFirst()
        .or(
            () ->
                steps.stream()
                    .reduce((earlier, later) -> later)
                    .filter(seen -> number == null || !Character.isDigit(seen.name().charAt(0))));
  }

  /** The run's nodes, where they are known. */
  Optional<Hostlist> allocation() {
    return outcome().map(known -> known.run().nodes());
  }
}
