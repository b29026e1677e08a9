package stackprint.internal.model.stack;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.python.UnmetRequirement;

/**
 * How a program is started. It is part of an {@link Identity}, and so is in no digest. A running
 * job has only {@code code} and the circumstances that are cheap to determine.
 *
 * @param launcher such as torchrun or mpirun, if the command is one
 * @param options the few options that count ranks or workers, and never their free text
 * @param code the marks of code-marks.tsv that the script has, each with a number or "yes"
 * @param cpus how many the process may run on
 * @param userSite imported packages in ~/.local, each with the version that it hides
 * @param nvcc the release of the CUDA compiler that extensions would be built with
 */
public record StartConditions(
    @Nullable String launcher,
    Map<String, String> options,
    Map<String, String> code,
    List<Circumstance> circumstances,
    @Nullable Integer cpus,
    List<UnusablePath> paths,
    List<UnmetRequirement> unmet,
    Map<String, String> userSite,
    @Nullable String nvcc) {
  public static final StartConditions UNKNOWN = running(Map.of(), List.of());

  public StartConditions {
    options = Fields.map(options);
    code = Fields.map(code);
    circumstances = Fields.list(circumstances);
    paths = Fields.list(paths);
    unmet = Fields.list(unmet);
    userSite = Fields.map(userSite);
  }

  /** Those of a job that has started. */
  public static StartConditions running(Map<String, String> code, List<Circumstance> found) {
    return new StartConditions(
        null, Map.of(), code, found, null, List.of(), List.of(), Map.of(), null);
  }

  public StartConditions withOption(String name, String value) {
    Map<String, String> more = new HashMap<>(options);
    more.put(name, value);
    return new StartConditions(
        launcher, more, code, circumstances, cpus, paths, unmet, userSite, nvcc);
  }

  public boolean has(Circumstance circumstance) {
    return circumstances.contains(circumstance);
  }
}
