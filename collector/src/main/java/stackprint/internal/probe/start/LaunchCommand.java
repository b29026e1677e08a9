package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/** The launcher that a command names, and those of its options that launch-options.tsv lists. */
public final class LaunchCommand {
  private static final String ANY = "*";
  private static final int MOST_FILE_BYTES = 1 << 16;
  private static final Map<String, String> LAUNCHERS =
      Map.ofEntries(
          Map.entry("torchrun", "torchrun"),
          Map.entry("torch.distributed.run", "torchrun"),
          Map.entry("torch.distributed.launch", "torchrun"),
          Map.entry("accelerate", "accelerate"),
          Map.entry("deepspeed", "deepspeed"),
          Map.entry("mpirun", "mpirun"),
          Map.entry("mpiexec", "mpirun"),
          Map.entry("orterun", "mpirun"),
          Map.entry("srun", "srun"),
          Map.entry("vllm", "vllm"),
          Map.entry("vllm.entrypoints.openai.api_server", "vllm"),
          Map.entry("horovodrun", "horovodrun"),
          Map.entry("sglang.launch_server", "sglang"));

  /** How LAMMPS, AMReX, PIConGPU, PETSc and the OSU benchmarks are told to give MPI GPU buffers. */
  private static final String GPU_BUFFERS =
      "(?s).*( (gpu|cuda)/aware (on|yes)| amrex\\.use_gpu_aware_mpi=(1|true)| --mpiDirect"
          + "|\\bosu_\\w+ (.* )?(D [DH]|H D|-d (cuda|rocm))| -use_gpu_aware_mpi (1|true))( .*)?";

  /** Words among mpirun's options that change how many ranks it has room for. */
  private static final String LIFTS_SLOTS =
      "(?i).*(oversubscribe|hwthread|hwtcpus).*|(rmaps|ras|plm).*";

  private final @Nullable ContainerCommand container;
  private final boolean asksGpuBuffers;
  private final boolean startsWithNohup;
  private @Nullable String launcher;
  private String launcherWord = "";
  private final List<String> ownWords = new ArrayList<>();
  private final Map<String, String> values = new HashMap<>();
  private final Map<String, String> recorded = new HashMap<>();

  /** A launcher counts only as the program itself, or after env, nohup, Python or Apptainer. */
  public LaunchCommand(List<String> whole) {
    container = ContainerCommand.of(whole.subList(programAt(whole), whole.size())).orElse(null);
    asksGpuBuffers = String.join(" ", whole).matches(GPU_BUFFERS);
    startsWithNohup = !whole.isEmpty() && Paths.name(whole.get(0)).equals("nohup");
    List<String> command = container == null ? whole : container.inner();
    int start = programAt(command);
    if (start < command.size()) {
      launcherWord = command.get(start);
      launcher = launcherOf(launcherWord);
    }
    boolean own = launcher != null;
    for (int i = start + 1; i < command.size(); i++) {
      String word = command.get(i);
      own &= !word.endsWith(".py") && !(word.equals("-m") && "torchrun".equals(launcher));
      own &= !("horovodrun".equals(launcher) && word.matches("(.*/)?python.*"));
      // An MPI launcher's own options end at the program, which may have a -n too.
      own &= !("mpirun".equals(launcher) && isMpirunsProgram(command, i));
      if (own) {
        ownWords.add(word);
      }
      // -j48 is -j 48.
      String[] halves = word.replaceFirst("^(-[jnN])(\\d+)$", "$1=$2").split("=", 2);
      String next = i + 1 < command.size() ? command.get(i + 1) : "";
      if (word.startsWith("-")) {
        String name = halves[0].replaceFirst("^--?", "").replace('_', '-');
        String value = halves.length > 1 ? halves[1] : next;
        add(own ? String.valueOf(launcher) : ANY, name, value);
        if (launcher == null) {
          add(Paths.name(launcherWord), name, value);
        }
      }
    }
    if ("mpirun".equals(launcher) && liftsSlots()) {
      recorded.put("own-slots", "yes");
    }
  }

  static boolean isLauncher(String word) {
    return launcherOf(word) != null;
  }

  private static @Nullable String launcherOf(String word) {
    return LAUNCHERS.get(Paths.name(word).replaceFirst("^(mpirun|mpiexec)\\..*", "$1"));
  }

  /** It is a path, or else a word that is neither an option nor an option's value. */
  private static boolean isMpirunsProgram(List<String> command, int at) {
    String word = command.get(at);
    String before = command.get(at - 1);
    if (word.startsWith("-")
        || (at > 1 && command.get(at - 2).matches("--?(\\w*mca|g?env)") && !before.contains("="))) {
      return false;
    }
    return !before.startsWith("-")
        || (word.matches(".*/.*|python.*") && !before.matches("-.*(file|prefix|dir|x)|-f"));
  }

  private static int programAt(List<String> command) {
    int start = 0;
    while (start < command.size()
        && command.get(start).matches("(?s)(.*/)?(env|nohup|python[\\d.]*)|-\\w+|\\w+=.*")) {
      start++;
    }
    return start;
  }

  /**
   * Fills in what the command leaves unset from Accelerate's settings file, if the command names
   * one.
   */
  void addAccelerateFile(JobContext job) {
    String file = values.get("config-file");
    if (file == null || container != null) {
      return;
    }
    String text = job.root().text(job.path(file), MOST_FILE_BYTES).orElse("");
    // With any other launcher than the standard one, DeepSpeed starts the nodes itself.
    if (!text.contains("LOCAL_MACHINE")
        || text.matches("(?s).*deepspeed_multinode_launcher:(?![ '\"]*standard).*")) {
      return;
    }
    // The address is often a placeholder. Outside a step, a rank would hide that srun is missing.
    String ignored =
        job.variable("SLURM_STEP_NUM_TASKS").isEmpty()
            ? "main_process_ip|machine_rank"
            : "main_process_ip";
    Matcher setting = Pattern.compile("(?m)^(\\w+): *['\"]?([\\w.-]+)").matcher(text);
    while (setting.find()) {
      if (!setting.group(2).equals("null") && !setting.group(1).matches(ignored)) {
        add("accelerate", setting.group(1).replace('_', '-'), setting.group(2));
      }
    }
    recorded.remove("config-file");
  }

  /** Whether it is DeepSpeed's launcher, which would reach the hosts in its file through pdsh. */
  boolean needsPdsh(JobContext job) {
    String file = values.get("hostfile");
    return file != null
        && container == null
        && !recorded.containsKey("own-hosts")
        && !"1".equals(values.get("hosts-used"))
        && values.getOrDefault("remote-launcher", "pdsh").equalsIgnoreCase("pdsh")
        && job.root()
                .text(job.path(file), MOST_FILE_BYTES)
                .orElse("")
                .lines()
                .filter(line -> line.matches("\\s*[^#\\s]+\\s+slots=.*"))
                .count()
            > 1;
  }

  /** The launcher's own options, with their values. */
  List<String> ownWords() {
    return ownWords;
  }

  boolean liftsSlots() {
    return ownWords.stream().anyMatch(word -> word.matches(LIFTS_SLOTS));
  }

  /** Whether it is an mpirun that would read a host file named by a variable. */
  boolean takesHostsFromVariables() {
    return "mpirun".equals(launcher) && container == null && !recorded.containsKey("own-slots");
  }

  Optional<ContainerCommand> container() {
    return Optional.ofNullable(container);
  }

  boolean startsWithNohup() {
    return startsWithNohup;
  }

  boolean asksGpuBuffers() {
    return asksGpuBuffers;
  }

  private void add(String owner, String spelling, String value) {
    for (Table.Row row : Table.read(LaunchCommand.class, "launch-options.tsv")) {
      if (List.of(row.get("launcher").split(",")).contains(owner)
          && List.of(row.get("spellings").split(",")).contains(spelling)) {
        values.putIfAbsent(row.get("option"), value);
        String kept = row.get("kept");
        recorded.putIfAbsent(
            row.get("option"), !kept.isEmpty() && value.matches(kept) ? value : "yes");
      }
    }
  }

  @Nullable String launcher() {
    return launcher;
  }

  String launcherWord() {
    return launcherWord;
  }

  public Map<String, String> options() {
    return recorded;
  }

  Optional<String> masterPort() {
    return Optional.ofNullable(values.get("master-port"));
  }

  /** The host at which torchrun's or Accelerate's nodes meet. c10d uses only the endpoint. */
  Optional<String> meetingHost() {
    return Optional.ofNullable(values.get("rdzv-endpoint"))
        .map(endpoint -> endpoint.replaceFirst(":\\d+$", ""))
        .or(() -> Optional.ofNullable(values.get("master-addr")));
  }

  /** The job's variables, with those that torchrun or Accelerate would give its workers. */
  public Map<String, String> variables(Map<String, String> job) {
    Map<String, String> all = new HashMap<>(job);
    if (recorded.getOrDefault("nproc-per-node", "").matches("\\d+")) {
      all.put("LOCAL_WORLD_SIZE", recorded.get("nproc-per-node"));
    }
    meetingHost().ifPresent(host -> all.put("MASTER_ADDR", host));
    return all;
  }
}
