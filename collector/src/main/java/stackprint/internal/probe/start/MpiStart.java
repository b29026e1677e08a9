package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.program.MpirunCommand;
import stackprint.internal.probe.program.MpirunHosts;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;

/** Where an MPI job's ranks would be put, and how its MPI is set up outside the variables. */
final class MpiStart {
  /** The parameters in Open MPI's files that are recorded. They choose how data moves. */
  private static final List<String> PARAMETERS =
      List.of(
          "pml",
          "btl",
          "mtl",
          "btl_openib_allow_ib",
          "pml_ucx_tls",
          "opal_common_ucx_tls",
          "io",
          "fcoll",
          "fs_ufs_lock_algorithm",
          "smsc",
          "btl_vader_single_copy_mechanism");

  private final JobContext job;
  private final LaunchCommand command;
  private final Circumstances circumstances;
  private final Compilers tools;
  private final Map<String, String> options = new HashMap<>();
  private final @Nullable MpirunHosts hosts;

  MpiStart(JobContext job, LaunchCommand command, Circumstances circumstances) {
    this.job = job;
    this.command = command;
    this.circumstances = circumstances;
    tools = new Compilers(job);
    hosts = "mpirun".equals(command.launcher()) ? MpirunHosts.of(command.ownWords(), job) : null;
  }

  /** Adds to the circumstances, and returns the settings that stand beside mpirun's options. */
  Map<String, String> read(Libraries libraries, List<String> words, boolean inImage) {
    String library = libraries.find(Software.OPENMPI).map(Component::path).orElse(null);
    OpenMpiSetup linked = library == null ? null : OpenMpiSetup.of(job, library);
    if (linked != null) {
      addOfLibrary(linked, libraries);
    }
    if (library != null) {
      OpenMpiModules modules = new OpenMpiModules(job, library);
      modules.absentComponent().ifPresent(name -> options.put("absent-component", name));
      // A program may answer these before it calls MPI_Init.
      boolean asksOnly = words.stream().anyMatch(word -> word.matches("--?(version|help)|-[hV]"));
      circumstances.add(Circumstance.OPEN_MPI_AWAITS_PMIX, !asksOnly && modules.awaitsPmix());
      if (modules.lacksPsm2()) {
        options.put("lacks-psm2", "yes");
      }
    }
    circumstances.add(
        Circumstance.UCX_LACKS_VERBS,
        libraries.find(Software.UCX).map(Component::path).filter(this::lacksVerbs).isPresent());
    List<String> whole = Stream.concat(command.ownWords().stream(), words.stream()).toList();
    options.putAll(new MpichBuild(job, circumstances).read(libraries, whole));
    if (options.getOrDefault("mpich-device", "").matches("ch3:(nemesis|sock)")) {
      circumstances.add(Circumstance.MPICH_CH3, true);
      circumstances.add(Circumstance.MPI_ADDRESS_GIVEN, isAddressGiven());
    }
    if (command.container().isEmpty()) {
      launcher().ifPresent(launcher -> addOfLauncher(launcher, linked));
      intelLauncher().ifPresent(release -> options.put("intel-mpirun", release));
    }
    if (hosts != null && command.container().isEmpty()) {
      tools.fileOf(command.launcherWord()).ifPresent(this::addOfMpirunsFile);
    }
    if (linked != null && !inImage && hasSeveralRanks()) {
      smallSessionFolder(linked)
          .ifPresent(size -> options.put("session-mib", String.valueOf(size)));
    }
    if (hosts != null && !inImage && circumstances.found().contains(Circumstance.CONTAINER)) {
      circumstances.add(Circumstance.NO_SRUN, tools.onPath("srun").isEmpty());
    }
    if (hosts != null && hosts.count() > 1) {
      options.put("hosts", String.valueOf(hosts.count()));
    }
    if (hasSeveralRanks()
        && (hosts == null || hosts.names().stream().allMatch("localhost"::equals))) {
      nodeCpus().ifPresent(count -> options.put("node-cpus", String.valueOf(count)));
    }
    return options;
  }

  /** {@code srun} is the command that starts the tasks, whether or not it was followed. */
  void addOfSrun(LaunchCommand srun) {
    if ("srun".equals(srun.launcher()) && srun.options().containsKey("mpi")) {
      circumstances.add(
          Circumstance.NO_PMIX_PLUGIN,
          tools.fileOf(srun.launcherWord()).filter(this::lacksPmixPlugin).isPresent());
    }
  }

  private void addOfMpirunsFile(String file) {
    List<String> words = command.ownWords();
    circumstances.add(Circumstance.NODE_LIST_UNREAD, new HydraNodeList(job).isUnread(file, words));
    String fact = MpirunCommand.isOfOpenMpi(file, job) ? "option-of-hydra" : "option-of-open-mpi";
    MpirunCommand.foreignOption(file, words, job).ifPresent(option -> options.put(fact, option));
  }

  private void addOfLibrary(OpenMpiSetup linked, Libraries libraries) {
    linked
        .parameters()
        .forEach(
            (name, value) -> {
              if (PARAMETERS.contains(name) && value.matches("[\\w^,]{1,64}")) {
                options.put("mca-" + name, value);
              }
            });
    String ucx = libraries.find(Software.UCX).map(Component::path).orElse(null);
    circumstances.add(
        Circumstance.UCX_OUTSIDE_CONDA,
        ucx != null && !Paths.under(ucx, linked.prefix()) && linked.isOfConda());
  }

  /** The size in MiB of the file system with Open MPI's session directory, if 1 GiB or less. */
  private Optional<Long> smallSessionFolder(OpenMpiSetup linked) {
    Map<String, String> variables = command.variables(job.environment());
    String folder =
        Stream.of(
                variables.getOrDefault("OMPI_MCA_orte_tmpdir_base", ""),
                linked.parameters().getOrDefault("orte_tmpdir_base", ""),
                job.variable("TMPDIR"),
                job.variable("TEMP"),
                job.variable("TMP"))
            .filter(value -> !value.isEmpty())
            .findFirst()
            .orElse("/tmp");
    return JobSettings.capacity(job, job.path(folder))
        .map(size -> size >> 20)
        .filter(size -> size <= 1024);
  }

  private boolean lacksVerbs(String ucx) {
    List<String> modules = job.root().list(Paths.parent(ucx) + "/ucx");
    return Stream.of("UCX_MODULE_DIR", "EB_UCX_MODULE_PATH")
            .allMatch(name -> job.variable(name).isEmpty())
        && modules.stream().anyMatch(name -> name.startsWith("libuct_"))
        && modules.stream().noneMatch(name -> name.startsWith("libuct_ib"));
  }

  /** Whether srun has its plugins in the usual place, with one for PMI-2 and none for PMIx. */
  private boolean lacksPmixPlugin(String srun) {
    String prefix = Paths.parent(Paths.parent(srun));
    List<String> plugins =
        Stream.of("/lib64/slurm", "/lib/slurm", "/lib/x86_64-linux-gnu/slurm-wlm")
            .flatMap(folder -> job.root().list(prefix + folder).stream())
            .toList();
    return plugins.contains("mpi_pmi2.so")
        && plugins.stream().noneMatch(name -> name.startsWith("mpi_pmix"));
  }

  /** The Open MPI of the command's mpirun. A rank has that of its own mpirun on PATH. */
  private Optional<OpenMpiSetup> launcher() {
    if (hosts == null && job.variable("OMPI_COMM_WORLD_SIZE").isEmpty()) {
      return Optional.empty();
    }
    return tools
        .fileOf(hosts == null ? "mpirun" : command.launcherWord())
        .filter(file -> MpirunCommand.isOfOpenMpi(file, job))
        .map(file -> OpenMpiSetup.of(job, file));
  }

  /** The release of the command's mpirun, if it is in oneAPI's folder mpi/RELEASE/bin. */
  private Optional<String> intelLauncher() {
    String layout = ".*/mpi/(20\\d\\d\\.\\d{1,2})[\\d.]*/bin/[^/]+";
    return hosts == null
        ? Optional.empty()
        : tools
            .fileOf(command.launcherWord())
            .filter(file -> file.matches(layout))
            .map(file -> file.replaceFirst(layout, "$1"));
  }

  private void addOfLauncher(OpenMpiSetup launcher, @Nullable OpenMpiSetup linked) {
    circumstances.add(Circumstance.MPIRUN_IGNORES_SCHEDULER, launcher.ignoresScheduler());
    if (linked != null && !linked.prefix().equals(launcher.prefix())) {
      launcher.release().ifPresent(release -> options.put("mpirun-release", release));
    }
    if (hosts == null) {
      return;
    }
    List<String> settings =
        Stream.concat(
                launcher.parameters().keySet().stream(),
                job.environment().keySet().stream()
                    .map(name -> name.replaceFirst("^(OMPI|PRTE)_MCA_", "")))
            .toList();
    if (hosts.count() > 1) {
      RemoteRanks remote = new RemoteRanks(job, command.ownWords(), settings);
      circumstances.add(Circumstance.NO_MPI_DAEMON, remote.lacksDaemon(launcher.prefix()));
      remote.variableLeftBehind().ifPresent(name -> options.put("left-behind", name));
    }
    boolean strict =
        job.variable("OMPI_ALLOW_RUN_AS_ROOT").isEmpty()
            && settings.stream().noneMatch(name -> name.startsWith("rmaps"));
    circumstances.add(Circumstance.STRICT_OPEN_MPI, strict);
    if (settings.stream().anyMatch(name -> name.startsWith("hwloc"))) {
      options.put("placement", "yes");
    } else if (strict && !command.liftsSlots() && job.variable("SLURM_JOB_ID").isEmpty()) {
      Optional<Integer> slots =
          hosts.thisHostOnly() && !launcher.hasDefaultHosts()
              ? nodeCores()
              : Optional.of(hosts.slots()).filter(count -> count > 0);
      slots.ifPresent(count -> options.put("slots", String.valueOf(count)));
    }
  }

  /** MPICH's TCP transport otherwise listens on the address of the host's name. */
  private boolean isAddressGiven() {
    String address = "[\\d.]{7,15}";
    return job.variable("MPIR_CVAR_CH3_INTERFACE_HOSTNAME").matches(address)
        || job.environment().keySet().stream()
            .anyMatch(name -> name.matches("MPICH_INTERFACE_HOSTNAME|.*NETWORK_IFACE|HYDRA_IFACE"))
        || command.ownWords().contains("-iface")
        || (hosts != null && hosts.names().stream().anyMatch(name -> name.matches(address)));
  }

  private boolean hasSeveralRanks() {
    Map<String, String> variables = command.variables(job.environment());
    return Stream.of(
            "OMPI_COMM_WORLD_LOCAL_SIZE",
            "MPI_LOCALNRANKS",
            "SLURM_STEP_NUM_TASKS",
            "LOCAL_WORLD_SIZE")
        .anyMatch(name -> !variables.getOrDefault(name, "1").equals("1"));
  }

  private Optional<Integer> nodeCpus() {
    return Optional.of(new JobResources(job).onlineCpus()).filter(all -> all > 0);
  }

  /** Some CPUs have cores with one thread beside cores with two, so the ratio is not whole. */
  private Optional<Integer> nodeCores() {
    int threads = cpuinfo("siblings");
    int cores = cpuinfo("cpu cores");
    return nodeCpus().map(cpus -> threads > cores && cores > 0 ? cpus * cores / threads : cpus);
  }

  private int cpuinfo(String field) {
    return job.kernel()
        .match("/proc/cpuinfo", "^" + field + "\\s*:\\s*(\\d{1,4})")
        .map(Integer::parseInt)
        .orElse(0);
  }
}
