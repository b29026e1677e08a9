package stackprint.internal.probe.start;

import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** Follows which installation of conda a script uses, to tell which environments it lacks. */
final class ScriptConda {
  private final JobContext job;
  private final ScriptPaths paths;

  /** Empty if it is not known. */
  private String installation;

  private boolean loadedModules;

  ScriptConda(JobContext job, ScriptPaths paths) {
    this.job = job;
    this.paths = paths;
    installation = CondaEnvironments.installationOf(job.variable("CONDA_EXE"));
  }

  /** A module may bring its own conda, with its shell function and its folders of environments. */
  void followModule() {
    loadedModules = true;
  }

  boolean mayComeFromModule() {
    return loadedModules;
  }

  void followSource(String file) {
    installation = CondaEnvironments.installationOf(file);
  }

  /** In eval "$(conda shell.bash hook)", PATH decides which conda answers. */
  void followHook(Command command) {
    boolean mayBeOther =
        command.typed().toString().contains("/")
            || !Variables.isKnown(command.variables().value("PATH"))
            || command.folders("PATH").stream()
                .anyMatch(
                    folder ->
                        !folder.startsWith(installation) && job.root().has(folder + "/conda"));
    installation = mayBeOther ? "" : installation;
  }

  /** For "conda activate NAME". */
  boolean lacksActivated(Command command) {
    return lacks(command, installation);
  }

  /** For "source FILE NAME", where the file is conda's bin/activate. */
  boolean lacksSourced(Command command, String file) {
    String owner = CondaEnvironments.installationOf(file);
    return file.endsWith("/activate") && !owner.isEmpty() && lacks(command, owner);
  }

  private boolean lacks(Command command, String owner) {
    String name = command.arguments().size() == 2 ? command.arguments().get(1) : "";
    return name.contains("/")
        ? paths.isMissing(command, name)
        : !owner.isEmpty()
            && !loadedModules
            && command.variables().byName().keySet().stream()
                .noneMatch(variable -> variable.matches("CONDA_ENVS.*|CONDARC"))
            && new CondaEnvironments(job).lacks(owner, name);
  }
}
