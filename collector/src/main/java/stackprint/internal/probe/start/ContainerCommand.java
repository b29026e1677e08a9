package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/**
 * A command that starts an Apptainer or Singularity container. From {@code apptainer exec --help}.
 *
 * @param options the runtime's own, with their values
 * @param inner what runs in the container
 */
record ContainerCommand(String runtime, List<String> options, String image, List<String> inner) {
  private static final String TAKES_VALUE =
      "-[a-zA-Z]*[BHSWo]|--(bind|mount|home|scratch|workdir|overlay|env|env-file|pwd|cwd|app|dns"
          + "|hostname|network|network-args|security|fusemount|add-caps|drop-caps|no-mount|cpus"
          + "|memory|cpuset-cpus|cpuset-mems|apply-cgroups|device|cdi-dirs|authfile|pem-path)";

  static Optional<ContainerCommand> of(List<String> words) {
    if (words.isEmpty() || !Paths.name(words.get(0)).matches("apptainer|singularity")) {
      return Optional.empty();
    }
    int at = 1;
    while (at < words.size() && words.get(at).startsWith("-")) {
      at++;
    }
    if (at == words.size() || !words.get(at).matches("exec|run")) {
      return Optional.empty();
    }
    int first = ++at;
    while (at < words.size() && words.get(at).startsWith("-")) {
      at += words.get(at).matches(TAKES_VALUE) ? 2 : 1;
    }
    // An instance keeps the options that it was started with.
    return at >= words.size() || words.get(at).startsWith("instance:")
        ? Optional.empty()
        : Optional.of(
            new ContainerCommand(
                words.get(0),
                words.subList(first, at),
                words.get(at),
                words.subList(at + 1, words.size())));
  }

  /**
   * Whether the variables that give a process its rank are set outside the container, and not
   * passed in.
   */
  boolean dropsRank(JobContext job) {
    List<String> settings = settings(job);
    return Stream.of("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
            .anyMatch(job.environment()::containsKey)
        && has(settings, "-[cefilpquw]*[eC][cefilpquw]*|--(cleanenv|containall|compat)")
        && !has(settings, "(?s)--env-file.*|.*(PMI|RANK|PROCID).*");
  }

  /** Whether nothing brings NVIDIA's libraries in. That is not known without the site's file. */
  boolean lacksDriver(JobContext job, String runtimeFile) {
    if (has(settings(job), "(?is)--nv.*|--device.*|--containlibs.*|.*(libcuda|nvidia|/lib64).*")) {
      return false;
    }
    String prefix = Paths.parent(Paths.parent(runtimeFile));
    String name = Paths.name(runtimeFile);
    String conf = (prefix.equals("/usr") ? "" : prefix) + "/etc/" + name + "/" + name + ".conf";
    String brings = "^\\s*(always use nv\\s*=\\s*yes|bind path.*(?:libcuda|nvidia|/lib64))";
    return job.root().has(conf) && job.root().match(conf, brings).isEmpty();
  }

  /** Whether it gets a user namespace of its own, as it does where the runtime is not setuid. */
  boolean hasOwnUsers(JobContext job, String runtimeFile) {
    List<String> settings = settings(job);
    String helpers =
        Paths.parent(Paths.parent(runtimeFile)) + "/libexec/" + Paths.name(runtimeFile) + "/bin/";
    return !has(settings, "--sharens")
        && (has(settings, "-u|--userns")
            || (job.root().has(helpers + "starter") && !job.root().has(helpers + "starter-suid")));
  }

  boolean hasOwnPids(JobContext job) {
    List<String> settings = settings(job);
    return has(settings, "-[cefilquw]*[pC][cefilpquw]*|--(pid|containall)")
        && !has(settings, "--sharens|--no-pid");
  }

  /** Whether it gets its own /tmp and /dev/shm, where the ranks of a node would meet. */
  boolean hidesPeers(JobContext job) {
    List<String> settings = settings(job);
    return has(settings, "-c|--contain") && !has(settings, "(?s)--sharens|.*/dev\\b.*");
  }

  /** The options, with those that variables such as APPTAINER_NV stand for. */
  private List<String> settings(JobContext job) {
    List<String> all = new ArrayList<>(options);
    job.environment()
        .forEach(
            (name, value) -> {
              String option = name.replaceFirst("^(APPTAINER|SINGULARITY)(ENV)?_", "");
              if (!option.equals(name)
                  && (name.contains("ENV_") || !value.matches("(?i)0|false|"))) {
                all.add("--" + option.toLowerCase(Locale.ROOT).replace('_', '-'));
                all.add(option + "=" + value);
              }
            });
    return all;
  }

  private static boolean has(List<String> settings, String pattern) {
    return settings.stream().anyMatch(word -> word.matches(pattern));
  }
}
