package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.program.Prefix;
import stackprint.internal.probe.program.WrapperScript;
import stackprint.internal.probe.settings.JobContext;

/**
 * What is left of a command behind srun, {@code sh -c}, wrapper scripts, and prefixes such as time.
 * Each is taken off only if it is certain what it would start.
 */
public final class TaskCommand {
  private static final int MOST_LAYERS = 8;

  private final JobContext outer;
  private final List<String> given;
  private List<String> words;
  private JobContext job;
  private JobContext srunsCaller;
  private @Nullable LaunchCommand srun;
  private @Nullable PlannedStep step;
  private @Nullable String otherLauncher;
  private boolean throughShell;
  private boolean throughScript;
  private boolean rebound;
  private int listedCpus;
  private final Map<String, String> facts = new HashMap<>();

  private TaskCommand(List<String> words, JobContext job) {
    this.words = words;
    this.job = job;
    given = words;
    outer = job;
    srunsCaller = job;
  }

  /** The command as it stands. */
  public static TaskCommand whole(List<String> command, JobContext job) {
    return new TaskCommand(command, job);
  }

  /** The command with all the layers off that can be taken off. */
  public static TaskCommand inner(List<String> command, JobContext job) {
    TaskCommand task = new TaskCommand(command, job);
    int layers = 0;
    while (layers < MOST_LAYERS && !task.words.isEmpty() && task.unwrap()) {
      layers++;
    }
    return task;
  }

  public List<String> words() {
    return words;
  }

  /** With the variables that the command would get. */
  public JobContext job() {
    return job;
  }

  /** With the variables of whatever runs the whole command. */
  JobContext caller() {
    return outer;
  }

  /** The srun that was taken off. */
  Optional<LaunchCommand> srun() {
    return Optional.ofNullable(srun);
  }

  /** The launcher that was taken off, if the number and places of its ranks are not known. */
  Optional<String> otherLauncher() {
    return Optional.ofNullable(otherLauncher);
  }

  /**
   * Whether the command is to find the files as they are here and now. A login node has other files
   * than a job's node, and a wrapper script may make some.
   */
  boolean seesTheseFiles() {
    return !outer.variable("SLURM_PROCID").isEmpty() && otherLauncher == null && !throughScript;
  }

  /** The whole command, with nothing taken off. */
  List<String> given() {
    return given;
  }

  /** The facts about what was taken off, which stand beside the command's options. */
  Map<String, String> facts() {
    Map<String, String> all = new HashMap<>(facts);
    new ProgramFile(job, words.get(0))
        .obstacle()
        .filter("dos-line-ends"::equals)
        .ifPresent(word -> all.put("unstartable", word));
    if (srun != null) {
      all.putAll(new SrunRequest(srunsCaller, srun.ownWords()).read());
      all.put("srun", "yes");
      Optional.ofNullable(srun.options().get("mpi")).ifPresent(mpi -> all.put("mpi", mpi));
      Optional.ofNullable(srun.options().get("export")).ifPresent(to -> all.put("export", to));
    }
    return all;
  }

  /** How many CPUs the command may run on, if its caller may run on {@code ofCaller}. */
  @Nullable Integer cpus(@Nullable Integer ofCaller) {
    if (listedCpus > 0) {
      return listedCpus;
    }
    if (otherLauncher != null || rebound) {
      return null;
    }
    return step == null || ofCaller == null ? ofCaller : Integer.valueOf(step.cpusOfTask(ofCaller));
  }

  private boolean unwrap() {
    String name = Paths.name(words.get(0));
    if (name.matches("srun|mpirun.*|mpiexec.*")) {
      job = AllocationShell.forLauncher(job);
    }
    if (name.equals("srun")) {
      return unwrapSrun();
    }
    if (name.matches("(ba|da)?sh") && words.size() == 3 && words.get(1).equals("-c")) {
      return ShellCommand.words(words.get(2), job.environment())
          .filter(this::unwrapShell)
          .isPresent();
    }
    Optional<Prefix> prefix = Prefix.of(words, job);
    // A launcher may itself be a script, whose own command says less than its name.
    return (prefix.filter(Prefix::launches).isEmpty() && unwrapScript())
        || prefix.filter(this::unwrapPrefix).isPresent();
  }

  /** A script with a faulty line stays, so that the line is reported. */
  private boolean unwrapScript() {
    Prefix inner = WrapperScript.follow(words, job).orElse(null);
    if (inner == null) {
      return false;
    }
    Optional<BatchScript> named = BatchScript.ofCommand(job, words);
    if (named.filter(one -> !ScriptNeeds.of(job, one.script(), words).isEmpty()).isPresent()
        || new ProgramFile(job, words.get(0)).obstacle().isPresent()
        || !moveTo(inner.words(), inner.job())) {
      return false;
    }
    throughShell = true;
    throughScript = true;
    return true;
  }

  private boolean unwrapPrefix(Prefix prefix) {
    String own = String.join(" ", words.subList(0, words.size() - prefix.words().size())) + " ";
    if (prefix.launches()) {
      return moveToRank(prefix.words());
    }
    boolean moved = moveTo(prefix.words(), prefix.job());
    if (moved && own.matches("(\\S*/)?(taskset|numactl) .*")) {
      rebound |= own.matches("(?s)\\S*taskset .*|.* (-[NC]|--\\w+bind)(?<!membind).*");
      noteCpus(own.replaceFirst("^.* (?:--physcpubind[= ]|-[cC] |--cpu-list )([\\d,-]+) .*", "$1"));
    }
    return moved;
  }

  /** What a second launcher does depends on where the first one puts it. */
  private boolean moveToRank(List<String> command) {
    String name = Paths.name(words.get(0));
    if (command.stream().anyMatch(LaunchCommand::isLauncher)) {
      return false;
    }
    Prefix wrapped = WrapperScript.follow(command, job).orElse(null);
    if ((wrapped != null && wrapped.words().stream().anyMatch(LaunchCommand::isLauncher))
        || !moveTo(command, job)) {
      return false;
    }
    otherLauncher = name;
    return true;
  }

  private boolean unwrapSrun() {
    SrunOptions options = SrunOptions.of(words.subList(1, words.size()));
    if (!PlannedStep.keepsEnvironment(options, job)) {
      return false;
    }
    PlannedStep planned = PlannedStep.of(options, job).orElse(null);
    LaunchCommand launch = new LaunchCommand(words);
    JobContext caller = job;
    Optional<String> obstacle = new ProgramFile(job, options.rest().get(0)).obstacle();
    obstacle.ifPresent(word -> facts.put("unstartable", word));
    if (obstacle.isPresent()
        || !(planned == null
            ? moveToRank(options.rest())
            : moveTo(options.rest(), job.with(planned.variables())))) {
      return false;
    }
    srun = launch;
    srunsCaller = caller;
    step = planned;
    listedCpus = 0;
    rebound = false;
    throughShell = false;
    return true;
  }

  private boolean unwrapShell(List<String> command) {
    Map<String, String> variables = new HashMap<>(job.environment());
    int at = 0;
    for (; at < command.size() && command.get(at).matches("(?s)\\w+=.*|exec"); at++) {
      String[] halves = command.get(at).split("=", 2);
      if (halves.length > 1) {
        variables.put(halves[0], halves[1]);
      }
    }
    throughShell = true;
    return at < command.size() && moveTo(command.subList(at, command.size()), job.with(variables));
  }

  /** A shell may work out a list for each task. Without one, all of srun's tasks get the same. */
  private void noteCpus(String list) {
    int count = JobResources.countOf(list);
    if (count > 0) {
      listedCpus = count;
      if (step != null && !throughShell) {
        facts.put("same-cpus", String.valueOf(count));
      }
    }
  }

  private boolean moveTo(List<String> command, JobContext next) {
    if (new ProgramFile(next, command.get(0)).find().isEmpty() && !command.get(0).equals("time")) {
      return false;
    }
    words = command;
    job = next;
    return true;
  }
}
