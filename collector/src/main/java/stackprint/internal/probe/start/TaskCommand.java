package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/**
 * What is left of a command behind srun, {@code sh -c}, and wrappers such as time and taskset. Each
 * is taken off only if it is certain what it would start.
 */
public final class TaskCommand {
  private static final int MOST_LAYERS = 8;

  /** For each wrapper, a pattern for the words between it and its program. */
  private static final Map<String, String> WRAPPERS =
      Map.of(
          "time", "(-[vp] )*",
          "nice", "(-n ?-?\\d+ |-\\d+ )?",
          "stdbuf", "(-[ioe] ?[L0] )+",
          "timeout", "\\d+[smhd]? ",
          "taskset", "(-c|--cpu-list) [\\d,-]+ ",
          "numactl", "(--(physcpubind|interleave|membind|preferred)=\\S+ |-l |--localalloc )+");

  private static final int MOST_WRAPPER_WORDS = 6;

  private final JobContext outer;
  private List<String> words;
  private JobContext job;
  private @Nullable LaunchCommand srun;
  private @Nullable PlannedStep step;
  private boolean throughShell;
  private int listedCpus;
  private final Map<String, String> facts = new HashMap<>();

  private TaskCommand(List<String> words, JobContext job) {
    this.words = words;
    this.job = job;
    outer = job;
  }

  /** The command as it stands. */
  public static TaskCommand whole(List<String> command, JobContext job) {
    return new TaskCommand(command, job);
  }

  /** The command with all the layers off that can be taken off. */
  public static TaskCommand inner(List<String> command, JobContext job) {
    TaskCommand task = new TaskCommand(command, job);
    int layers = 0;
    while (layers < MOST_LAYERS && task.words.size() > 1 && task.unwrap()) {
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

  /** The facts about what was taken off, which stand beside the command's options. */
  Map<String, String> facts() {
    Map<String, String> all = new HashMap<>(facts);
    new ProgramFile(job, words.get(0))
        .obstacle()
        .filter("dos-line-ends"::equals)
        .ifPresent(word -> all.put("unstartable", word));
    if (srun != null) {
      all.putAll(new SrunRequest(outer, srun.ownWords()).read());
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
    return step == null || ofCaller == null ? ofCaller : Integer.valueOf(step.cpusOfTask(ofCaller));
  }

  private boolean unwrap() {
    String name = Paths.name(words.get(0));
    if (name.equals("srun")) {
      return unwrapSrun();
    }
    if (name.matches("(ba|da)?sh") && words.size() == 3 && words.get(1).equals("-c")) {
      return ShellCommand.words(words.get(2), job.environment())
          .filter(this::unwrapShell)
          .isPresent();
    }
    String own = WRAPPERS.get(name);
    for (int end = 1; own != null && end < Math.min(words.size(), MOST_WRAPPER_WORDS); end++) {
      String between = end == 1 ? "" : String.join(" ", words.subList(1, end)) + " ";
      if (between.matches(own) && moveTo(words.subList(end, words.size()), job)) {
        noteCpus(between.replaceFirst("^(?:.*physcpubind=|-c |--cpu-list )([\\d,-]+) .*", "$1"));
        return true;
      }
    }
    return false;
  }

  private boolean unwrapSrun() {
    SrunOptions options = SrunOptions.of(words.subList(1, words.size()));
    PlannedStep planned = PlannedStep.of(options, job).orElse(null);
    LaunchCommand launch = new LaunchCommand(words);
    if (planned == null) {
      return false;
    }
    Optional<String> obstacle = new ProgramFile(job, options.rest().get(0)).obstacle();
    obstacle.ifPresent(word -> facts.put("unstartable", word));
    if (obstacle.isPresent() || !moveTo(options.rest(), job.with(planned.variables()))) {
      return false;
    }
    srun = launch;
    step = planned;
    listedCpus = 0;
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
    if (new ProgramFile(next, command.get(0)).find().isEmpty()) {
      return false;
    }
    words = command;
    job = next;
    return true;
  }
}
