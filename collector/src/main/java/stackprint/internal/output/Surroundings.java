package stackprint.internal.output;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Collects the lines around each error in one file. They often hold the reason or the place: what
 * the program said before it gave up, the rest of an exception's message, or a backtrace.
 */
final class Surroundings {
  /** The lines around one error. */
  static final class Lines {
    /** The program's last lines before it, other than those of progress. */
    final List<NumberedLine> before = new ArrayList<>();

    /** The rest of its message, and the first frame of its backtrace that is the user's own. */
    final List<NumberedLine> after = new ArrayList<>();

    @Nullable NumberedLine progress;
  }

  /** An error whose following lines are still being read. */
  private static final class Open {
    final OutputEvent event;
    final Lines lines;
    boolean placed;
    boolean messageEnded;

    Open(OutputEvent event, Lines lines) {
      this.event = event;
      this.lines = lines;
    }
  }

  /** A line of the program's, and how many lines of progress came before it. */
  private record Words(NumberedLine line, long progress) {}

  /** A job with no error never needs these, and they are slow to compile in a new JVM. */
  private static final class Forms {
    /** Open MPI's reason for a signal, and the message of a C++ exception. */
    static final Pattern REASON =
        Pattern.compile(
            "] Signal code: [A-Z]|^ *+what\\(\\): |] Failing at address: (?:\\(nil\\)|0x0{0,16}\\p{XDigit}{1,3}\\b)");

    /** A frame from Open MPI, gfortran, AddressSanitizer or Python's faulthandler. */
    static final Pattern FRAME =
        Pattern.compile(
            "] \\[ ?\\d{1,2}+] [^\\s(\\[]++\\(|^\\s++at \\S+:\\d++$|^ ++#\\d++ 0x\\w++ in \\S++ /|^ ++File \"");

    static final Pattern INSTALLED =
        Pattern.compile("/lib(?:64)?/|-packages/|/sysdeps/|/libgfortran/|/bin/python|\"<");

    /** PyYAML does not indent all the lines of its message. */
    static final Pattern CONTINUATION =
        Pattern.compile("\\s++(?!File \")\\S|expected |found |could not find ");
  }

  private static final int WITHIN = 24;
  private static final int MOST_AFTER = 3;
  private static final int MOST_OPEN = 16;
  private static final int MOST_KEPT = 1000;

  /** Other ranks may report progress a few more times before a rank's end is reported. */
  private static final int STALE_AFTER = 3;

  /** srun may report a task's exit before it has passed on the task's last lines. */
  private static final int LATE_WORDS = 2;

  private final OutputFile file;
  private final List<Open> open = new ArrayList<>();
  private final Deque<OutputEvent> kept = new ArrayDeque<>();
  private @Nullable Words earlier;
  private @Nullable Words latest;
  private @Nullable NumberedLine progress;

  Surroundings(OutputFile file) {
    this.file = file;
  }

  /** Whether the next line must be given to {@link #read}. */
  boolean isOpen() {
    return !open.isEmpty();
  }

  /** Takes a line of the program's own that shows neither progress nor a known error. */
  void said(String text) {
    if (text.startsWith("srun: ") || text.startsWith("slurmstepd") || !hasLetter(text)) {
      return;
    }
    NumberedLine line = NumberedLine.cut(file.line, text);
    earlier = latest;
    latest = new Words(line, file.activity.now().progress());
    for (Open one : open) {
      if (one.event.is(Role.EXIT)
          && one.lines.before.isEmpty()
          && file.line - one.event.line <= LATE_WORDS) {
        one.lines.before.add(line);
      }
    }
  }

  private static boolean hasLetter(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isLetter(text.charAt(i))) {
        return true;
      }
    }
    return false;
  }

  void progressed(long number, String text) {
    progress = NumberedLine.cut(number, text);
    open.clear();
  }

  /** Starts to collect the lines around an event, if an answer could quote it. */
  void watch(OutputEvent event) {
    if (event.isWarning() || event.is(Role.MESSAGE, Role.HINT, Role.TEARDOWN)) {
      return;
    }
    if (kept.size() == MOST_KEPT && !kept.getFirst().isLast()) {
      kept.removeFirst().around = null;
    }
    if (kept.size() == MOST_KEPT && !event.is(Role.END)) {
      return;
    }
    Lines lines = new Lines();
    lines.progress = progress;
    for (Words words : new Words[] {earlier, latest}) {
      if (words != null && event.mark.progress() - words.progress < STALE_AFTER) {
        lines.before.add(words.line);
      }
    }
    event.around = lines;
    if (kept.size() < MOST_KEPT) {
      kept.add(event);
    }
    if (open.size() < MOST_OPEN && !event.is(Role.END)) {
      open.add(new Open(event, lines));
    }
  }

  /** Takes a line that follows an error. */
  void read(String text, Origin origin) {
    open.removeIf(one -> file.line - one.event.line > WITHIN);
    for (Open one : open) {
      Origin own = one.event.origin;
      boolean otherProcess =
          origin.differsFrom(own)
              || (origin.pid() != Origin.NONE
                  && own.pid() != Origin.NONE
                  && origin.pid() != own.pid());
      if (!otherProcess && one.lines.after.size() < MOST_AFTER && belongs(text, one)) {
        one.lines.after.add(NumberedLine.cut(file.line, text));
      }
    }
  }

  private static boolean belongs(String text, Open to) {
    if (to.event.exception != null) {
      to.messageEnded |= !Forms.CONTINUATION.matcher(text).lookingAt();
      return !to.messageEnded;
    } else if (Forms.REASON.matcher(text).find()) {
      return true;
    }
    boolean place =
        !to.placed
            && !to.event.is(Role.EXIT)
            && Forms.FRAME.matcher(text).find()
            && !Forms.INSTALLED.matcher(text).find();
    to.placed |= place;
    return place;
  }
}
