package stackprint.internal.probe.program;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.host.FileSystems;
import stackprint.internal.probe.settings.JobContext;

/**
 * Whether a Python program opens an SQLite database where locks do not work.
 *
 * @param source the text of the user's own files
 * @param sure the statements that are sure to run
 */
record DatabaseMarks(JobContext job, String source, List<String> sure) {
  private static final Pattern OPENS =
      Pattern.compile("(?:sqlite3\\.connect\\([\"']|[\"']sqlite:///)([^\"'\\n]*+)[\"']\\s*+[,)]");

  private static final Pattern MAY_OPEN = Pattern.compile("sqlite3\\.connect\\(|sqlite:///");

  /** Optuna writes to its storage as soon as it makes a study. */
  private static final Pattern MAKES_STUDY =
      Pattern.compile("\\bcreate_study\\(.*\\bstorage ?= ?\"");

  Map<String, String> find() {
    boolean study =
        sure.stream().anyMatch(MAKES_STUDY.asPredicate())
            && Pattern.compile("(?m)^[^#\\n]*\\bstorage ?= ?[\"']sqlite:///")
                .matcher(source)
                .find();
    if (!study && sure.stream().noneMatch(text -> text.contains("sqlite3.connect(\""))) {
      return Map.of();
    }
    List<String> named =
        OPENS.matcher(source).results().map(one -> one.group(1)).distinct().toList();
    // With a second database, it is not known which of them the program writes to.
    boolean allNamed =
        OPENS.matcher(source).results().count() == MAY_OPEN.matcher(source).results().count();
    if (!allNamed
        || named.size() != 1
        || !named.get(0).matches("[\\w./-]+")
        || source.contains("chdir(")) {
      return Map.of();
    }
    String folder =
        job.root().find(Paths.parent(job.path(named.get(0)))).map(Entry::path).orElse("/");
    FileSystems mounts = new FileSystems(job);
    if (!mounts.mayLock(folder)) {
      return Map.of("database-locks", "none");
    }
    // Each task of an array may work in a folder of its own, such as run_3.
    String task = job.variable("SLURM_ARRAY_TASK_ID");
    boolean hasPeers =
        (!task.isEmpty() && !folder.matches(".*\\D0*" + Pattern.quote(task) + "(/.*)?"))
            || !job.variable("SLURM_STEP_NUM_NODES").matches("1?");
    return hasPeers
            && mounts.locksOnlyLocally(folder)
            && (study
                || Pattern.compile("(?i)\\binsert\\s+(or\\s+\\w+\\s+)?into\\b|\\.commit\\(")
                    .matcher(source)
                    .find())
        ? Map.of("database-locks", "local")
        : Map.of();
  }
}
