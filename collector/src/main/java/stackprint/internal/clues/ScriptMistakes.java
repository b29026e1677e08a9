package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.report.Cause;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** Mistakes in a batch script. Each is looked for only after an error that it would cause. */
record ScriptMistakes(Scene scene, Script script) {
  /** The option of ulimit for the limit that each kind of error reaches. */
  private static final Map<String, String> ULIMITS =
      Map.of(
          "cpu-limit", "t",
          "file-too-large", "f",
          "open-files", "n",
          "threads", "u",
          "host-memory", "[vd]");

  /** Below this, --mem with no unit was probably meant as gigabytes. */
  private static final int FEW_MEGABYTES = 512;

  static Optional<Clue> in(Scene scene) throws IOException {
    ScriptMistakes mistakes = new ScriptMistakes(scene, scene.script());
    return mistakes
        .otherMpirun()
        .or(mistakes::continuation)
        .or(mistakes::spacedAssignment)
        .or(mistakes::exportNone)
        .or(mistakes::ulimit)
        .or(mistakes::units)
        .or(mistakes::silentCommand);
  }

  private Optional<Clue> continuation() {
    // The command lacks some of its options, and the shell then fails to run those as a command.
    if (!scene.is("usage", "no-value", "no-command", "no-path", "no-file", "no-script")
        && !scene.exitCode().equals("127:0")) {
      return Optional.empty();
    }
    List<String> lines = script.text().lines().toList();
    return IntStream.range(0, lines.size())
        .filter(at -> lines.get(at).matches("[^#'\"]*\\s\\\\[ \\t]++(?:#.*)?"))
        .boxed()
        .findFirst()
        .map(at -> "line " + (at + 1) + " of the batch script has a space after its backslash")
        .or(
            () ->
                script.commands().stream()
                    .filter(Command::certain)
                    .filter(command -> command.typed().get(0).matches("--?[a-zA-Z].*"))
                    .findFirst()
                    .map(
                        command ->
                            command.place()
                                + " starts with an option, but the line before does not end in a backslash"))
        .flatMap(sentence -> Clue.of(Kind.BROKEN_CONTINUATION, sentence));
  }

  private Optional<Clue> spacedAssignment() {
    return script.commands().stream()
        .filter(command -> command.words().size() > 1 && command.words().get(1).startsWith("="))
        .filter(command -> command.name().matches("[A-Za-z_]\\w*"))
        .filter(
            command ->
                scene.message().contains(command.name() + ": command not found")
                    || (EmptyVariables.mayExplain(scene)
                        && !command.is("echo", "printf")
                        && script.mentions("\\$\\{?" + command.name() + "\\b")))
        .findFirst()
        .flatMap(
            command ->
                Clue.of(
                    Kind.SPACED_ASSIGNMENT,
                    command.place() + " has a space between " + command.name() + " and its ="));
  }

  /** srun inherits the option from sbatch, through SLURM_EXPORT_ENV. */
  private Optional<Clue> exportNone() {
    String variable =
        switch (scene.error().kind()) {
          case "no-command" -> "PATH";
          case "no-library" -> "LD_LIBRARY_PATH";
          case "no-package" -> "PYTHONPATH";
          case "no-variable" -> scene.inMessage("KeyError: '(\\w++)'").orElse("");
          default -> null;
        };
    if (variable == null
        || !script.directive("--export").orElse("").equalsIgnoreCase("NONE")
        || script.mentions("SLURM_EXPORT_ENV")) {
      return Optional.empty();
    }
    return script
        .named("srun")
        .filter(srun -> scene.error().step() != null || !scene.error().nodes().isEmpty())
        .filter(srun -> srun.words().stream().noneMatch(word -> word.startsWith("--export")))
        .filter(srun -> !script.whole() || srun.variables().get(variable).isPresent())
        .findFirst()
        .flatMap(
            srun ->
                Clue.of(
                    Kind.EXPORT_NONE,
                    "the job has --export=NONE, and so has the srun on " + srun.place()));
  }

  private Optional<Clue> ulimit() {
    String option = ULIMITS.get(scene.error().kind());
    return script
        .named("ulimit")
        .filter(
            command ->
                option != null
                    && String.join(" ", command.words()).matches(".* -[SH]*" + option + " \\d+"))
        .reduce((earlier, later) -> later)
        .flatMap(
            command ->
                Clue.of(
                    Kind.OWN_ULIMIT,
                    command.place() + " sets that limit: " + String.join(" ", command.words())));
  }

  private Optional<Clue> units() {
    Cause cause = scene.error().cause();
    if (cause == Cause.HOST_OUT_OF_MEMORY && !scene.is("huge-request", "square-array")) {
      return script
          .directive("--mem", "--mem-per-cpu", "--mem-per-gpu")
          .filter(size -> size.matches("[1-9]\\d{0,2}") && Long.parseLong(size) <= FEW_MEGABYTES)
          .flatMap(
              size ->
                  Clue.of(
                      null,
                      "the script asks for memory with no unit, so %s means %s MB, and not GB"
                          .formatted(size, size)));
    }
    return script
        .directive("--time", "-t")
        .filter(time -> cause == Cause.TIME_LIMIT && time.matches("\\d{1,2}:\\d\\d"))
        .flatMap(
            time ->
                Clue.of(
                    null,
                    "Slurm reads --time=%s as minutes and seconds; hours and minutes are written %s:00"
                        .formatted(time, time)));
  }

  /** Open MPI blames srun whenever it runs in a job and its own launcher did not start it. */
  private Optional<Clue> otherMpirun() throws IOException {
    Command mpirun = script.named("mpirun", "mpiexec").findFirst().orElse(null);
    if (mpirun == null || !scene.is("no-pmi") || script.mentions("\\bsrun\\b")) {
      return Optional.empty();
    }
    Path file =
        mpirun.folders("PATH").stream()
            .map(folder -> folder.resolve(mpirun.words().get(0)))
            .filter(Files::isExecutable)
            .findFirst()
            .orElse(null);
    return Clue.of(
        Kind.OTHER_MPIRUN,
        "the script has no srun; %s starts the program with %s"
            .formatted(
                mpirun.place(),
                file == null
                    ? mpirun.name()
                    : scene.shown(file) + ", which is " + Disk.name(file.toRealPath())));
  }

  /** A script that ends with an exit code and no message. */
  private Optional<Clue> silentCommand() {
    if (!scene.is("no-error") || !scene.exitCode().matches("[1-9]\\d*:0")) {
      return Optional.empty();
    }
    boolean strict = script.mentions("(?m)^(?:\\s*set|#!\\S+) +(?:-\\w*e|-o errexit)");
    List<Command> all = script.commands();
    List<Command> fatal =
        (strict ? all : all.subList(Math.max(0, all.size() - 1), all.size()))
            .stream().filter(command -> !command.tested()).toList();
    String why = strict ? "under set -e, " : "as the last command, ";
    for (Command command : fatal) {
      String typed = String.join(" ", command.typed());
      boolean greps =
          command.is("grep", "zgrep", "egrep")
              || (command.words().isEmpty() && typed.matches("(?s).*[(|`] *[ze]?grep .*"));
      if (greps && scene.exitCode().equals("1:0") && !typed.contains("||")) {
        return Clue.of(
            Kind.GREP_FOUND_NOTHING,
            why + "the grep on " + command.place() + " fails the job if it finds nothing");
      }
    }
    return fatal.stream()
        .filter(command -> command.redirections().stream().anyMatch(this::hidesErrors))
        .findFirst()
        .flatMap(
            command ->
                Clue.of(
                    Kind.SILENT_COMMAND,
                    why
                        + command.place()
                        + " can fail the job, and sends its errors to /dev/null"));
  }

  private boolean hidesErrors(Command.Redirection redirection) {
    return redirection.target().equals("/dev/null") && redirection.operator().matches("[2&]>.?");
  }
}
