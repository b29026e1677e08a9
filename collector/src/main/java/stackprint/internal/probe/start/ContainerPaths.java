package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/**
 * Finds a path that Apptainer or Singularity needs from the node, and that is not there. The path
 * is the user's own text, so only its place is recorded.
 */
record ContainerPaths(JobContext job, ContainerCommand container) {
  private static final String PLAIN_PATH = "[\\w./+@-]+";

  /**
   * One path to bind.
   *
   * @param origin the option or variable that names it
   * @param number its place among the paths of that origin, from 1
   */
  private record Bind(String origin, int number, String source, String target) {}

  /** The facts that stand beside the command's options. */
  Map<String, String> read() {
    String file = new Compilers(job).fileOf(container.runtime()).orElse("/");
    String name = Paths.name(file);
    String prefix = Paths.parent(Paths.parent(file));
    // Singularity 2 has no starter, and only warns of a missing path. A site's wrapper may make it.
    if (Stream.of("starter", "starter-suid")
            .noneMatch(one -> job.root().has(prefix + "/libexec/" + name + "/bin/" + one))
        || job.root().text(file, 2).orElse("").startsWith("#!")) {
      return Map.of();
    }
    // After an option that is not known here, the word taken for the image may be its value.
    if (container.image().matches(".*\\.(sif|simg)") && isMissing(container.image())) {
      return Map.of("container-lacks", "image");
    }
    String conf = (prefix.equals("/usr") ? "" : prefix) + "/etc/" + name + "/" + name + ".conf";
    if (job.root().match(conf, "^\\s*user bind control\\s*=\\s*(no)").isPresent()) {
      return Map.of();
    }
    return missingBind(name)
        .map(
            bind ->
                Map.of(
                    "container-lacks", "bind",
                    "bind-origin", bind.origin(),
                    "bind-number", String.valueOf(bind.number())))
        .orElse(Map.of());
  }

  /** The runtime skips a second path to the same target, and has its own rules for devices. */
  private Optional<Bind> missingBind(String runtime) {
    List<Bind> binds = new ArrayList<>(binds("--bind", String.join(",", values("-B|--bind"))));
    for (String key : List.of("BIND", "BINDPATH")) {
      Stream.of("APPTAINER_" + key, "SINGULARITY_" + key)
          .skip(runtime.equals("apptainer") ? 0 : 1)
          .filter(job.environment()::containsKey)
          .findFirst()
          .ifPresent(variable -> binds.addAll(binds(variable, job.variable(variable))));
    }
    return binds.stream()
        .filter(bind -> !bind.source().startsWith("/dev/") && isMissing(bind.source()))
        .filter(
            bind ->
                binds.stream()
                    .filter(other -> other.target().equals(bind.target()))
                    .allMatch(other -> other.source().equals(bind.source())))
        .findFirst();
  }

  private List<String> values(String option) {
    List<String> words = container.options();
    List<String> values = new ArrayList<>();
    for (int at = 0; at < words.size(); at++) {
      if (at > 0 && words.get(at - 1).matches(option)) {
        values.add(words.get(at));
      } else if (words.get(at).matches("(" + option + ")=.*")) {
        values.add(words.get(at).split("=", 2)[1]);
      }
    }
    return values;
  }

  /** Commas part both the paths and the options of one, as in a.img:/a:image-src=/,ro,/b. */
  private static List<Bind> binds(String origin, String list) {
    List<Bind> binds = new ArrayList<>();
    // A backslash or a quote can make a comma or a colon part of a path.
    if (list.contains("\\") || list.contains("\"")) {
      return binds;
    }
    for (String item : list.split(",", -1)) {
      if (!item.matches("|ro|rw|[\\w-]+=.*")) {
        String[] parts = item.split(":", -1);
        binds.add(new Bind(origin, binds.size() + 1, parts[0], parts[parts.length > 1 ? 1 : 0]));
      }
    }
    return binds;
  }

  /** A capture does not show the working folder. */
  private boolean isMissing(String path) {
    return path.matches(PLAIN_PATH)
        && (path.startsWith("/") || !job.captured())
        && job.root().isMissing(job.path(path));
  }
}
