package stackprint.internal.output;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A line of output, with the prefixes that launchers add removed. */
record OutputLine(Origin origin, String text) {
  /** The end of a longer line is kept too, since an error may follow a progress bar. */
  static final int MAX_CHARS = 4000;

  private static final String STEPD = "slurmstepd-";
  private static final Pattern SRUN =
      Pattern.compile(" {0,6}+(?:P\\d{1,3}+ {1,7}+)?+(\\d{1,6}+):(?: |$)");

  /**
   * A node's name. A script or an interpreter puts its own name in the same place, and Python an
   * exception's, such as sqlite3.OperationalError.
   */
  private static final Pattern PDSH =
      Pattern.compile(
          "(?!python|[\\w.-]{1,62}\\.(?:sh|bash|py|error|[A-Z]\\w{0,60}+):)((?=[a-z._-]{0,60}+\\d)[a-z0-9][\\w.-]{2,62}+):(?: |$)");

  private static final Pattern RAY =
      Pattern.compile("\\([\\w.<> ]{0,80}pid=(\\d{1,9}+)(?:, ip=([\\d.]{7,15}+))?+\\) ");

  /** PyTorch; torchrun --tee; Open MPI and Horovod; MPICH. */
  private static final Pattern BRACKET =
      Pattern.compile(
          "\\[(?:rank(?<torch>\\d{1,7}+)]: ?|default(?<local>\\d{1,3}+)]:|(?:[\\w.@-]{1,100}+,)?+(?<mpi>\\d{1,7}+)](?:<std\\w{3}>: ?| ))");

  /** One of these matches any text that {@link #parse} would shorten or split. */
  static final List<String> CLUES =
      List.of(
          "^[ P\\d]*\\d:[ \n\0]",
          "^[a-z._-]*\\d[\\w.-]*:[ \n\0]",
          "^\\([\\w.<> ]*pid=",
          "^\\[default\\d+]:",
          "^\\[\\d+][< ]",
          "^\\[[\\w.@-]+,\\d+][< ]",
          "\\[rank\\d+]:",
          "\\[rank[\\w.@-]*,\\d+][< ]");

  /** NCCL's host:pid:tid, or the [host:pid] of Open MPI and UCX. */
  private static final Pattern PROCESS =
      Pattern.compile(
          "(?<![\\w.-])([A-Za-z][\\w.-]{0,80}+):(\\d{1,9}+):\\d{1,10}+ \\[\\d{1,2}+] |\\[([A-Za-z][\\w.-]{0,80}+):(\\d{2,9}+) {0,6}+[\\]:]");

  /**
   * Parses a line. It gives two results if a rank's message follows a progress bar that had no
   * newline.
   */
  static List<OutputLine> parse(String whole) {
    int length = whole.length();
    String line =
        length <= MAX_CHARS
            ? whole
            : whole.substring(0, MAX_CHARS / 2) + " " + whole.substring(length - MAX_CHARS / 2);
    OutputLine first = stripped(line);
    int joined = first.text.indexOf("[rank", 1);
    if (joined < 0
        || !BRACKET.matcher(first.text).region(joined, first.text.length()).lookingAt()) {
      return List.of(first);
    }
    return List.of(
        new OutputLine(first.origin, first.text.substring(0, joined)),
        stripped(first.text.substring(joined)));
  }

  private static OutputLine stripped(String line) {
    int none = Origin.NONE;
    Origin origin = Origin.UNKNOWN;
    int colon = line.indexOf(':');
    Matcher prefix = SRUN.matcher(line);
    int at = 0;
    if (colon > 0 && colon < 18 && prefix.lookingAt()) {
      origin = new Origin(Origin.number(prefix.group(1)), none, none, null, none);
      at = prefix.end();
    } else if (colon > 0
        && colon < 64
        && !line.startsWith(STEPD)
        && line.lastIndexOf(' ', colon) < 0
        && prefix.usePattern(PDSH).lookingAt()) {
      origin = new Origin(none, none, none, Origin.shortName(prefix.group(1)), none);
      at = prefix.end();
    }
    if (line.startsWith("(", at) && prefix.usePattern(RAY).region(at, line.length()).lookingAt()) {
      origin =
          origin.or(new Origin(none, none, none, prefix.group(2), Origin.number(prefix.group(1))));
      at = prefix.end();
    }
    for (int stacked = 0;
        stacked < 3
            && line.startsWith("[", at)
            && prefix.usePattern(BRACKET).region(at, line.length()).lookingAt();
        stacked++) {
      String rank = prefix.group("torch") != null ? prefix.group("torch") : prefix.group("mpi");
      // The innermost rank is the program's own.
      origin =
          new Origin(none, Origin.number(rank), Origin.number(prefix.group("local")), null, none)
              .or(origin);
      at = prefix.end();
    }
    return new OutputLine(origin, line.substring(at));
  }

  /** The host and process that the message names as its own. */
  Origin signature() {
    if (text.startsWith(STEPD) && text.indexOf(':') > STEPD.length()) {
      String host = text.substring(STEPD.length(), text.indexOf(':'));
      return host.matches("[\\w.-]{1,80}")
          ? new Origin(Origin.NONE, Origin.NONE, Origin.NONE, Origin.shortName(host), Origin.NONE)
          : Origin.UNKNOWN;
    }
    Matcher found = PROCESS.matcher(text).region(0, Math.min(text.length(), 300));
    if (!found.find()) {
      return Origin.UNKNOWN;
    }
    int group = found.group(1) != null ? 1 : 3;
    String host = found.group(group);
    // Loggers put [launch.py:316] in the same place.
    return host.matches(".*\\.(?:py|c|cc|cpp|cu|h|hpp|f90|F90)")
        ? Origin.UNKNOWN
        : new Origin(
            Origin.NONE,
            Origin.NONE,
            Origin.NONE,
            Origin.shortName(host),
            Origin.number(found.group(group + 1)));
  }
}
