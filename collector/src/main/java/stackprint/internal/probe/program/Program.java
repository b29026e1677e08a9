package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.ElfFile;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/**
 * The program that a command runs, once PATH, {@code env}, nohup, mpirun and shebangs are followed.
 * Nothing is run.
 *
 * @param path the file that the command names
 * @param executable the ELF file that the kernel would start; null if it cannot be determined
 * @param python set where that is a Python interpreter
 * @param unfollowed why the command's libraries cannot be determined
 * @param job the job's context, with what {@code env} sets
 */
public record Program(
    String path,
    @Nullable Library executable,
    @Nullable Python python,
    @Nullable String unfollowed,
    JobContext job) {
  private static final int MOST_STEPS = 8;

  /** Programs that only start another program, in ways that depend on their options. */
  private static final List<String> WRAPPERS =
      List.of(
          """
          sh bash dash zsh ksh csh tcsh perl busybox srun sbatch mpirun mpiexec orterun prterun
          mpiexec.hydra apptainer singularity enroot podman docker conda mamba micromamba uv pixi
          poetry numactl taskset nice nohup time timeout stdbuf sudo nsys ncu gdb
          """
              .split("\\s"));

  /**
   * Follows a command.
   *
   * @throws BadInput if its program is missing or damaged
   */
  public static Program of(List<String> command, JobContext job) {
    if (command.size() > 1
        && Paths.name(command.get(0)).equals("nohup")
        && !command.get(1).startsWith("-")) {
      return of(command.subList(1, command.size()), job);
    }
    String path = locate(command.get(0), job);
    try {
      Optional<Program> started = throughMpirun(path, command, job);
      return started.isPresent()
          ? started.get()
          : follow(path, path, command.subList(1, command.size()), job, MOST_STEPS);
    } catch (Unreadable e) {
      if (e.kind() != Unreadable.Cause.TIMED_OUT) {
        throw new BadInput(e.getMessage());
      }
      return notFollowed(path, e.getMessage(), job);
    }
  }

  /** The program that an mpirun would start, if that can be told. */
  private static Optional<Program> throughMpirun(String path, List<String> command, JobContext job)
      throws Unreadable {
    String name = Paths.name(path);
    Entry file =
        name.matches("(mpirun|mpiexec).*|orterun") ? job.root().resolve(path).orElse(null) : null;
    if (file == null) {
      return Optional.empty();
    }
    try {
      return MpirunCommand.of(command.get(0), file.path(), command.subList(1, command.size()), job)
          .map(mpirun -> Prefix.innermost(mpirun.inner(), job.with(mpirun.variables())))
          .map(rank -> of(rank.words(), rank.job()));
    } catch (BadInput e) {
      // The program may be built later, or lie only on the hosts that the command names.
      return Optional.of(notFollowed(path, String.valueOf(e.getMessage()), job));
    }
  }

  private static Program notFollowed(String path, String reason, JobContext job) {
    return new Program(path, null, null, reason, job);
  }

  static String locate(String name, JobContext job) {
    if (name.contains("/")) {
      return job.path(name.startsWith("./") ? name.substring(2) : name);
    }
    for (String folder :
        job.environment().getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin").split(":", -1)) {
      String path = Paths.join(job.path(folder), name);
      if (job.root().find(path).filter(entry -> entry.isFile() && entry.executable()).isPresent()) {
        return path;
      }
    }
    // srun looks in the working folder too.
    if (job.root().has(job.path(name))) {
      return job.path(name);
    }
    throw new BadInput(name + ": no such program on PATH");
  }

  private static Program follow(
      String named, String path, List<String> arguments, JobContext job, int steps)
      throws Unreadable {
    Entry file =
        job.root()
            .resolve(path)
            .orElseThrow(() -> new BadInput(path + ": no such file or directory"));
    String name = Paths.name(path);
    if (steps == 0 || WRAPPERS.contains(name) || WRAPPERS.contains(Paths.name(file.path()))) {
      String what = named.equals(path) ? " starts another program" : " is a " + name + " script";
      return notFollowed(
          named, named + what + ", which cannot be followed; name the program itself", job);
    }
    if (name.equals("env")) {
      return throughEnv(named.equals(path) ? null : named, arguments, job, steps);
    }
    if (ElfFile.isElf(job.root().open(file))) {
      Library executable = Library.open(job.root(), file);
      if (executable.elf().arch() == null) {
        throw new BadInput(path + ": it is built for neither x86-64 nor aarch64");
      }
      boolean isPython =
          Python.isInterpreter(name) || Python.isInterpreter(Paths.name(file.path()));
      Python python = isPython ? new Python(path, file.path(), arguments, job) : null;
      return new Program(named, executable, python, null, job);
    }
    List<String> interpreter = interpreter(job.root().text(path, 1024).orElse(""), name);
    if (interpreter.isEmpty()) {
      return notFollowed(
          named, path + " is neither an ELF program nor a script with a #! line", job);
    }
    List<String> passed = new ArrayList<>(interpreter.subList(1, interpreter.size()));
    passed.add(path);
    passed.addAll(arguments);
    String next = Paths.name(interpreter.get(0));
    if (WRAPPERS.contains(next)) {
      String advice = " script, which cannot be followed; name the program that it starts";
      return notFollowed(named, path + " is a " + next + advice, job);
    }
    // A capture need not have env itself.
    return next.equals("env")
        ? throughEnv(named, passed, job, steps)
        : follow(named, locate(interpreter.get(0), job), passed, job, steps - 1);
  }

  private static List<String> interpreter(String start, String name) {
    String[] lines = start.split("\n", 3);
    // pip starts a script through sh where the interpreter's path is too long for a #! line.
    if (lines.length > 1 && lines[1].startsWith("'''exec' ")) {
      String command = lines[1].substring("'''exec' ".length());
      return List.of(command.replaceFirst(" \"\\$0\".*", "").replaceAll("[\"']", ""));
    }
    if (start.startsWith("#!") && !lines[0].substring(2).isBlank()) {
      return List.of(lines[0].substring(2).strip().split("\\s+"));
    }
    return name.endsWith(".py") ? List.of("python3") : List.of();
  }

  /** {@code named} is null where env is itself the command. */
  private static Program throughEnv(
      @Nullable String named, List<String> arguments, JobContext job, int steps) throws Unreadable {
    String shown = Objects.requireNonNullElse(named, "env");
    Map<String, String> variables = new HashMap<>(job.environment());
    for (int i = 0; i < arguments.size(); i++) {
      String word = arguments.get(i);
      if (word.equals("-i") || word.equals("-") || word.equals("--ignore-environment")) {
        variables.clear();
      } else if (word.equals("-u") && i + 1 < arguments.size()) {
        variables.remove(arguments.get(++i));
      } else if (word.startsWith("-") && !word.equals("-S") && !word.equals("--")) {
        return notFollowed(shown, "env's option " + word + " cannot be followed", job);
      } else if (word.indexOf('=') > 0) {
        variables.put(word.substring(0, word.indexOf('=')), word.substring(word.indexOf('=') + 1));
      } else if (!word.startsWith("-")) {
        JobContext changed = job.with(variables);
        String path = locate(word, changed);
        List<String> rest = arguments.subList(i + 1, arguments.size());
        return follow(Objects.requireNonNullElse(named, path), path, rest, changed, steps - 1);
      }
    }
    return notFollowed(shown, "env is given no program", job);
  }
}
