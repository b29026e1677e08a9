package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.settings.JobContext;

/**
 * The compiled parts of the packages that an R script loads.
 *
 * @param home R's own folder, which R calls R_HOME
 */
public record RPackages(JobContext job, String home) {
  private static final int MOST_BYTES = 1 << 18;
  private static final int MOST_PACKAGES = 200;
  private static final Pattern ATTACHED =
      Pattern.compile("(?m)^(?:suppress\\w+\\()?library\\([\"']?([\\w.]+)[\"']?\\)");
  private static final Pattern IMPORTED = Pattern.compile("(?m)^import(?:From)?\\([\"']?([\\w.]+)");

  /** After one of these, R may find other packages or libraries than those that are seen here. */
  private static final Pattern OWN_SETUP =
      Pattern.compile(
          "(?m)^[^#\\n]*(libPaths|dyn\\.load|renv|packrat|install|R_LIBS|(module|source)\\()");

  /** Empty if R's folder is not beside the program. */
  public static Optional<RPackages> of(String program, JobContext job) {
    String top =
        Paths.parent(Paths.parent(job.root().find(program).map(Entry::path).orElse(program)));
    return Stream.of(top, top + "/lib64/R", top + "/lib/R")
        .filter(home -> job.root().has(home + "/etc/ldpaths"))
        .findFirst()
        .map(home -> new RPackages(job, home));
  }

  /** With each folder that R's file ldpaths may add to the loader's path. */
  public JobContext started() {
    List<String> folders = new ArrayList<>(List.of(home + "/lib"));
    Pattern.compile("(?<![\\w}])/[\\w./+-]+")
        .matcher(text(home + "/etc/ldpaths").replaceAll("(?m)^\\s*#.*", ""))
        .results()
        .map(MatchResult::group)
        .forEach(folders::add);
    Stream.of("R_LD_LIBRARY_PATH", "LD_LIBRARY_PATH")
        .map(job::variable)
        .filter(value -> !value.isEmpty())
        .forEach(folders::add);
    Map<String, String> variables = new HashMap<>(job.environment());
    variables.put("LD_LIBRARY_PATH", String.join(":", folders));
    return job.with(variables);
  }

  /** Each package's shared object. One that is installed in several places is left out. */
  public Map<String, String> libraries(List<String> command) {
    String script =
        command.stream()
            .filter(word -> word.matches(".*\\.[Rr]"))
            .findFirst()
            .map(this::text)
            .orElse("");
    Map<String, String> found = new LinkedHashMap<>();
    if (!job.variable("R_PROFILE_USER").isEmpty()
        || OWN_SETUP.matcher(script + "\n" + startupFiles()).find()) {
      return found;
    }
    List<String> folders = folders();
    List<String> names = new ArrayList<>();
    // From the first block or condition on, even a line that is not indented may not run.
    addNames(ATTACHED, script.replaceAll("#.*", "").split("\\{|\\bif ?\\(", 2)[0], names);
    for (int at = 0; at < Math.min(names.size(), MOST_PACKAGES); at++) {
      String name = names.get(at);
      List<String> copies =
          folders.stream()
              .flatMap(folder -> job.root().find(folder + "/" + name).stream())
              .map(Entry::path)
              .distinct()
              .toList();
      if (copies.size() == 1) {
        String namespace = text(copies.get(0) + "/NAMESPACE");
        addNames(IMPORTED, namespace, names);
        // A package with no useDynLib loads its code itself, perhaps after what that needs.
        if (namespace.contains("useDynLib")) {
          found.put(name, copies.get(0) + "/libs/" + name + ".so");
        }
      }
    }
    return found;
  }

  private String startupFiles() {
    String own = job.variable("HOME");
    return String.join(
        "\n",
        Stream.of(".Rprofile", ".Renviron", own + "/.Rprofile", own + "/.Renviron")
            .map(this::text)
            .toList());
  }

  private static void addNames(Pattern pattern, String text, List<String> names) {
    pattern
        .matcher(text)
        .results()
        .limit(MOST_PACKAGES)
        .map(found -> found.group(1))
        .filter(name -> !names.contains(name))
        .forEach(names::add);
  }

  private List<String> folders() {
    List<String> folders = new ArrayList<>(List.of(home + "/library", home + "/site-library"));
    folders.add("/usr/local/lib/R/site-library");
    Stream.of("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
        .flatMap(name -> Stream.of(job.variable(name).split(":")))
        .filter(folder -> folder.startsWith("/"))
        .forEach(folders::add);
    // By default, a user's packages are in ~/R/PLATFORM-library/RELEASE.
    job.root()
        .match(home + "/library/base/DESCRIPTION", "^Version: (\\d+\\.\\d+)")
        .filter(release -> job.variable("R_LIBS_USER").isEmpty())
        .ifPresent(
            release -> {
              String top = job.variable("HOME") + "/R/";
              String platform = text(home + "/etc/Renviron");
              job.root().list(top).stream()
                  .filter(name -> platform.contains(name.replaceFirst("-library$", "")))
                  .forEach(name -> folders.add(top + name + "/" + release));
            });
    return folders;
  }

  private String text(String file) {
    return job.root().text(job.path(file), MOST_BYTES).orElse("");
  }
}
