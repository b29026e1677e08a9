package stackprint.internal.probe.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.host.NetworkTables;
import stackprint.internal.probe.settings.JobContext;

/**
 * Whether a Python program will open a window, in a job that has no display.
 *
 * @param sure those of the statements that are sure to run
 */
record WindowMarks(Python python, List<String> statements, List<String> sure) {
  private static final int FIRST_X_PORT = 6000;
  private static final String WINDOW = "(?i:tk|qt\\d?|gtk\\d?|wx)(?i:agg)";

  /** Matplotlib loads its back end only for the first figure. */
  private static final String MAKES_FIGURE =
      "\\b(plt|pyplot)\\.(figure|subplots?|plot|imshow|hist|scatter|bar|show)\\(";

  Map<String, String> find() {
    JobContext job = python.job();
    Map<String, String> marks = new HashMap<>();
    // A job that is submitted from a notebook inherits the notebook's back end.
    if (job.variable("MPLBACKEND").startsWith("module://matplotlib_inline")
        && has(sure, MAKES_FIGURE)
        && !has(statements, "\"MPLBACKEND\"|\\.use\\(\"|switch_backend\\(")) {
      marks.put("inline-back-end", "yes");
    }
    if (job.variable("SLURM_JOB_ID").isEmpty()
        || !job.variable("QT_QPA_PLATFORM").isEmpty()
        || has(statements, "\"DISPLAY\"|Display\\(|Xvfb\\(")
        || !opensWindow()) {
      return marks;
    }
    // ssh -X listens on the host that it logged in to. Slurm's --x11 listens on the job's node.
    String forwarded = "localhost:(\\d{1,4})(\\.\\d+)?";
    String display = job.variable("DISPLAY");
    if (display.isEmpty()) {
      marks.put("needs-display", "yes");
    } else if (display.matches(forwarded)
        && job.kernel().has("/proc/net/tcp")
        && !new NetworkTables(job)
            .hasListener(FIRST_X_PORT + Integer.parseInt(display.replaceFirst(forwarded, "$1")))) {
      marks.put("stale-display", "yes");
    }
    return marks;
  }

  private boolean opensWindow() {
    return has(sure, "\\bcv2\\.imshow\\(|\\bTk\\(\\)")
        || (has(sure, "\\bQApplication\\((sys\\.argv|\\[])?\\)")
            && !has(statements, "\"(QT_QPA_PLATFORM|offscreen|minimal)\"")
            && python.arguments().stream().noneMatch(word -> word.matches("--?platform.*")))
        || (has(sure, MAKES_FIGURE)
            && !has(statements, "\"[Aa]gg\"|switch_backend\\(")
            && (has(sure, "\\b(matplotlib|mpl)\\.use\\(\"" + WINDOW + "\"\\)")
                || drawsInWindows()));
  }

  /**
   * Before 3.0, Matplotlib has one default back end, and does not fall back from it. Up to 3.3, it
   * takes any DISPLAY for a display that works.
   */
  private boolean drawsInWindows() {
    JobContext job = python.job();
    String home = job.variable("HOME");
    if (has(statements, "(matplotlib|mpl)\\.use\\(|\"backend\"|\"MPLBACKEND\"")
        || Stream.of("MPLBACKEND", "MATPLOTLIBRC", "MPLCONFIGDIR", "XDG_CONFIG_HOME")
            .anyMatch(name -> !job.variable(name).isEmpty())
        || Stream.of(job.cwd(), home + "/.config/matplotlib", home + "/.matplotlib")
            .anyMatch(folder -> job.root().has(folder + "/matplotlibrc"))) {
      return false;
    }
    return python.path().stream()
        .filter(folder -> python.names(folder).contains("matplotlib"))
        .limit(1)
        .anyMatch(this::defaultsToWindows);
  }

  private boolean defaultsToWindows(String site) {
    String backEnd =
        python
            .root()
            .match(site + "/matplotlib/mpl-data/matplotlibrc", "^backend\\s*:\\s*(\\w+)")
            .orElse("");
    if (has(python.names(site), "^matplotlib-[12]\\.")) {
      return backEnd.matches(WINDOW);
    }
    return has(python.names(site), "^matplotlib-3\\.[0-3]\\.")
        && backEnd.isEmpty()
        && !python.job().variable("DISPLAY").isEmpty()
        && (python.names(site).contains("PyQt5")
            || has(python.names(Paths.parent(site) + "/lib-dynload"), "^_tkinter"));
  }

  private static boolean has(List<String> texts, String pattern) {
    return texts.stream().anyMatch(Pattern.compile(pattern).asPredicate());
  }
}
