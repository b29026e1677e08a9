package stackprint.internal.model.activity;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.report.Excerpt;

/**
 * What is known of a process that is no rank, but belongs to a program with no peers.
 *
 * @param child false for the program's first process
 * @param name the kernel's name for the process
 * @param source the line of the user's code at which it stands
 * @param note what else was found, such as who holds its lock
 */
public record ProgramPart(
    ProgramWait doing,
    Boolean child,
    @Nullable String name,
    @Nullable String source,
    @Nullable String note) {
  public ProgramPart {
    doing = Objects.requireNonNullElse(doing, ProgramWait.OTHER);
    child = Boolean.TRUE.equals(child);
    name = name == null ? null : Excerpt.safe(name);
    source = source == null ? null : Excerpt.safe(source);
    note = note == null ? null : Excerpt.safe(note);
  }

  /** Such as "python3" or "2 child processes". */
  String who(int count) {
    if (!child) {
      return Objects.requireNonNullElse(name, "the program");
    }
    return (count == 1 ? "a child process" : count + " child processes")
        + (name == null ? "" : " (" + name + ")");
  }

  ProgramPart withoutText() {
    return new ProgramPart(doing, child, null, null, null);
  }
}
