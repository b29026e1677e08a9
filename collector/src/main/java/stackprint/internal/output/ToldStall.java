package stackprint.internal.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.failure.StalledRun;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.text.StallText;

/**
 * Reads back the message in which a watcher told the job of a stall, or of where it was at its time
 * limit. Without a server, that is the only record of it.
 */
final class ToldStall {
  private static final Pattern HEADLINE =
      Pattern.compile(
          "stackprint: job \\d+( is stalled: | is moving again| failed: (it reached its time limit while .*))");

  /** Release 0.2.0 labelled these lines with their source, and called a paused rank stopped. */
  private static final Pattern LINE =
      Pattern.compile(
          "^  (?:What happened)? +(?:" + Excerpt.ACTIVITY + "|" + Excerpt.SEEN + ")  (.*)");

  private static final Pattern GROUP =
      Pattern.compile(
          "(?:ranks? ([\\d,-]{1,300})|a rank|\\d+ ranks)(?: on ([\\w.,\\[\\]-]+)( and \\d+ others?)?)? (?:is|are) (\\w+)");

  private final List<Excerpt> lines = new ArrayList<>();
  private Activity.@Nullable Mark toldAt;
  private boolean inMessage;
  private @Nullable String kindAtTheLimit;

  /** Takes a line of any message of Stackprint's. */
  void read(String line, Activity.Mark now) {
    Matcher headline = HEADLINE.matcher(line);
    Matcher activity = LINE.matcher(line);
    if (headline.find()) {
      kindAtTheLimit =
          Optional.ofNullable(headline.group(2)).flatMap(StalledRun::kindAtTheLimit).orElse(null);
      inMessage = kindAtTheLimit != null || headline.group(1).equals(StallText.STALLED);
      toldAt = inMessage ? now : null;
      lines.clear();
    } else if (!line.startsWith("  ")) {
      inMessage = false;
    } else if (inMessage && activity.matches() && lines.size() < Excerpt.MOST) {
      lines.add(new Excerpt(Excerpt.ACTIVITY, null, null, activity.group(1)));
    }
  }

  /** Empty if the output reports no stall, or the job has continued since. */
  Optional<FirstError> error(OutputFile file, Optional<FirstError> printed) {
    String atTheLimit = kindAtTheLimit;
    if (atTheLimit != null && toldAt != null && !file.activity.recoveredSince(toldAt)) {
      return printed
          .filter(error -> error.cause() == Cause.TIME_LIMIT)
          .map(limit -> StalledRun.atTheLimit(limit, atTheLimit, lines));
    }
    Matcher first = GROUP.matcher(lines.isEmpty() ? "" : String.valueOf(lines.get(0).text()));
    if (toldAt == null || file.activity.recoveredSince(toldAt) || !first.lookingAt()) {
      return Optional.empty();
    }
    boolean named = !first.group(4).equals("waiting");
    Hostlist nodes = Hostlist.EMPTY;
    try {
      if (named && first.group(2) != null && first.group(3) == null) {
        nodes = Hostlist.withinBudget(4096, () -> Hostlist.parse(first.group(2)));
      }
    } catch (BadInput e) {
      return Optional.empty();
    }
    StalledRun.Kind kind =
        switch (first.group(4)) {
          case "waiting" -> StalledRun.Kind.ALL_RANKS_WAIT;
          case "gone" -> StalledRun.Kind.RANK_GONE;
          case "paused", "stopped" -> StalledRun.Kind.RANK_PAUSED;
          case "blocked" -> StalledRun.Kind.RANK_BLOCKED;
          default -> StalledRun.Kind.RANK_STALLED;
        };
    return Optional.of(
        StalledRun.error(kind, nodes, named ? first.group(1) : null, lines, printed));
  }
}
