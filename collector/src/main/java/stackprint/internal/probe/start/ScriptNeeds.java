package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Bashrc;
import stackprint.internal.script.Command;
import stackprint.internal.script.Continuation;
import stackprint.internal.script.Effects;
import stackprint.internal.script.Script;

/**
 * Finds the first command of a script that needs something which is not there. It stops at the
 * first program, since that may make any file.
 */
final class ScriptNeeds {
  private static final int MOST_COMMANDS = 200;

  /** These too make no file, and leave the search for programs as it is. */
  private static final String SETS_UP = "set|ulimit|umask|scontrol|cd|pushd|mkdir|shift|shopt|trap";

  /** The files that set up conda, a virtual environment or modules, and do nothing else. */
  private static final String OF_A_TOOL =
      "(.*/)?activate|.*/profile\\.d/\\w*(conda|mamba|modules?|lmod)\\.sh|.*/init/\\w+";

  /** The shell's own words, and the tools that are often functions of the shell. */
  private static final String NOT_A_FILE =
      "alias|bg|bind|break|builtin|command|continue|coproc|declare|dirs|disown|enable|eval|exec"
          + "|false|for|getopts|hash|jobs|kill|let|local|mapfile|popd|read|readarray|readonly|return"
          + "|select|shift|shopt|times|trap|type|typeset|unalias|wait|exit|deactivate|spack|workon|use";

  /** The name of any other program is the user's own text, and is not recorded. */
  private static final String WELL_KNOWN =
      "python[\\d.]{0,4}|mpirun|mpiexec|torchrun|accelerate|deepspeed|conda|mamba|micromamba|R"
          + "|Rscript|java|julia|matlab|apptainer|singularity|docker|nextflow|snakemake|jupyter|nvcc";

  private final JobContext job;
  private final Script script;
  private final String shell;
  private final ModulePath modules;
  private final ScriptPaths paths;
  private final ScriptConda conda;
  private final Map<String, String> facts = new HashMap<>();

  /** Whether the script is to run on another node than this one. */
  private final boolean elsewhere;

  /** Whether a file that was not read may have defined functions, such as module and conda. */
  private boolean prepared;

  private ScriptNeeds(JobContext job, Script script, String shell, boolean elsewhere) {
    this.job = job;
    this.script = script;
    this.shell = shell;
    this.elsewhere = elsewhere;
    paths = new ScriptPaths(job, elsewhere);
    modules = new ModulePath(job, paths);
    conda = new ScriptConda(job, paths);
    prepared = !job.variable("BASH_ENV").matches("|.*/init/bash");
  }

  /** The facts that stand beside the options of the command that runs the script. */
  static Map<String, String> of(JobContext caller, Script script, List<String> command) {
    JobContext job = BatchScript.startedBy(caller, command);
    // A login shell, or one that Slurm gives new variables, starts with a setup that is not known.
    String first = script.text().lines().findFirst().orElse("");
    String plain = "#! ?(?:/usr/bin/env +)?(\\S*\\b(?:ba|da)?sh)(?: +-[eux]+)? *";
    Optional<Continuation> broken =
        BatchScript.namesShell(command) || first.matches(".*\\b(ba|da)?sh\\b.*")
            ? Continuation.surelyBrokenIn(script)
            : Optional.empty();
    if (broken.isPresent()) {
      return Map.of(
          "script-lacks",
          broken.get().afterSpace() ? "line-end" : "backslash",
          "script-line",
          broken.get().place().replaceAll("\\D", ""));
    }
    if (!(BatchScript.namesShell(command) || first.matches(plain))
        || (job.variable("SLURM_JOB_ID").isEmpty()
            && script.mentions("#SBATCH.*(--export|--get-user-env|--chdir|-D)"))) {
      return Map.of();
    }
    String named =
        BatchScript.namesShell(command) ? command.get(0) : first.replaceFirst(plain, "$1");
    String shell = Paths.name(new Compilers(job).fileOf(named).orElse(named));
    boolean elsewhere =
        BatchScript.submits(command)
            || (job.variable("SLURM_JOB_ID").isEmpty() && script.mentions("#SBATCH"));
    return new ScriptNeeds(job, script, shell, elsewhere).read();
  }

  private Map<String, String> read() {
    List<Command> commands = script.commands();
    for (int at = 0; at < Math.min(commands.size(), MOST_COMMANDS); at++) {
      Command command = commands.get(at);
      Optional<String> lack = isOptional(command) ? Optional.empty() : lackOf(command);
      boolean own = command.place().endsWith(Script.NAME);
      if (lack.isPresent() && command.certain() && own && !script.hasFallback(at)) {
        facts.put("script-lacks", lack.get());
        facts.put("script-line", command.place().replaceAll("\\D", ""));
        return facts;
      }
      if (lack.isPresent() || !(script.exitsOnError(at) || passes(command))) {
        break;
      }
    }
    return Map.of();
  }

  /** Whether the job does its work even if this command fails. */
  private boolean isOptional(Command command) {
    String arguments = String.join(" ", command.arguments());
    boolean aside =
        asksVersion(command)
            || (command.is("module", "ml") && arguments.matches("|(--force )?purge|list|av(ail)?"))
            || (command.is("source", ".") && arguments.matches(".*/\\.(bashrc|(bash_)?profile)"));
    return command.hidesErrors()
        || (aside && !script.mentions("(?m)(^#!.*|\\bset) +-\\w*e|errexit"));
  }

  private static boolean asksVersion(Command command) {
    return String.join(" ", command.arguments()).matches("--version|-V|-version");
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
      case "cd", "pushd" ->
          when(
              command.namesFolderPlainly()
                  && !first.contains("..")
                  && paths.isMissing(command, first),
              "folder");
      case "conda" -> first.equals("activate") ? ofActivation(command) : Optional.empty();
      case "wget", "curl", "git" ->
          when(!elsewhere && new ScriptDownloads(job, script).lacksRoute(command), "route");
      default -> isHarmless(command) ? Optional.empty() : ofProgram(command);
    };
  }

  private static boolean isHarmless(Command command) {
    return Effects.isHarmlessTool(command) || command.name().matches(SETS_UP);
  }

  /** Notes what the command changes. False if what follows it cannot be judged. */
  private boolean passes(Command command) {
    if (Effects.mayHideWork(command)) {
      return false;
    }
    paths.follow(command);
    String first = command.arguments().stream().findFirst().orElse("");
    switch (command.name()) {
      case "module", "ml" -> {
        conda.followModule();
        // A line whose errors are hidden was not judged, but it may add to MODULEPATH all the same.
        if (command.hidesErrors()) {
          modules.follow(command);
        }
      }
      case "source", "." -> {
        return passesSource(command, first);
      }
      case "conda" -> {
        return first.matches("(de)?activate|info|list");
      }
      case "eval" -> {
        prepared = true;
        modules.mayHaveChanged();
        conda.followHook(command);
        return String.join(" ", command.typed()).matches(".*\\bconda\\b.*\\bhook\\b.*");
      }
      default -> {
        return isHarmless(command) || (asksVersion(command) && !prepared);
      }
    }
    return true;
  }

  private boolean passesSource(Command command, String word) {
    String file = paths.pathOf(command, word);
    Optional<String> text = file.isEmpty() ? Optional.empty() : BatchScript.text(job, file);
    if (command.variables().get("PS1").isEmpty()
        && text.map(Bashrc::new).filter(Bashrc::doesNothing).isPresent()) {
      return true;
    }
    // A virtual environment's script defines only deactivate.
    if (!job.root().has(Paths.parent(Paths.parent(file)) + "/pyvenv.cfg")) {
      prepared = true;
      conda.followSource(file);
      modules.mayHaveChanged();
    }
    // Any other file that was not read, such as .bashrc, may change the folder or make files.
    boolean read =
        text.isPresent()
            && command.certain()
            && command.arguments().size() == 1
            && !file.matches(BatchScript.SETUP_FILE);
    return read || word.matches(OF_A_TOOL);
  }

  /** Where sh is dash, it drops the functions, so bin/stackprint passes their names on. */
  private boolean isExportedFunction(String name) {
    return Stream.concat(
            job.environment().keySet().stream(),
            Stream.of(job.variable("STACKPRINT_FUNCTIONS").split(" ")))
        .anyMatch(one -> one.matches("BASH_FUNC_" + Pattern.quote(name) + "(%%|\\(\\))"));
  }

  private Optional<String> ofModules(Command command) {
    if (!prepared && !paths.isOnPath(command, command.name())) {
      boolean setUp =
          isExportedFunction(command.name())
              || job.environment().keySet().stream()
                  .anyMatch(
                      name ->
                          name.matches("MODULE(PATH|SHOME|S_CMD)|LMOD_CMD|LOADEDMODULES|BASH_ENV"));
      if (!setUp || shell.equals("dash")) {
        return Optional.of("module-command");
      }
      if (!elsewhere
          && Stream.of("LMOD_CMD", "MODULES_CMD")
              .map(job::variable)
              .anyMatch(file -> file.startsWith("/") && job.root().isMissing(file))) {
        return Optional.of("module-program");
      }
    }
    Optional<String> missing = modules.follow(command).filter(name -> !elsewhere);
    missing.ifPresent(name -> facts.put("script-name", name));
    return missing.map(name -> "module");
  }

  private Optional<String> ofSource(Command command, String word) {
    if (command.is("source") && shell.equals("dash")) {
      return Optional.of("bash");
    }
    if (conda.lacksSourced(command, word)) {
      return Optional.of("environment");
    }
    if (word.contains("/")) {
      return when(paths.isMissing(command, word), "sourced-file");
    }
    // The shell looks for such a file on PATH too.
    return when(paths.isOffPath(command, word) && paths.isMissing(command, word), "sourced-file");
  }

  private Optional<String> ofActivation(Command command) {
    if (conda.mayComeFromModule()) {
      return Optional.empty();
    }
    // conda init does not export its function, but a site's module may.
    if (!prepared
        && !job.variable("LOADEDMODULES").matches("(?i).*(conda|forge|mamba|python).*")
        && !isExportedFunction("conda")) {
      return Optional.of("conda-function");
    }
    return when(conda.lacksActivated(command), "environment");
  }

  private Optional<String> ofProgram(Command command) {
    List<String> words = command.words();
    if (command.is("srun")) {
      SrunOptions options = SrunOptions.of(command.arguments());
      words = PlannedStep.of(options, job).isPresent() ? options.rest() : List.of();
    }
    if (words.isEmpty() || command.name().matches(NOT_A_FILE)) {
      return Optional.empty();
    }
    String word = words.get(0);
    String name = Paths.name(word);
    facts.put("script-name", name.matches(WELL_KNOWN) ? name : "its program");
    // A capture need not have the system's usual tools.
    boolean offPath =
        word.matches("[\\w.+-]+")
            && !prepared
            && paths.isOffPath(command, word)
            && !isExportedFunction(word)
            && (!job.captured() || name.matches(WELL_KNOWN))
            && (!command.is("srun") || paths.isMissing(command, word));
    if (offPath || (word.contains("/") && paths.isMissing(command, word))) {
      return Optional.of("program");
    }
    String file = word.contains("/") ? paths.pathOf(command, word) : "";
    if (paths.isSettled(file) && job.root().has(file)) {
      Optional<String> obstacle =
          new ProgramFile(job, file)
              .obstacle()
              .filter(one -> !elsewhere || !one.equals("no-interpreter"));
      if (obstacle.isPresent()) {
        return obstacle;
      }
    }
    return when(
        name.matches("python[\\d.]*|Rscript|julia|bash")
            && words.size() > 1
            && words.get(1).matches("[^-].*\\.(py|R|jl|sh)")
            && paths.isMissing(command, words.get(1))
            && !paths.isOnPath(command, words.get(1)),
        "script");
  }

  private static Optional<String> when(boolean lacking, String word) {
    return lacking ? Optional.of(word) : Optional.empty();
  }
}
