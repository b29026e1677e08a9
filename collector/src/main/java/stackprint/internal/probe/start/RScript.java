package stackprint.internal.probe.start;

import java.util.HashMap;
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

  private static final Pattern ASKS_FOR_CORES =
      Pattern.compile(
          "(?m)^(?![\\s#]|if\\b)[^#\\n]*\\b(?:cores ?= ?+(?!1L?\\b)|make(?:Fork|PSOCK)?Cluster\\()");

  Map<String, String> marks(List<String> command) {
    if (command.stream().noneMatch(word -> Paths.name(word).equals("Rscript"))) {
      return Map.of();
    }
    String text =
        command.stream()
            .filter(word -> word.matches(".*\\.[Rr]"))
            .findFirst()
            .flatMap(file -> BatchScript.text(job, job.path(file)))
            .orElse("");
    Map<String, String> marks = new HashMap<>();
    if (ASKS_FOR_CORES.matcher(text).find()) {
      marks.put("asks-for-cores", "yes");
    }
    if (Paths.name(command.get(0)).equals("Rscript") && sizesPoolToNode(text)) {
      marks.put("pool", "node");
    }
    return marks;
  }

  private static boolean sizesPoolToNode(String text) {
    StringBuilder sizes = new StringBuilder(COUNT);
    Pattern.compile("(?m)^([\\w.]+) ?(?:<-|=) ?" + COUNT + " *$")
        .matcher(text)
        .results()
        .limit(8)
        .map(found -> Pattern.quote(found.group(1)))
        .filter(
            name ->
                Pattern.compile("(?m)(?:^[ \\t]*+|[;{)] *)" + name + " ?(?:<-|=[^=])")
                        .matcher(text)
                        .results()
                        .count()
                    == 1)
        .forEach(name -> sizes.append('|').append(name));
    return Pattern.compile(POOL + "(?:" + sizes + ") ?[,)]").matcher(text).find();
  }
}
