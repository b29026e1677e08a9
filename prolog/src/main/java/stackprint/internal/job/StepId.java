package stackprint.internal.job;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The Slurm step that a process belongs to.
 *
 * @param job the job's id, or its SLUID, by which cgroups are named from Slurm 26.05
 * @param step a number, or batch, extern or interactive
 */
public record StepId(String job, String step) {
  private static final Pattern CGROUP =
      Pattern.compile("/(?:job_(\\d+)|(s[0-9A-Z]{13}))/step_([0-9a-z]+)");
  private static final Pattern TITLE = Pattern.compile("^slurmstepd: \\[(\\w+)\\.([0-9a-z]+)");

  /** From /proc/PID/cgroup, of either version. */
  static Optional<StepId> ofCgroups(String text) {
    Matcher found = CGROUP.matcher(text);
    return found.find()
        ? Optional.of(
            new StepId(found.group(1) != null ? found.group(1) : found.group(2), found.group(3)))
        : Optional.empty();
  }

  /** From the title that slurmstepd gives itself. */
  static Optional<StepId> ofTitle(String commandLine) {
    Matcher found = TITLE.matcher(commandLine);
    return found.find()
        ? Optional.of(new StepId(found.group(1), found.group(2)))
        : Optional.empty();
  }

  /** Whether srun started it. In any other step, SLURM_STEP_ variables are another job's. */
  public boolean numbered() {
    return Character.isDigit(step.charAt(0));
  }

  /**
   * A process's variables, without the sizes that a batch job inherits from the step that submitted
   * it. SLURM_STEP_ID stays, since it misleads Open MPI.
   */
  public Map<String, String> withoutOtherSteps(Map<String, String> variables) {
    Map<String, String> own = new HashMap<>(variables);
    if (step.equals("batch")) {
      own.keySet().removeIf(name -> name.matches("SLURM_(STEP_NUM_\\w+|PTY_PORT)"));
    }
    return own;
  }
}
