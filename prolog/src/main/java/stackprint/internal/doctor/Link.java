package stackprint.internal.doctor;

import org.jspecify.annotations.Nullable;
import stackprint.internal.model.Verdict;

/**
 * One link of the chain from a job to the history, and whether it holds.
 *
 * @param fix the line to change or the command to run
 */
public record Link(String name, Verdict verdict, String message, @Nullable String fix) {
  static Link holds(String name, String message) {
    return new Link(name, Verdict.OK, message, null);
  }

  /** Stackprint works, with something missing. */
  static Link weak(String name, String message, String fix) {
    return new Link(name, Verdict.WARNING, message, fix);
  }

  static Link broken(String name, String message, String fix) {
    return new Link(name, Verdict.ERROR, message, fix);
  }

  static Link untested(String name, String why) {
    return new Link(name, Verdict.UNKNOWN, "not checked: " + why, null);
  }
}
