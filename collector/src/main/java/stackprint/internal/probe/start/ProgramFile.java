package stackprint.internal.probe.start;

import java.util.Optional;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.settings.JobContext;

/** Whether the kernel could start the program that a command's word names. */
record ProgramFile(JobContext job, String word) {
  private static final int MOST_BYTES = 256;

  /** srun looks in the working folder too. */
  Optional<Entry> find() {
    return job.root().find(new Compilers(job).fileOf(word).orElse(job.path(word)));
  }

  /** The word for what is wrong, as job-causes.tsv knows it. */
  Optional<String> obstacle() {
    Entry file = find().orElse(null);
    if (file == null) {
      // A capture does not show the working folder.
      boolean known = !job.captured() || word.startsWith("/") || !word.contains("/");
      return known && job.root().isMissing(job.path(word))
          ? Optional.of("missing")
          : Optional.empty();
    }
    if (!file.executable()) {
      // A capture may have lost the modes of all its files.
      return job.root().find("/bin/sh").filter(Entry::executable).map(shell -> "not-executable");
    }
    String line = firstLine(file);
    if (line.matches("#! ?(/usr/bin/env +)?\\S+\\r")) {
      return Optional.of("dos-line-ends");
    }
    String interpreter = line.replaceFirst("(?s)^#! ?(/\\S+).*", "$1");
    // A capture need not have env or a shell.
    return line.startsWith("#!")
            && interpreter.startsWith("/")
            && !(job.captured() && interpreter.matches("(/usr)?/bin/(env|\\w*sh)"))
            && job.root().isMissing(interpreter)
        ? Optional.of("no-interpreter")
        : Optional.empty();
  }

  private String firstLine(Entry file) {
    return job.root().text(file.path(), MOST_BYTES).orElse("").split("\n", 2)[0];
  }
}
