package stackprint.internal.postmortem;

import java.time.Instant;
import java.util.function.UnaryOperator;
import stackprint.internal.model.evidence.FirstError;

/** Adds to an error what can be read from the files of the program that it names. */
public final class ProgramFiles {
  private ProgramFiles() {}

  /** For an output alone. {@code failedBy} is a time by which the program had failed. */
  public static FirstError explain(FirstError error, Instant failedBy) {
    return explain(error, failedBy, UnaryOperator.identity());
  }

  /** {@code absolute} completes a relative path, if the job's folder is known. */
  static FirstError explain(FirstError error, Instant failedBy, UnaryOperator<String> absolute) {
    return CrashLine.addedTo(
        OwnModule.addedTo(LinkedLibraries.addedTo(error, absolute)), failedBy, absolute);
  }
}
