package stackprint.internal.probe.program;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;

/** What activating a virtual environment, or one of conda, does to a shell's variables. */
record Activation(JobContext job) {
  private static final String OF_CONDA = "(/.+)/(etc/profile\\.d/conda\\.sh|bin/activate)";

  /**
   * Most environments have some of these scripts. Outside conda-build, they set nothing that is
   * checked.
   */
  private static final String HARMLESS_HOOKS =
      "(libarrow|libblas_mkl|libfabric|libxml2(-split)?|openmpi|ucx)[_-](de)?activate\\.sh";

  /** People add lines of their own to this file. These are all that venv and virtualenv set. */
  private static final String OTHER_SETUP =
      "^\\s*(export (?!(VIRTUAL_ENV\\w*|PATH|PS1|PYTHONHOME|TCL_LIBRARY|TK_LIBRARY|PKG_CONFIG_PATH)\\b)"
          + "|(export )?PATH=(?!\"?\\$\\{?(_OLD_)?VIRTUAL_)|(?!PKG_CONFIG_|SCRIPT_)[A-Z]\\w*(PATH|PRELOAD)="
          + "|(module|ml|source|\\.|ulimit) )";

  /**
   * The variables that a script's command sets; empty unless it is such a command, and all are
   * known.
   */
  Optional<Map<String, String>> of(Command command) {
    List<String> arguments = command.arguments();
    String path = command.variables().value("PATH");
    String present = command.variables().value("CONDA_PREFIX");
    if (command.is("conda") && arguments.size() == 2 && arguments.get(0).equals("activate")) {
      String installation = installationOf(command.variables().value("CONDA_EXE"));
      return ofConda(command, installation, arguments.get(1))
          .map(folder -> conda(folder, path, present));
    }
    if (!command.is("source", ".") || arguments.isEmpty()) {
      return Optional.empty();
    }
    String file =
        command.file(arguments.get(0)).map(Path::normalize).map(Path::toString).orElse("");
    String top = file.replaceFirst(OF_CONDA, "$1");
    if (!file.matches(OF_CONDA) || !job.root().has(file)) {
      return Optional.empty();
    } else if (file.endsWith("conda.sh")) {
      return Optional.of(Map.of("CONDA_EXE", top + "/bin/conda"));
    } else if (arguments.size() == 2 && job.root().has(top + "/conda-meta")) {
      return ofConda(command, top, arguments.get(1)).map(folder -> conda(folder, path, present));
    }
    // The file names its own folder, so it leads elsewhere if the environment was moved or copied.
    boolean plain =
        job.root().has(top + "/pyvenv.cfg")
            && job.root().text(file, 1 << 14).filter(text -> text.contains(top)).isPresent()
            && job.root().match(file, OTHER_SETUP).isEmpty()
            && job.variable("PYTHONHOME").isEmpty();
    return plain
        ? Optional.of(Map.of("VIRTUAL_ENV", top, "PATH", top + "/bin:" + path))
        : Optional.empty();
  }

  private Optional<String> ofConda(Command command, String installation, String name) {
    // Leaving the present environment may run scripts too.
    String present = command.variables().value("CONDA_PREFIX");
    if (hasHooks(present + "/etc/conda/deactivate.d")) {
      return Optional.empty();
    }
    return name.contains("/")
        ? command.file(name).flatMap(folder -> onlyPlain(Stream.of(folder.normalize().toString())))
        : named(installation, name);
  }

  static String installationOf(String condaProgram) {
    return condaProgram.replaceFirst("/bin/conda$", "");
  }

  /** The folder of conda's environment of this name, if activating it sets nothing of its own. */
  Optional<String> named(String installation, String name) {
    boolean hasOtherFolders =
        job.environment().keySet().stream().anyMatch(variable -> variable.startsWith("CONDA_ENVS_"))
            || Stream.of(job.variable("HOME"), installation)
                .anyMatch(top -> job.root().match(top + "/.condarc", "^(envs_dirs)").isPresent());
    return hasOtherFolders
        ? Optional.empty()
        : onlyPlain(
            Stream.of(
                    installation,
                    job.variable("MAMBA_ROOT_PREFIX"),
                    job.variable("HOME") + "/.conda")
                .map(top -> top + "/envs/" + name));
  }

  /** An environment with scripts or variables of its own may set anything as it is activated. */
  Optional<String> onlyPlain(Stream<String> places) {
    List<String> found =
        places.distinct().filter(folder -> job.root().has(folder + "/conda-meta")).toList();
    return found.stream()
        .filter(folder -> found.size() == 1)
        .filter(folder -> !hasHooks(folder + "/etc/conda/activate.d"))
        .filter(folder -> !job.root().has(folder + "/conda-meta/state"))
        .findFirst();
  }

  private boolean hasHooks(String folder) {
    return job.root().list(folder).stream()
        .anyMatch(name -> name.endsWith(".sh") && !name.matches(HARMLESS_HOOKS));
  }

  /** The new environment takes the present one's place on PATH. */
  static Map<String, String> conda(String folder, String path, String present) {
    List<String> folders = new ArrayList<>(List.of(path.split(":", -1)));
    int place = present.isEmpty() ? -1 : folders.indexOf(present + "/bin");
    if (place < 0) {
      folders.add(0, folder + "/bin");
    } else {
      folders.set(place, folder + "/bin");
    }
    return Map.of("CONDA_PREFIX", folder, "PATH", String.join(":", folders));
  }
}
