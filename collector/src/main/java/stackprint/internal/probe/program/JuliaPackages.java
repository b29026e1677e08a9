package stackprint.internal.probe.program;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/** The libraries that a Julia script's packages name by their whole paths. */
public record JuliaPackages(JobContext job) {
  private static final int MOST_BYTES = 1 << 18;
  private static final int MOST_PACKAGES = 64;
  private static final Pattern USING = Pattern.compile("(?m)^(?:using|import) +([\\w, ]+)");
  private static final Pattern LIBRARY =
      Pattern.compile("(?m)^(?:const +)?_?lib\\w* *= *\"(/[\\w./+-]+\\.so[\\d.]*)\" *$");

  /** For each package that the script is sure to load, the path of such a library. */
  public Map<String, String> libraries(List<String> command) {
    String script =
        command.stream()
            .filter(word -> word.endsWith(".jl"))
            .findFirst()
            .map(this::text)
            .orElse("");
    Map<String, String> found = new LinkedHashMap<>();
    // Such a script may build its packages, or choose others.
    if (script.matches("(?s).*(\\bPkg\\b|DEPOT_PATH|LOAD_PATH|#=).*")) {
      return found;
    }
    String project =
        command.stream()
            .filter(word -> word.startsWith("--project"))
            .map(word -> word.replaceFirst("^--project$", ".").replaceFirst("^--project=", ""))
            .findFirst()
            .orElse(job.variable("JULIA_PROJECT"));
    String preferences = project.isEmpty() ? "" : text(project + "/LocalPreferences.toml");
    USING
        .matcher(script)
        .results()
        .flatMap(line -> Stream.of(line.group(1).strip().split("[, ]+")))
        .limit(MOST_PACKAGES)
        .forEach(
            name ->
                preferred(name, preferences)
                    .or(() -> built(name))
                    .ifPresent(library -> found.put(name, library)));
    return found;
  }

  private static Optional<String> preferred(String name, String preferences) {
    String heading = (name.equals("MPI") ? "MPIPreferences" : name) + "]";
    return Stream.of(preferences.split("(?m)^\\["))
        .filter(section -> section.startsWith(heading))
        .findFirst()
        .flatMap(JuliaPackages::libraryIn);
  }

  /** Pkg.build writes deps.jl. A depot may hold several releases, and then all must agree. */
  private Optional<String> built(String name) {
    String depots = job.variable("JULIA_DEPOT_PATH") + ":" + job.variable("HOME") + "/.julia";
    List<Optional<String>> libraries =
        Stream.of(depots.split(":"))
            .filter(depot -> depot.startsWith("/"))
            .map(depot -> depot + "/packages/" + name)
            .flatMap(top -> job.root().list(top).stream().map(copy -> Paths.join(top, copy)))
            .map(copy -> libraryIn(text(copy + "/deps/deps.jl")))
            .distinct()
            .toList();
    return libraries.size() == 1 ? libraries.get(0) : Optional.empty();
  }

  private static Optional<String> libraryIn(String text) {
    return LIBRARY.matcher(text).results().findFirst().map(line -> line.group(1));
  }

  private String text(String file) {
    return job.root().text(job.path(file), MOST_BYTES).orElse("");
  }
}
