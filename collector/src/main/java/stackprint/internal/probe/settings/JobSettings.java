package stackprint.internal.probe.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.config.Config;
import stackprint.internal.model.settings.AllowList;
import stackprint.internal.model.settings.ConfLine;
import stackprint.internal.model.settings.Launch;
import stackprint.internal.model.settings.Limits;
import stackprint.internal.model.settings.NamedFile;
import stackprint.internal.model.settings.Settings;
import stackprint.internal.model.value.Digest;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Numbers;
import stackprint.internal.probe.files.Unreadable;

/** Gathers what a job tells its libraries, and the limits that it runs under. */
public final class JobSettings {
  /** Marks the variables of a step that is only predicted, and so lacks those of its PMI. */
  public static final String PLANNED_STEP = "STACKPRINT_PLANNED_STEP";

  private static final List<String> XML_FILES = List.of("NCCL_TOPO_FILE", "NCCL_GRAPH_FILE");
  private static final List<String> FILES =
      List.of("NCCL_TOPO_FILE", "NCCL_GRAPH_FILE", "NCCL_CONF_FILE", "NCCL_TUNER_CONFIG_FILE");

  /** Set by Open MPI's mpirun, Hydra, MVAPICH's mpirun_rsh and Flux. */
  private static final List<String> OTHER_LAUNCHERS =
      List.of("OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS", "MPIRUN_RSH_LAUNCH", "FLUX_TASK_RANK");

  private static final long GIB = 1L << 30;
  private static final int MOST_XML = 4 << 20;
  private static final int MOST_MODULES = 256;

  private JobSettings() {}

  /** If {@code image} is null, it is whichever the job is found to run in. */
  public static Settings read(
      JobContext job,
      List<ConfLine> conf,
      @Nullable String program,
      @Nullable String unfollowed,
      @Nullable String image) {
    Map<String, String> variables = AllowList.ofStack(job.environment());
    Settings told = new Settings(variables, conf, Map.of(), Limits.UNKNOWN, Launch.UNKNOWN);
    Map<String, NamedFile> files = new HashMap<>();
    for (String name : FILES) {
      String path = told.value(name).orElse("");
      if (!path.isEmpty()) {
        files.put(name, namedFile(job, job.path(path), XML_FILES.contains(name)));
      }
    }
    List<String> modules = new ArrayList<>();
    for (String module : job.variable("LOADEDMODULES").split(":")) {
      if (!module.isEmpty() && modules.size() < MOST_MODULES) {
        modules.add(module);
      }
    }
    Launch launch =
        new Launch(
            program,
            unfollowed,
            pmi(job),
            image == null ? ContainerImage.of(job).orElse(null) : image,
            modules);
    return new Settings(variables, conf, files, limits(job), launch);
  }

  private static NamedFile namedFile(JobContext job, String path, boolean xml) {
    try {
      if (job.root().resolve(path).map(Entry::type).orElse(null) == Entry.Type.SPECIAL) {
        // Such as /dev/null, which people name to switch a file off.
        return new NamedFile(NamedFile.State.PRESENT, null, null);
      }
      Optional<byte[]> bytes = job.root().read(path, xml ? MOST_XML : 1);
      if (bytes.isEmpty()) {
        boolean leftOut = job.captured() && Paths.under(path, "/dev");
        return new NamedFile(leftOut ? null : NamedFile.State.MISSING, null, null);
      } else if (!xml) {
        return new NamedFile(NamedFile.State.PRESENT, null, null);
      }
      long gpus =
          Pattern.compile("<gpu\\b[^>]*\\bdev=\"(\\w+)\"")
              .matcher(new String(bytes.get(), UTF_8))
              .results()
              .map(found -> found.group(1))
              .distinct()
              .count();
      return new NamedFile(
          NamedFile.State.PRESENT, Digest.of(bytes.get()), gpus == 0 ? null : (int) gpus);
    } catch (Unreadable e) {
      return new NamedFile(
          e.kind() == Unreadable.Cause.TIMED_OUT ? null : NamedFile.State.UNREADABLE, null, null);
    }
  }

  /** Which PMI Slurm offers, judged from the variables that each kind sets. Null under mpirun. */
  private static @Nullable String pmi(JobContext job) {
    Map<String, String> set = job.environment();
    if (OTHER_LAUNCHERS.stream().anyMatch(set::containsKey)) {
      return null;
    }
    if (set.containsKey("SLURM_STEP_NUM_TASKS") && !set.containsKey(PLANNED_STEP)) {
      if (set.containsKey("PMIX_RANK")) {
        return "pmix";
      } else if (set.containsKey("PMI_CONTROL_PORT")) {
        return "cray_shasta";
      }
      return set.containsKey("PMI_FD") ? "pmi2" : "none";
    }
    if (set.containsKey("SLURM_MPI_TYPE")) {
      return job.variable("SLURM_MPI_TYPE");
    }
    return Config.slurmConfs(set).stream()
        .flatMap(file -> job.root().text(job.path(file), 1 << 20).stream())
        .findFirst()
        .flatMap(text -> mpiDefault(text, set.containsKey(PLANNED_STEP)))
        .orElse(null);
  }

  /** Slurm's default is none, but an included file may have the setting. */
  private static Optional<String> mpiDefault(String conf, boolean bySrun) {
    Matcher found = Pattern.compile("(?im)^\\s*MpiDefault\\s*=\\s*(\\w+)").matcher(conf);
    if (found.find()) {
      return Optional.of(found.group(1));
    }
    return bySrun && !Pattern.compile("(?im)^\\s*(Include|CliFilter)").matcher(conf).find()
        ? Optional.of("none")
        : Optional.empty();
  }

  private static Limits limits(JobContext job) {
    List<String> table = job.limits();
    Optional<Long> shm = capacity(job, "/dev/shm");
    // /dev/shm is rounded down: it defaults to half the memory, which varies by a few pages.
    return new Limits(
        softLimit(table, "Max locked memory"),
        softLimit(table, "Max stack size"),
        shm.map(size -> size > GIB ? Long.highestOneBit(size) : size).orElse(null));
  }

  /** From the lines of /proc/PID/limits. */
  public static @Nullable Long softLimit(List<String> table, String name) {
    for (String line : table) {
      if (line.startsWith(name)) {
        String value = line.substring(name.length()).strip().split(" ")[0];
        return value.equals("unlimited")
            ? Long.valueOf(Limits.UNLIMITED)
            : Numbers.parse(value).orElse(null);
      }
    }
    return null;
  }

  /**
   * The size of a folder's file system. A capture shows it only for a tmpfs mounted right there.
   */
  public static Optional<Long> capacity(JobContext job, String folder) {
    return job.captured() ? mountedSize(job, folder) : job.root().capacity(folder);
  }

  /** The last mount on a folder is the one on top. */
  private static Optional<Long> mountedSize(JobContext job, String folder) {
    Optional<Long> size = Optional.empty();
    Pattern mount =
        Pattern.compile(
            " " + Pattern.quote(folder) + " .*\\bsize=(\\d{1,15})([kmg]?)\\b",
            Pattern.CASE_INSENSITIVE);
    for (String table :
        List.of("/proc/mounts", job.proc() + "/mounts", job.proc() + "/mountinfo")) {
      for (String line : job.kernel().lines(table)) {
        Matcher found = mount.matcher(line);
        if (found.find()) {
          int power = List.of("", "k", "m", "g").indexOf(found.group(2).toLowerCase(Locale.ROOT));
          size = Optional.of(Long.parseLong(found.group(1)) << (10 * power));
        }
      }
    }
    return size;
  }
}
