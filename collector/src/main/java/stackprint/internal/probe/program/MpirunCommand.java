package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/**
 * The command that Open MPI's or Hydra's mpirun would start, and the variables that it would have.
 * An option that is not listed here may change either, so such a command is not followed.
 */
public record MpirunCommand(List<String> inner, Map<String, String> variables) {
  private static final String NO_VALUE =
      "oversubscribe|allow-run-as-root|use-hwthread-cpus|report-bindings|display-map|tag-output"
          + "|timestamp-output|prepend-rank|genvall|envall|verbose|v|q|l|bynode|byslot|nooversubscribe|display-allocation|merge-stderr-to-stdout|print-rank-map"
          + "|bind-to-(none|core|socket)|bycore|bysocket|display-devel-map|quiet|rr|ordered-output|disable-auto-cleanup";
  private static final String PLACEMENT =
      "bind-to|map-by|rank-by|host|hosts|H|hostfile|machinefile|f|iface|launcher|bootstrap|output-filename"
          + "|timeout|stdin|rmk|demux|launcher-exec|bootstrap-exec|binding|outfile-pattern|errfile-pattern";

  /** Open MPI 4.1 and 5.0 refuse these. */
  private static final String ONLY_OF_HYDRA =
      "ppn|perhost|genv|genvall|genvlist|envall|hosts|launcher|bootstrap|prepend-rank|iface|configfile";

  /** MPICH 4.0 and 5.0, and Intel MPI 2021.17, refuse these. */
  private static final String ONLY_OF_OPEN_MPI =
      "mca|x|oversubscribe|allow-run-as-root|use-hwthread-cpus|npernode|H|tag-output|display-map";

  /**
   * Reads the arguments of an mpirun.
   *
   * @param typed the launcher as the command names it
   * @param file the same with its symlinks resolved
   */
  static Optional<MpirunCommand> of(
      String typed, String file, List<String> typedWords, JobContext job) {
    String folder = Paths.parent(file);
    boolean openMpi = isOfOpenMpi(file, job);
    boolean known = openMpi || isHydra(file) || job.root().has(folder + "/mpiexec.hydra");
    List<String> arguments = withValuesApart(typedWords);
    // Inside a step, srun's own variables would be mixed with mpirun's.
    if (!known || arguments.contains(":") || !job.variable("SLURM_STEP_NUM_TASKS").isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> variables = new HashMap<>(job.environment());
    // Open MPI takes an absolute path to mpirun as its --prefix.
    if (openMpi && typed.startsWith("/") && !folder.equals("/usr/bin")) {
      variables.merge(
          "LD_LIBRARY_PATH", Paths.parent(folder) + "/lib", (old, own) -> own + ":" + old);
    }
    int ranks = 0;
    int onEachNode = 0;
    int at = 0;
    while (at + 1 < arguments.size() && arguments.get(at).startsWith("-")) {
      String option = arguments.get(at).replaceFirst("^--?", "");
      String value = arguments.get(at + 1);
      String second = at + 2 < arguments.size() ? arguments.get(at + 2) : "";
      int words = 2;
      if (option.matches(NO_VALUE)) {
        words = 1;
      } else if (option.matches("np|n") && count(value) > 0) {
        ranks = count(value);
      } else if (option.matches("N|npernode|ppn|perhost") && count(value) > 0) {
        onEachNode = count(value);
      } else if (option.equals("map-by") && value.matches("ppr:\\d{1,4}:node\\b.*")) {
        onEachNode = count(value.split(":", -1)[1]);
      } else if (option.matches("x|genv|env") && value.indexOf('=') > 0) {
        String[] halves = value.split("=", 2);
        variables.put(halves[0], halves[1]);
      } else if (option.matches("genv|env|g?mca")) {
        variables.put(option.endsWith("mca") ? "OMPI_MCA_" + value : value, second);
        words = 3;
      } else if (!option.equals("x") && !option.matches(PLACEMENT)) {
        return Optional.empty();
      }
      at += words;
    }
    MpirunHosts hosts = MpirunHosts.of(arguments.subList(0, Math.min(at, arguments.size())), job);
    if (ranks == 0) {
      int slots = hosts.slots() > 0 ? hosts.slots() : schedulersSlots(job);
      ranks = onEachNode > 0 ? onEachNode * hosts.count() : slots;
    }
    if (at >= arguments.size() || arguments.get(at).startsWith("-")) {
      return Optional.empty();
    }
    if (ranks <= 0) {
      return Optional.of(new MpirunCommand(arguments.subList(at, arguments.size()), variables));
    }
    // Some host gets at least the mean.
    int mean = hosts.count() > 0 ? Math.max(1, ranks / hosts.count()) : 1;
    int local = onEachNode > 0 ? Math.min(onEachNode, ranks) : mean;
    variables.put(openMpi ? "OMPI_COMM_WORLD_SIZE" : "PMI_SIZE", String.valueOf(ranks));
    variables.put(
        openMpi ? "OMPI_COMM_WORLD_LOCAL_SIZE" : "MPI_LOCALNRANKS", String.valueOf(local));
    return Optional.of(new MpirunCommand(arguments.subList(at, arguments.size()), variables));
  }

  /**
   * Debian keeps several MPIs in /usr/bin, so the real file's name says more than its neighbours.
   */
  public static boolean isOfOpenMpi(String file, JobContext job) {
    return Paths.name(file).matches("orterun|prte(run)?|.*\\.openmpi")
        || (!isHydra(file)
            && Stream.of("/ompi_info", "/orted")
                .map(Paths.parent(file)::concat)
                .anyMatch(job.root()::has));
  }

  /** The first option that belongs to the other family's mpirun, without its dashes. */
  public static Optional<String> foreignOption(String file, List<String> typed, JobContext job) {
    boolean openMpi = isOfOpenMpi(file, job);
    boolean ofIntel =
        !file.startsWith("/usr/bin/") && job.root().has(Paths.parent(file) + "/mpiexec.hydra");
    List<String> words = openMpi || isHydra(file) || ofIntel ? withValuesApart(typed) : List.of();
    for (int at = 0; at < words.size() && words.get(at).startsWith("-"); at++) {
      String option = words.get(at).replaceFirst("^--?", "");
      if (option.matches(openMpi ? ONLY_OF_HYDRA : ONLY_OF_OPEN_MPI)) {
        return Optional.of(option);
      }
      // After an option of unknown length, the program's own arguments cannot be told apart.
      if (option.matches("np|n|N|npernode|ppn|perhost|x|" + PLACEMENT)) {
        at++;
      } else if (!option.matches(NO_VALUE)) {
        break;
      }
    }
    return Optional.empty();
  }

  private static boolean isHydra(String file) {
    return Paths.name(file).matches(".*(hydra|mpich).*");
  }

  /** As Slurm, Torque, Grid Engine and LSF give them. */
  private static int schedulersSlots(JobContext job) {
    return Stream.of("SLURM_NTASKS", "PBS_NP", "NSLOTS", "LSB_DJOB_NUMPROC")
        .mapToInt(name -> count(job.variable(name)))
        .filter(slots -> slots > 0)
        .findFirst()
        .orElse(0);
  }

  /** --map-by=core is --map-by core. */
  private static List<String> withValuesApart(List<String> words) {
    List<String> apart = new ArrayList<>();
    for (String word : words) {
      boolean joined = word.matches("--(np?|npernode|" + PLACEMENT + ")=.+");
      apart.addAll(joined ? List.of(word.split("=", 2)) : List.of(word));
    }
    return apart;
  }

  private static int count(String text) {
    return text.matches("\\d{1,6}") ? Integer.parseInt(text) : 0;
  }
}
