package stackprint.internal.probe.start;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.host.NetworkTables;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Bashrc;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;
import stackprint.internal.script.Variables;

/**
 * Finds the first command of a script that needs something which is not there. It stops at the
 * first program, since that may make any file.
 */
final class ScriptNeeds {
  private static final int MOST_COMMANDS = 200;

  /** These make no file, and leave the search for programs as it is. */
  private static final String HARMLESS =
      "|echo|printf|date|hostname|pwd|set|export|unset|ulimit|umask|env|printenv|which|ls|cat|id"
          + "|whoami|uname|nproc|lscpu|free|df|sleep|nvidia-smi|scontrol|test|\\[\\[?|exit|true|:";

  /** The shell's own words, and the tools that are often functions of the shell. */
  private static final String NOT_A_FILE =
      "alias|bg|bind|break|builtin|command|continue|coproc|declare|dirs|disown|enable|eval|exec"
          + "|false|for|getopts|hash|jobs|kill|let|local|mapfile|popd|read|readarray|readonly|return"
          + "|select|shift|shopt|times|trap|type|typeset|unalias|wait|deactivate|spack|workon|use";

  /** The name of any other program is the user's own text, and is not recorded. */
  private static final String WELL_KNOWN =
      "python[\\d.]{0,4}|mpirun|mpiexec|torchrun|accelerate|deepspeed|conda|mamba|micromamba|R"
          + "|Rscript|java|julia|matlab|apptainer|singularity|docker|nextflow|snakemake|jupyter|nvcc";

  private static final String PUBLIC_ADDRESS =
      "https?://([\\w-]+\\.)*(github(usercontent)?\\.com|huggingface\\.co|zenodo\\.org|nih\\.gov)/.*";

  private final JobContext job;
  private final Script script;
  private final String shell;
  private final ModulePath modules;
  private final List<String> madeFolders = new ArrayList<>();
  private final Map<String, String> facts = new HashMap<>();

  /** Whether a file that was not read may have defined functions, such as module and conda. */
  private boolean prepared;

  private boolean loadedModules;
  private String conda;

  private ScriptNeeds(JobContext job, Script script, String shell) {
    this.job = job;
    this.script = script;
    this.shell = shell;
    modules = new ModulePath(job);
    conda = CondaEnvironments.installationOf(job.variable("CONDA_EXE"));
    prepared = !job.variable("BASH_ENV").matches("|.*/init/bash");
  }

  /** The facts that stand beside the options of the command that runs the script. */
  static Map<String, String> of(JobContext job, Script script, List<String> command) {
    // A login shell, or one that Slurm gives new variables, starts with a setup that is not known.
    String first = script.text().lines().findFirst().orElse("");
    String plain = "#! ?(?:/usr/bin/env +)?(\\S*\\b(?:ba|da)?sh)(?: +-[eux]+)? *";
    if (!first.matches(plain)
        || (job.variable("SLURM_JOB_ID").isEmpty()
            && script.mentions("#SBATCH.*(--export|--get-user-env|--chdir|-D)"))) {
      return Map.of();
    }
    String named =
        BatchScript.namesShell(command) ? command.get(0) : first.replaceFirst(plain, "$1");
    String shell = Paths.name(new Compilers(job).fileOf(named).orElse(named));
    return new ScriptNeeds(job, script, shell).read();
  }

  private Map<String, String> read() {
    List<Command> commands = script.commands();
    for (int at = 0; at < Math.min(commands.size(), MOST_COMMANDS); at++) {
      Command command = commands.get(at);
      Optional<String> lack = lackOf(command);
      // After ||, the script may have another way.
      boolean mended =
          command.tested()
              && at + 1 < commands.size()
              && !commands.get(at + 1).certain()
              && !commands.get(at + 1).is("exit");
      boolean own = command.place().endsWith(Script.NAME);
      if (lack.isPresent() && command.certain() && own && !mended) {
        facts.put("script-lacks", lack.get());
        facts.put("script-line", command.place().replaceAll("\\D", ""));
        return facts;
      }
      if (lack.isPresent() || !passes(command)) {
        break;
      }
    }
    return Map.of();
  }

  /** The word for what the command lacks, as job-causes.tsv knows it. */
  private Optional<String> lackOf(Command command) {
    String first = command.arguments().stream().findFirst().orElse("");
    // The script may define a function of any name.
    String name = Pattern.quote(command.name());
    if (script.mentions("(?m)(^|\\s)" + name + "\\s*\\(\\s*\\)|\\bfunction " + name)) {
      return Optional.empty();
    }
    return switch (command.name()) {
      case "module", "ml" -> ofModules(command);
      case "source", "." -> ofSource(command, first);
      case "cd", "pushd" -> when(isMissing(command, first), "folder");
      case "conda" -> first.equals("activate") ? ofActivation(command) : Optional.empty();
      case "wget", "curl", "git" ->
          when(
              command.arguments().stream().anyMatch(word -> word.matches(PUBLIC_ADDRESS))
                  && !script.mentions("(?i)proxy")
                  && script.whole()
                  && new NetworkTables(job).hasNoWayOut(),
              "route");
      default -> command.name().matches(HARMLESS) ? Optional.empty() : ofProgram(command);
    };
  }

  /** Notes what the command changes. False if what follows it cannot be judged. */
  private boolean passes(Command command) {
    command.redirections().stream()
        .filter(Command.Redirection::writesAFile)
        .forEach(output -> madeFolders.add(pathOf(command, output.target())));
    String first = command.arguments().stream().findFirst().orElse("");
    switch (command.name()) {
      case "module", "ml" -> loadedModules = true;
      case "mkdir" ->
          command.arguments().stream()
              .filter(word -> !word.startsWith("-"))
              .forEach(word -> madeFolders.add(pathOf(command, word)));
      case "source", "." -> {
        return passesSource(command, first);
      }
      case "conda" -> {
        return first.matches("(de)?activate|info|list");
      }
      case "eval" -> {
        prepared = true;
        modules.mayHaveChanged();
        conda = command.typed().toString().contains("/") ? "" : conda;
        return String.join(" ", command.typed()).matches(".*\\bconda\\b.*\\bhook\\b.*");
      }
      case "exit" -> {
        return !command.certain() && !first.equals("0");
      }
      default -> {
        return command.is("cd", "pushd", "shift", "shopt", "trap")
            || command.name().matches(HARMLESS)
            || (first.matches("--version|-V|-version") && !prepared);
      }
    }
    return true;
  }

  private boolean passesSource(Command command, String word) {
    String file = pathOf(command, word);
    Optional<String> text = file.isEmpty() ? Optional.empty() : BatchScript.text(job, file);
    if (text.map(Bashrc::new).filter(Bashrc::doesNothing).isPresent()) {
      return true;
    }
    // A virtual environment's script defines only deactivate.
    if (!job.root().has(Paths.parent(Paths.parent(file)) + "/pyvenv.cfg")) {
      prepared = true;
      conda = CondaEnvironments.installationOf(file);
      modules.mayHaveChanged();
    }
    return word.matches(BatchScript.SETUP_FILE) || (text.isPresent() && command.certain());
  }

  /**
   * The variables stand for the function, since Stackprint itself starts through sh, and dash drops
   * the functions that bash has exported.
   */
  private Optional<String> ofModules(Command command) {
    if (!prepared && !isOnPath(command, command.name())) {
      boolean setUp =
          job.environment().keySet().stream()
              .anyMatch(
                  name ->
                      name.matches(
                          "MODULE(PATH|SHOME|S_CMD)|LMOD_CMD|LOADEDMODULES|BASH_(ENV|FUNC_m(l|odule).*)"));
      if (!setUp || shell.equals("dash")) {
        return Optional.of("module-command");
      }
      if (Stream.of("LMOD_CMD", "MODULES_CMD")
          .map(job::variable)
          .anyMatch(file -> file.startsWith("/") && job.root().isMissing(file))) {
        return Optional.of("module-program");
      }
    }
    Optional<String> missing = modules.follow(command);
    missing.ifPresent(name -> facts.put("script-name", name));
    return missing.map(name -> "module");
  }

  private Optional<String> ofSource(Command command, String word) {
    if (command.is("source") && shell.equals("dash")) {
      return Optional.of("bash");
    }
    String installation = CondaEnvironments.installationOf(word);
    if (word.endsWith("/activate")
        && !installation.isEmpty()
        && lacksEnvironment(command, installation)) {
      return Optional.of("environment");
    }
    if (word.contains("/")) {
      return when(isMissing(command, word), "sourced-file");
    }
    // The shell looks for such a file on PATH too.
    return when(
        isPathKnown(command) && !isOnPath(command, word) && isMissing(command, word),
        "sourced-file");
  }

  private Optional<String> ofActivation(Command command) {
    if (loadedModules) {
      return Optional.empty();
    }
    // conda init does not export its function, but a site's module may.
    if (!prepared
        && !job.variable("LOADEDMODULES").matches("(?i).*(conda|forge|mamba|python).*")
        && job.environment().keySet().stream()
            .noneMatch(name -> name.startsWith("BASH_FUNC_conda"))) {
      return Optional.of("conda-function");
    }
    return when(lacksEnvironment(command, conda), "environment");
  }

  private boolean lacksEnvironment(Command command, String installation) {
    String name = command.arguments().size() == 2 ? command.arguments().get(1) : "";
    return name.contains("/")
        ? isMissing(command, name)
        : !installation.isEmpty()
            && !loadedModules
            && !script.mentions("CONDA_ENVS|CONDARC")
            && new CondaEnvironments(job).lacks(installation, name);
  }

  private Optional<String> ofProgram(Command command) {
    List<String> words = command.words();
    if (command.is("srun")) {
      SrunOptions options = SrunOptions.of(command.arguments());
      words = PlannedStep.of(options, job).isPresent() ? options.rest() : List.of();
    }
    if (words.isEmpty() || command.name().matches(NOT_A_FILE + "|mkdir")) {
      return Optional.empty();
    }
    String word = words.get(0);
    String name = Paths.name(word);
    facts.put("script-name", name.matches(WELL_KNOWN) ? name : "its program");
    // A capture need not have the system's usual tools.
    boolean offPath =
        word.matches("[\\w.+-]+")
            && !prepared
            && isPathKnown(command)
            && !isOnPath(command, word)
            && !job.environment().containsKey("BASH_FUNC_" + word + "%%")
            && (!job.captured() || name.matches(WELL_KNOWN))
            && (!command.is("srun") || isMissing(command, word));
    if (offPath || (word.contains("/") && isMissing(command, word))) {
      return Optional.of("program");
    }
    String file = word.contains("/") ? pathOf(command, word) : "";
    if (!file.isEmpty() && job.root().has(file)) {
      Optional<String> obstacle = new ProgramFile(job, file).obstacle();
      if (obstacle.isPresent()) {
        return obstacle;
      }
    }
    return when(
        name.matches("python[\\d.]*|Rscript|julia|bash")
            && words.size() > 1
            && words.get(1).matches("[^-].*\\.(py|R|jl|sh)")
            && isMissing(command, words.get(1))
            && !isOnPath(command, words.get(1)),
        "script");
  }

  private static boolean isPathKnown(Command command) {
    return Variables.isKnown(command.variables().value("PATH"));
  }

  private boolean isOnPath(Command command, String name) {
    return command.folders("PATH").stream()
        .anyMatch(folder -> !job.root().isMissing(folder + "/" + name));
  }

  /** Empty if the word is a pattern or an option, or if its place is not known. */
  private String pathOf(Command command, String word) {
    // A capture does not show the working folder.
    boolean placed =
        word.startsWith("/")
            || !job.captured()
            || job.cwd().equals(job.variable("SLURM_SUBMIT_DIR"));
    return placed && word.matches("[\\w./][\\w./+@=,-]*")
        ? command.file(word).map(Path::toString).orElse("")
        : "";
  }

  private boolean isMissing(Command command, String word) {
    String path = pathOf(command, word);
    // A script for sbatch that is checked on a login node may name a compute node's own disks.
    boolean visible =
        !job.variable("SLURM_JOB_ID").isEmpty()
            || !script.mentions("#SBATCH")
            || Stream.of(job.cwd(), job.variable("HOME"))
                .anyMatch(folder -> folder.length() > 1 && Paths.under(path, folder));
    return !path.isEmpty()
        && visible
        && madeFolders.stream().noneMatch(made -> mayMake(made, path))
        && job.root().isMissing(path);
  }

  private static boolean mayMake(String made, String path) {
    return made.isEmpty() || Path.of(made).normalize().startsWith(Path.of(path).normalize());
  }

  private static Optional<String> when(boolean lacking, String word) {
    return lacking ? Optional.of(word) : Optional.empty();
  }
}
