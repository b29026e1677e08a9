package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;

/** Where conda looks for an environment by its name. */
record CondaEnvironments(JobContext job) {
  /** The installation that a file such as its bin/conda belongs to; empty for any other file. */
  static String installationOf(String file) {
    String layout = "(/.+)/(bin/(conda|activate)|etc/profile\\.d/conda\\.sh)";
    return file.matches(layout) ? file.replaceFirst(layout, "$1") : "";
  }

  /** Whether the conda that is installed there surely has no environment of this name. */
  boolean lacks(String installation, String name) {
    String home = job.variable("HOME");
    if (!name.matches("(?!base$|root$)\\w[\\w.-]*")
        || !job.root().has(installation + "/conda-meta")
        || hasOtherFolders(installation, home)) {
      return false;
    }
    return Stream.of(installation, home + "/.conda")
        .allMatch(folder -> job.root().isMissing(folder + "/envs/" + name));
  }

  private boolean hasOtherFolders(String installation, String home) {
    List<String> settings = new ArrayList<>(List.of(home + "/.condarc"));
    for (String folder :
        List.of(
            installation,
            home + "/.conda",
            home + "/.config/conda",
            "/etc/conda",
            "/var/lib/conda")) {
      settings.addAll(List.of(folder + "/.condarc", folder + "/condarc"));
      job.root()
          .list(folder + "/condarc.d")
          .forEach(file -> settings.add(folder + "/condarc.d/" + file));
    }
    return Stream.of("CONDA_ENVS_PATH", "CONDA_ENVS_DIRS", "CONDARC", "XDG_CONFIG_HOME")
            .anyMatch(name -> !job.variable(name).isEmpty())
        || settings.stream()
            .anyMatch(file -> job.root().match(file, "^[^#]*(envs_(dirs|path))").isPresent());
  }
}
