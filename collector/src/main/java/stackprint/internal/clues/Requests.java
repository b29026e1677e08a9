package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.report.Cause;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** Mistakes in what a batch script asks of Slurm, of its launcher and of the system's limits. */
record Requests(Scene scene, Script script) {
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

  /** A ulimit of more files or processes than this is meant to raise the limit. */
  private static final int USUAL_COUNT = 1024;

  /** Slurm rounds a time limit up to minutes, checks it only now and then, and waits to kill. */
  private static final int LATE_MINUTES = 4;

  private static final Pattern STARTS_WORKERS =
      Pattern.compile(
          "\\b(?:Pool|ProcessPoolExecutor)\\(|\\b(?:num_workers|n_jobs) *= *(?![01]\\b)");

  static Optional<Clue> in(Scene scene) throws IOException {
    Requests requests = new Requests(scene, scene.script());
    return requests
        .otherMpirun()
        .or(requests::exportNone)
        .or(requests::ulimit)
        .or(requests::units)
        .or(requests::ignoredTasks)
        .or(requests::cpusForRanks)
        .or(requests::memory);
  }

  private Optional<Clue> ignoredTasks() {
    return scene.is("too-many-tasks", "grid-mismatch")
            && script.hasOnlyLateDirective("--ntasks", "-n", "--n?tasks-per-\\w+")
        ? Clue.of(Kind.IGNORED_TASKS, "the #SBATCH line that asks for tasks comes after a command")
        : Optional.empty();
  }

  /** Without cgroups, Slurm prints the memory used and the limit, both in bytes. */
  private Optional<Clue> memory() {
    Matcher bytes =
        Pattern.compile("memory limit \\((\\d{1,18}) > (\\d{1,18})\\)").matcher(scene.message());
    List<String> sentences = new ArrayList<>();
    if (scene.is("oom-kill") && bytes.find()) {
      sentences.add(
          "it had reached %s MiB, and its limit was %s MiB"
              .formatted(
                  Long.parseLong(bytes.group(1)) >> 20, Long.parseLong(bytes.group(2)) >> 20));
    }
    workers().ifPresent(clue -> sentences.addAll(clue.sentences()));
    return sentences.isEmpty() ? Optional.empty() : Optional.of(new Clue(null, sentences));
  }

  private Optional<Clue> cpusForRanks() {
    boolean oneTask =
        script.directive("--ntasks", "-n", "--n?tasks-per-\\w+").orElse("1").equals("1");
    return script
        .directive("--cpus-per-task", "-c")
        .filter(cpus -> oneTask && !cpus.equals("1") && scene.message().contains("enough slots"))
        .flatMap(
            cpus ->
                Clue.of(
                    Kind.CPUS_FOR_RANKS,
                    "the script asks for one task on a node, with " + cpus + " CPUs"));
  }

  private Optional<Clue> workers() {
    Command python = scene.failedCommand().orElse(null);
    if (python == null || !scene.is("oom-kill")) {
      return Optional.empty();
    }
    return python.words().stream()
        .filter(word -> word.endsWith(".py"))
        .flatMap(word -> python.file(word).stream())
        .filter(file -> STARTS_WORKERS.matcher(Disk.text(file, Script.MAX_CHARS)).find())
        .findFirst()
        .flatMap(
            file ->
                Clue.of(
                    null,
                    scene.shown(file)
                        + " can start worker processes, and the memory of all of them counts towards --mem"));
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
        || script.mentions("(?:SLURM|SRUN)_EXPORT_ENV")
        // A program or script that is named by its path needs no variable to be found.
        || scene.inMessage("can't open file|execve\\(\\): \\S*/").isPresent()) {
      return Optional.empty();
    }
    return script
        .named("srun")
        .filter(srun -> scene.error().step() != null || !scene.error().nodes().isEmpty())
        .filter(srun -> !srun.arguments().isEmpty())
        .filter(srun -> srun.words().stream().noneMatch(word -> word.startsWith("--export")))
        .filter(
            srun ->
                (!script.whole()
                        && !(scene.is("no-package")
                            && srun.words().stream()
                                .anyMatch(word -> word.matches(".*/python[\\d.]*"))))
                    || srun.variables().get(variable).isPresent())
        .findFirst()
        .flatMap(
            srun ->
                Clue.of(
                    Kind.EXPORT_NONE,
                    "the job has --export=NONE, and so has the srun on " + srun.place()));
  }

  private Optional<Clue> ulimit() {
    String option = ULIMITS.get(scene.error().kind());
    if (option == null) {
      return Optional.empty();
    }
    Pattern setting = Pattern.compile("-[SH]*" + option + " (\\S+)");
    Command last =
        script
            .named("ulimit")
            .filter(command -> setting.matcher(String.join(" ", command.words())).find())
            .reduce((earlier, later) -> later)
            .filter(Command::certain)
            .orElse(null);
    if (last == null) {
      return Optional.empty();
    }
    return setting
        .matcher(String.join(" ", last.words()))
        .results()
        .filter(found -> found.group(1).matches("\\d{1,18}"))
        .filter(found -> !option.matches("[nu]") || Long.parseLong(found.group(1)) <= USUAL_COUNT)
        .findFirst()
        .flatMap(
            found ->
                Clue.of(
                    Kind.OWN_ULIMIT, last.place() + " sets that limit: ulimit " + found.group()));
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
        // An option of sbatch overrides the script's.
        .filter(
            time ->
                Duration.between(scene.started(), scene.ended()).toMinutes()
                    <= Long.parseLong(time.substring(0, time.indexOf(':'))) + LATE_MINUTES)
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
    if (mpirun == null
        || !scene.is("no-pmi")
        || scene.inMessage("srun|SLURM").isEmpty()
        || script.mentions("\\bsrun\\b")) {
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
}
