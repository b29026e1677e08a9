package stackprint.internal.postmortem;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.clues.Clue;
import stackprint.internal.launch.Background;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.launch.JobOwner;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;

/** Turns the address in a crash's backtrace into a function and a line, with addr2line. */
final class CrashLine {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private CrashLine() {}

  /**
   * The error with a line that names the place, or the same error if that cannot be found.
   *
   * @param crashedBy a program that was built after this time is not the one that crashed
   */
  static FirstError addedTo(FirstError error, Instant crashedBy, UnaryOperator<String> absolute) {
    if (error.cause() != Cause.CRASH) {
      return error;
    }
    // As glibc prints a frame: /home/ada/heat(advance+0x1c), where the function may be missing.
    Matcher frame =
        Pattern.compile("(\\d*+)] ([^\\s(\\x00]++)\\((\\w*+)\\+0x(\\p{XDigit}{1,16})\\)")
            .matcher(String.join("\n", Excerpt.messages(error.excerpts())));
    String program = frame.find() ? absolute.apply(frame.group(2)) : "";
    if (!program.startsWith("/") || !mayRead(program, crashedBy)) {
      return error;
    }
    // Frame 1 is where it crashed. A later frame has the address after its call, maybe a line on.
    long offset =
        Long.parseUnsignedLong(frame.group(4), 16) - (frame.group(1).matches("1?") ? 0 : 1);
    String address =
        (frame.group(3).isEmpty() ? "" : frame.group(3) + "+") + "0x" + Long.toHexString(offset);
    CommandResult found =
        CommandResult.run(
            List.of("/usr/bin/env", "addr2line", "-Cf", "-e", program, address),
            Map.of(),
            PATIENCE);
    return place(found).map(place -> new Clue(null, List.of(place)).addedTo(error)).orElse(error);
  }

  /** addr2line is not safe on a hostile file, so it never reads another user's program. */
  private static boolean mayRead(String program, Instant crashedBy) {
    try {
      Path file = Path.of(program);
      return Background.within(
          PATIENCE,
          () -> {
            long owner = Integer.toUnsignedLong((Integer) Files.getAttribute(file, "unix:uid"));
            return Files.isRegularFile(file)
                && (owner == 0 || owner == JobOwner.callerUid())
                && !Files.getLastModifiedTime(file).toInstant().isAfter(crashedBy);
          });
    } catch (IOException | InvalidPathException e) {
      return false;
    }
  }

  /** addr2line prints the function and then FILE:LINE, with question marks for what it lacks. */
  private static Optional<String> place(CommandResult found) {
    List<String> lines = found.lines();
    if (!found.ok() || lines.size() != 2 || lines.get(0).startsWith("?")) {
      return Optional.empty();
    }
    String line = lines.get(1).replaceFirst(" \\(discriminator .*", "");
    return Optional.of(
        "it crashed in "
            + lines.get(0)
            + (line.matches(".*[^?]:[1-9]\\d*") ? ", near " + line : ""));
  }
}
