package stackprint.internal.probe.start;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/** The marks of a script for R. Only lines that are not indented count, as sure to run. */
record RScript(JobContext job) {
  /** detectCores counts the node's CPUs, whichever of them the process may run on. */
  private static final String COUNT = "(?:parallel::)?detectCores\\(\\)(?: ?- ?\\d)?";

  private static final String POOL =
      "(?m)^(?![\\s#]|if\\b)[^#\\n]*(?:\\b(?:make(?:Fork|PSOCK)?[Cc]luster|registerDo(?:Parallel|MC))\\(|\\bmc\\.cores ?= ?)(?:cores ?= ?)?";

  Map<String, String> marks(List<String> command) {
    if (command.size() < 2 || !Paths.name(command.get(0)).equals("Rscript")) {
      return Map.of();
    }
    String text =
        command.stream()
            .filter(word -> word.matches(".*\\.[Rr]"))
            .findFirst()
            .flatMap(file -> BatchScript.text(job, job.path(file)))
            .orElse("");
    StringBuilder sizes = new StringBuilder(COUNT);
    Pattern.compile("(?m)^([\\w.]+) ?(?:<-|=) ?" + COUNT + " *$")
        .matcher(text)
        .results()
        .limit(8)
        .map(found -> Pattern.quote(found.group(1)))
        .filter(
            name ->
                Pattern.compile("(?m)(?:^\\s*|[;{)] *)" + name + " ?(?:<-|=[^=])")
                        .matcher(text)
                        .results()
                        .count()
                    == 1)
        .forEach(name -> sizes.append('|').append(name));
    return Pattern.compile(POOL + "(?:" + sizes + ") ?[,)]").matcher(text).find()
        ? Map.of("pool", "node")
        : Map.of();
  }
}
