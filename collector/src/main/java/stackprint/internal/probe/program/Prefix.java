package stackprint.internal.probe.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/**
 * What follows a command such as time, env, conda run or a site's launcher.
 *
 * @param job with the variables and the folder that the words would get
 * @param launches whether they start as ranks whose number and places are not known
 */
public record Prefix(List<String> words, JobContext job, boolean launches) {
  private static final int MOST_LAYERS = 8;

  /** Empty unless the command starts with a prefix whose options are all understood. */
  public static Optional<Prefix> of(List<String> command, JobContext job) {
    String name = Paths.name(command.get(0));
    if (name.equals("env")) {
      return ofEnv(command, job);
    }
    if (name.matches("conda|mamba|micromamba")) {
      return ofConda(command, job);
    }
    return Table.read(Prefix.class, "prefixes.tsv").stream()
        .filter(row -> List.of(row.get("names").split(",")).contains(name))
        .findFirst()
        .flatMap(row -> ofListed(row, command, job));
  }

  /** A rank's command, without the prefixes and wrapper scripts that can be taken off. */
  static Prefix innermost(List<String> command, JobContext job) {
    Prefix inner = new Prefix(command, job, false);
    for (int layers = 0; layers < MOST_LAYERS; layers++) {
      Optional<Prefix> next = WrapperScript.follow(inner.words, inner.job);
      next = next.isPresent() ? next : of(inner.words, inner.job);
      if (next.isEmpty() || next.get().launches) {
        break;
      }
      inner = next.get();
    }
    return inner;
  }

  private static Optional<Prefix> ofListed(Table.Row row, List<String> command, JobContext job) {
    boolean awaitsFirst = !row.get("first").isEmpty();
    for (int at = 1; at < command.size(); at++) {
      String word = command.get(at);
      if (awaitsFirst && word.matches(row.get("first"))) {
        awaitsFirst = false;
      } else if (word.split("=", 2)[0].matches(row.get("options"))) {
        at += word.contains("=") ? 0 : 1;
      } else if (!word.matches(row.get("flags")) && !word.equals("--")) {
        return awaitsFirst ? Optional.empty() : from(at, command, job, row.get("launches"));
      }
    }
    return Optional.empty();
  }

  private static Optional<Prefix> from(
      int at, List<String> command, JobContext job, String launches) {
    return at < command.size() && !command.get(at).matches("(?s)[-+].*") && !command.contains(":")
        ? Optional.of(new Prefix(command.subList(at, command.size()), job, !launches.isEmpty()))
        : Optional.empty();
  }

  private static Optional<Prefix> ofEnv(List<String> command, JobContext job) {
    Map<String, String> variables = new HashMap<>(job.environment());
    int at = 1;
    for (; at + 1 < command.size() && command.get(at).matches("(?s)\\w+=.*|-u"); at++) {
      String[] halves = command.get(at).split("=", 2);
      if (halves.length > 1) {
        variables.put(halves[0], halves[1]);
      } else {
        variables.remove(command.get(++at));
      }
    }
    return from(at, command, job.with(variables), "");
  }

  private static Optional<Prefix> ofConda(List<String> whole, JobContext job) {
    List<String> command =
        whole.stream().filter(word -> !word.matches("--no-capture-output|--live-stream")).toList();
    if (command.size() < 5
        || !command.get(1).equals("run")
        || !command.get(2).matches("-[np]|--name|--prefix")) {
      return Optional.empty();
    }
    String name = command.get(3);
    Activation activation = new Activation(job);
    Optional<String> folder =
        command.get(2).contains("p")
            ? activation.onlyPlain(Stream.of(job.path(name)))
            : activation.named(Activation.installationOf(job.variable("CONDA_EXE")), name);
    if (folder.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> variables = new HashMap<>(job.environment());
    variables.putAll(
        Activation.conda(folder.get(), job.variable("PATH"), job.variable("CONDA_PREFIX")));
    return from(4, command, job.with(variables), "");
  }
}
