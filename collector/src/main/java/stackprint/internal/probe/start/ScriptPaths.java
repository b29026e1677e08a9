package stackprint.internal.probe.start;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** Which files a line of a script will surely not find, given what the earlier lines make. */
final class ScriptPaths {
  private final JobContext job;
  private final boolean elsewhere;

  /** An empty path stands for one that is not known. */
  private final List<String> made = new ArrayList<>();

  /** {@code elsewhere} is whether the script is to run on another node than this one. */
  ScriptPaths(JobContext job, boolean elsewhere) {
    this.job = job;
    this.elsewhere = elsewhere;
  }

  /** Notes the files that the command's output goes to, and the folders of a mkdir. */
  void follow(Command command) {
    command.redirections().stream()
        .filter(Command.Redirection::writesAFile)
        .forEach(output -> made.add(pathOf(command, output.target())));
    if (command.is("mkdir")) {
      command.arguments().stream()
          .filter(word -> !word.startsWith("-"))
          .forEach(word -> made.add(pathOf(command, word)));
    }
  }

  /** Empty if the word is a pattern or an option, or if its place is not known. */
  String pathOf(Command command, String word) {
    // A capture does not show the working folder.
    boolean placed =
        word.startsWith("/")
            || !job.captured()
            || job.cwd().equals(job.variable("SLURM_SUBMIT_DIR"));
    return placed && word.matches("[\\w./][\\w./+@=,-]*")
        ? command.file(word).map(Path::toString).orElse("")
        : "";
  }

  boolean isMissing(Command command, String word) {
    String path = pathOf(command, word);
    return isSettled(path) && job.root().isMissing(path);
  }

  /** Whether the script will find at this path what is there now. */
  boolean isSettled(String path) {
    // A script that is checked on a login node may name a compute node's own disks.
    boolean visible =
        !elsewhere
            || Stream.of(job.cwd(), job.variable("HOME"))
                .anyMatch(folder -> folder.length() > 1 && Paths.under(path, folder));
    return !path.isEmpty() && visible && !mayBeMade(path);
  }

  /** Through a symlink, a file may be made by another path, but it keeps its name. */
  private boolean mayBeMade(String path) {
    Path wanted = Path.of(path).normalize();
    String name = "/" + wanted.getFileName() + "/";
    return made.stream()
        .anyMatch(
            one ->
                one.isEmpty()
                    || Path.of(one).normalize().startsWith(wanted)
                    || (one + "/").contains(name));
  }

  boolean mayHaveWrittenIn(String folder) {
    return made.stream().anyMatch(one -> one.isEmpty() || Paths.under(one, folder));
  }

  /** Compute nodes often have programs that the login nodes lack. */
  boolean isOffPath(Command command, String name) {
    String path = command.variables().value("PATH");
    return !elsewhere
        && Variables.isKnown(path)
        && Stream.of(path.split(":", -1)).allMatch(folder -> command.file(folder).isPresent())
        && !isOnPath(command, name);
  }

  boolean isOnPath(Command command, String name) {
    return command.folders("PATH").stream()
        .anyMatch(folder -> !job.root().isMissing(folder + "/" + name));
  }
}
