package stackprint.internal.text;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import stackprint.internal.api.JobText;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.activity.ProgramPart;
import stackprint.internal.model.evidence.Stall;

/** Ranks' activity and stalls, in words. */
public final class StallText {
  /** Follows "job 4211" in the message that tells of a stall. */
  public static final String STALLED = " is stalled: ";

  /** Follows "job 4211" in the message that says that the stall is over. */
  public static final String RESUMED = " is moving again";

  private StallText() {}

  /** Such as "40 s", "12 min" or "3 h 5 min". */
  public static String duration(long seconds) {
    if (seconds < 120) {
      return seconds + " s";
    }
    return seconds < 7200
        ? seconds / 60 + " min"
        : seconds / 3600 + " h " + seconds / 60 % 60 + " min";
  }

  public static String capitalised(String text) {
    return Character.toUpperCase(text.charAt(0)) + text.substring(1);
  }

  /**
   * The word for a group's state. "Waiting" is preferred to whether it spins or sleeps while it
   * waits.
   */
  public static String state(ActivityGroup group) {
    ProgramPart program = group.program();
    if (program != null) {
      return program.doing().words();
    }
    return group.state() == ProcessState.UNKNOWN
        ? "no answer"
        : group.waiting() ? "waiting" : group.state().word();
  }

  /** A line for each group, up to a screenful. */
  public static Grid table(List<ActivityGroup> groups) {
    Grid table = new Grid("Ranks", "Nodes", "State", "Details");
    for (ActivityGroup whole : groups.subList(0, Math.min(groups.size(), Stall.MOST_GROUPS))) {
      ActivityGroup group = whole.shortened();
      table.row(
          ranks(group),
          whole.nodes() == null ? "" : JobText.brief(whole.nodes()),
          state(group),
          group.details());
    }
    if (groups.size() > Stall.MOST_GROUPS) {
      int ranks = groups.stream().skip(Stall.MOST_GROUPS).mapToInt(ActivityGroup::count).sum();
      table.row("(" + ranks + " more)", "", "", "--format json has them all");
    }
    return table;
  }

  /** Their numbers, or else how many they are. A program with no peers goes by its name. */
  public static String ranks(ActivityGroup group) {
    String numbers = group.program() != null ? group.who() : group.ranks();
    return numbers != null
        ? numbers
        : group.state() == ProcessState.UNKNOWN ? "" : "(" + group.count() + ")";
  }

  /** A sentence on how a stall ended; empty while it lasts. */
  public static String sequel(Stall stall) {
    return switch (stall.status()) {
      case CANCELLED -> "Stackprint cancelled the job, as STACKPRINT_ON_STALL asked.";
      case REQUEUED -> "Stackprint requeued the job, as STACKPRINT_ON_STALL asked.";
      case RESUMED ->
          "It moved again after "
              + duration(
                  Duration.between(
                          stall.since(), Objects.requireNonNullElse(stall.resumed(), stall.seen()))
                      .toSeconds())
              + ".";
      case STALLED, UNSURE -> "";
    };
  }
}
