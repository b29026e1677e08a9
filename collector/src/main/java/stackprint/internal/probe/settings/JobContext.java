package stackprint.internal.probe.settings;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Root;

/**
 * A job's files, variables and working folder.
 *
 * @param proc the /proc folder, in {@code kernel}, of a process with the job's limits and user
 * @param captured whether the node is a copy of its regular files, and so lacks devices
 */
public record JobContext(
    Root root,
    Root kernel,
    String proc,
    boolean captured,
    Map<String, String> environment,
    String cwd) {
  /** Marks the variables of a command whose script first runs ulimit. */
  public static final String LIMITS_CHANGED = "STACKPRINT_LIMITS_CHANGED";

  /** The lines of /proc/PID/limits; none if the command will have other limits. */
  public List<String> limits() {
    return environment.containsKey(LIMITS_CHANGED) ? List.of() : kernel.lines(proc + "/limits");
  }

  /** Empty where it is unset. */
  public String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  /** A path that the job names, made absolute. */
  public String path(String path) {
    return Paths.join(cwd, path);
  }

  public JobContext with(Map<String, String> variables) {
    return new JobContext(root, kernel, proc, captured, variables, cwd);
  }

  public JobContext in(String folder) {
    return new JobContext(root, kernel, proc, captured, environment, folder);
  }

  Optional<String> uid() {
    for (String line : kernel.lines(proc + "/status")) {
      if (line.startsWith("Uid:\t")) {
        return Optional.of(line.split("\t")[1]);
      }
    }
    return Optional.empty();
  }
}
