package stackprint.internal.probe.start;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.config.Config;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.modules.ModuleCommand;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Effects;
import stackprint.internal.script.Script;
import stackprint.internal.script.ScriptFiles;
import stackprint.internal.script.Variables;

/** Finds a job's script, and tells from its commands how it starts its work. */
record BatchScript(Script script) {
  /** Files that only set up a shell. They are mostly functions and branches, and are not read. */
  static final String SETUP_FILE = ".*(rc|profile|activate|/profile\\.d/[^/]+|/init/\\w+)";

  /** Anything that may start a process on another node. */
  private static final Pattern SPREADS =
      Pattern.compile(
          "(?i)srun|ssh\\b|pdsh|clush|mpirun|mpiexec|(ib|ap|js|orte|pr|prte|charm|horovod)run"
              + "|\\bparallel\\b|\\bray\\b|dask|xargs");

  /** Any other word before a program may be a site's own launcher, such as mpprun or ccc_mprun. */
  private static final String BEFORE_PROGRAM =
      "(.*/)?(exec|time|env|nice|python[\\d.]*)|-\\w|\\w+=.*";

  private static final String PREPARES = "set|ulimit|umask|cd|mkdir|module|ml|conda|source|\\.";

  private static final String PLACED =
      "(?s).*(cpu-(set|list)|pe-list|rankfile|-rf |-H |-hosts?|machinefile|-f |taskset|numactl|\\$\\{?[A-Z_]*(OPT|ARG|FLAG)).*";

  /** Slurm sets one of the variables for a job that was given one of the options. */
  private record Request(String what, String options, String variables) {}

  private static final List<Request> REQUESTS =
      List.of(
          new Request("GPUs", "--gres(?=[= ]gpu)|--gpus(?:-per-\\w+)?", "SLURM_(JOB_)?GPUS.*"),
          new Request("tasks", "--ntasks|-n|--n?tasks-per-\\w+", "SLURM_NTASKS.*"),
          new Request("CPUs", "--cpus-per-task|-c", "SLURM_CPUS_PER_TASK"),
          new Request("memory", "--mem(?:-per-\\w+)?", "SLURM_MEM_PER_NODE"),
          new Request("an array", "--array|-a", "SLURM_ARRAY_TASK_ID"));

  /** Whether the command runs in a batch script, outside any step. */
  static boolean runs(JobContext job) {
    return !job.variable("SLURM_JOB_ID").isEmpty()
        && !job.variable("SLURM_PROCID").isEmpty()
        && job.variable("SLURM_STEP_ID").isEmpty()
        && job.variable("SLURM_STEP_NUM_TASKS").isEmpty();
  }

  /** The copy that slurmd keeps for the job's first node, and which belongs to the job's user. */
  static Optional<BatchScript> ofJob(JobContext job) {
    String id = job.variable("SLURM_JOB_ID");
    if (!runs(job) || !id.matches("\\d{1,10}")) {
      return Optional.empty();
    }
    String file = "/job" + "0".repeat(Math.max(0, 5 - id.length())) + id + "/slurm_script";
    Stream<String> configured =
        Config.slurmConfs(job.environment()).stream()
            .map(
                conf -> job.root().match(job.path(conf), "(?i)^\\s*SlurmdSpoolDir\\s*=\\s*(/\\S+)"))
            .flatMap(Optional::stream)
            .map(folder -> folder.replaceAll("%[nh]", "%n"))
            .map(folder -> folder.replace("%n", job.variable("SLURMD_NODENAME")));
    return Stream.concat(configured, Stream.of("/var/spool/slurmd", "/var/spool/slurm/d"))
        .flatMap(folder -> at(job, folder + file, false).stream())
        .findFirst();
  }

  /** The shell script that a command runs, or submits with no options. */
  static Optional<BatchScript> ofCommand(JobContext job, List<String> command) {
    if (command.isEmpty()) {
      return Optional.empty();
    }
    String file = command.get(submits(command) || namesShell(command) ? 1 : 0);
    return at(startedBy(job, command), job.path(file), namesShell(command));
  }

  /** The same, but only if Slurm is to read its #SBATCH lines. To a shell they are comments. */
  static Optional<BatchScript> forSlurm(JobContext job, List<String> command) {
    boolean direct =
        !command.isEmpty()
            && !namesShell(command)
            && (job.variable("SLURM_JOB_ID").isEmpty()
                || (command.get(0).endsWith("/slurm_script")
                    && job.cwd().equals(job.variable("SLURM_SUBMIT_DIR"))));
    return direct || submits(command) ? ofCommand(job, command) : Optional.empty();
  }

  static boolean submits(List<String> command) {
    return command.size() > 1 && Paths.name(command.get(0)).equals("sbatch");
  }

  /** What the command's script starts with. A new job has its own Slurm variables. */
  static JobContext startedBy(JobContext job, List<String> command) {
    if (!submits(command)) {
      return job;
    }
    Map<String, String> variables = new HashMap<>(job.environment());
    variables.keySet().removeIf(name -> name.matches("SLURM(?!_CONF).*"));
    // A capture need not show the working folder.
    if (!job.captured() || job.cwd().equals(job.variable("SLURM_SUBMIT_DIR"))) {
      variables.put("SLURM_SUBMIT_DIR", job.cwd());
    }
    return job.with(variables);
  }

  /** Whether a command is such as "bash job.sh". */
  static boolean namesShell(List<String> command) {
    return command.size() > 1 && Paths.name(command.get(0)).matches("(ba)?sh");
  }

  /** A file that is given to a shell needs no #! line. */
  private static Optional<BatchScript> at(JobContext job, String file, boolean givenToShell) {
    ScriptFiles files =
        new ScriptFiles(
            folder -> job.root().find(folder.toString()).filter(Entry::isFolder).isPresent(),
            sourced ->
                sourced.toString().matches(SETUP_FILE)
                    ? Optional.empty()
                    : text(job, sourced.toString()),
            line -> ModuleCommand.of(line, job.root()));
    try {
      return text(job, file)
          .filter(text -> givenToShell || text.matches("(?s)#![^\\n]*sh\\b.*"))
          .map(text -> Script.read(text, Path.of(job.cwd()), job.environment(), files))
          .map(BatchScript::new);
    } catch (InvalidPathException notInThisLocale) {
      return Optional.empty();
    }
  }

  static Optional<String> text(JobContext job, String file) {
    return job.root().text(file, Script.MAX_CHARS).filter(text -> text.length() < Script.MAX_CHARS);
  }

  /** What an #SBATCH line asks for too late, unless the job has it anyway. */
  Optional<String> ignoredRequest(JobContext job) {
    // Such lines may be those of another script that this one writes.
    if (script.mentions("<<|\\bsbatch\\b")) {
      return Optional.empty();
    }
    // Lines below the first program are old ones that were put aside.
    Script head =
        script.commands().stream()
            .filter(one -> one.place().endsWith(Script.NAME))
            .filter(one -> !Effects.isHarmlessTool(one) && !one.name().matches(PREPARES))
            .findFirst()
            .map(script::before)
            .orElse(script);
    return REQUESTS.stream()
        .filter(request -> head.hasOnlyLateDirective(request.options()))
        .filter(
            request ->
                job.environment().keySet().stream()
                    .noneMatch(name -> name.matches(request.variables())))
        .map(Request::what)
        .findFirst();
  }

  /** Whether it starts this program itself, and has nothing that could reach another node. */
  boolean runsAlone(String program) {
    List<Command> work =
        script.commands().stream().filter(one -> !one.is("echo", "module", "ml")).toList();
    return work.stream().anyMatch(command -> starts(command, Paths.name(program)))
        && work.stream().noneMatch(BatchScript::maySpread);
  }

  private static boolean starts(Command command, String program) {
    return command.words().stream()
        .dropWhile(word -> !Paths.name(word).equals(program) && word.matches(BEFORE_PROGRAM))
        .limit(1)
        .anyMatch(word -> Paths.name(word).equals(program));
  }

  private static boolean maySpread(Command command) {
    List<String> words = command.words();
    boolean handsOver =
        command.is("source", ".")
            ? !typed(command).matches("(?s).*(conda|activate|env|rc|profile).*")
            : words.stream().limit(2).anyMatch(word -> word.matches(".*\\.(ba)?sh"));
    return handsOver
        || command.background()
        || command.is("eval")
        || !Variables.isKnown(command.name())
        || command.redirections().stream().anyMatch(one -> one.operator().startsWith("<<"))
        || SPREADS.matcher(typed(command) + " " + command.name()).find();
  }

  private static String typed(Command command) {
    return String.join(" ", command.typed());
  }

  /**
   * Whether several mpirun commands run at once, and each binds its ranks from the first core on.
   *
   * @param bindsByDefault whether this mpirun binds one or two ranks to cores unless told not to
   */
  boolean bindsTwice(boolean bindsByDefault) {
    return runsSeveralAtOnce(
        command -> {
          String line = typed(command);
          return command.is("mpirun", "mpiexec")
              && !line.matches(PLACED)
              && (line.matches("(?i).*-bind-to[ =-](core|hwthread).*")
                  || (bindsByDefault
                      && line.matches(".* --?np? [12] .*")
                      && !line.matches(".*(bind|map-by|oversubscribe).*")));
        });
  }

  /** Whether several srun commands are to run at once, and each would take all the node's CPUs. */
  boolean claimsNodeTwice() {
    String shares = ".* (--(exact|exclusive|overlap|cpus-per|threads-per|tres-per|hint)|-c).*";
    return !script.mentions("(SLURM|SRUN)_\\w+=")
        && runsSeveralAtOnce(
            command ->
                command.is("srun")
                    && !typed(command).matches("\\S+( -\\S+( \\d+)?)* \"?\\$.*|" + shares));
  }

  private boolean runsSeveralAtOnce(Predicate<Command> counts) {
    Command running = null;
    for (Command command : script.commands()) {
      if (running != null && command.block().branch() != running.block().branch()) {
        running = null;
      }
      // In a loop, one command stands for several.
      if (running != null
          && (counts.test(command) || command.block().loops() < running.block().loops())) {
        return true;
      }
      if (command.is("wait", "kill")) {
        running = null;
      } else if (command.background() && counts.test(command)) {
        running = command;
      }
    }
    return running != null && running.block().loops() > 0;
  }
}
