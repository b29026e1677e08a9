package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.components.GpuSupport;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.host.HostsFile;
import stackprint.internal.probe.program.PythonEnvironment;
import stackprint.internal.probe.settings.JobContext;

/** Reads the {@link StartConditions} of a command that has not started. */
public final class StartReader {
  private final JobContext job;
  private final TaskCommand task;
  private final LaunchCommand command;
  private final @Nullable PythonEnvironment python;
  private final JobUser user;
  private final Circumstances circumstances;
  private final Compilers compilers;

  public StartReader(
      JobContext job, TaskCommand task, LaunchCommand command, @Nullable PythonEnvironment python) {
    this.job = job;
    this.task = task;
    this.command = command;
    this.python = python;
    user = new JobUser(job);
    circumstances = new Circumstances(job, user);
    compilers = new Compilers(job);
  }

  /**
   * The conditions.
   *
   * @param executable the file that the kernel would start, if it is known
   * @param files the ELF files that would load
   * @param unopened the libraries that a framework would not get
   * @param inImage whether the files are an image's, which gets its mounts only as it starts
   */
  public StartConditions read(
      Libraries libraries,
      @Nullable Library executable,
      List<Library> files,
      List<UnmetRequirement> unopened,
      boolean inImage) {
    circumstances.addCheapOnes();
    circumstances.addOfLaunch();
    addOfCommand();
    addOfGpuBuffers(libraries, files);
    circumstances.add(
        Circumstance.OPENMP_PROGRAM,
        executable != null
            && Stream.of("libgomp", "libomp.", "libiomp", "libnvomp").anyMatch(executable::needs));
    Set<String> readers = readersOfPaths(libraries);
    List<UnmetRequirement> unmet = new ArrayList<>(unopened);
    Map<String, String> code =
        python == null ? new RScript(job).marks(task.words()) : marks(python, inImage);
    if (python != null) {
      unmet.addAll(python.unmetRequirements());
      Fields.list(libraries.imports()).stream()
          .filter(one -> one.folder() != null && one.need() != PythonImport.Need.OPTIONAL)
          .forEach(one -> readers.add(one.module()));
      readers.addAll(code.containsKey("compile") ? List.of("triton") : List.of());
      readers.addAll(
          code.containsKey("subprocesses") || code.containsKey("may-start-manager")
              ? List.of("multiprocessing")
              : List.of());
      addOfPython(python, readers, inImage);
    }
    circumstances.addOfNetwork(readers);
    command.addAccelerateFile(job);
    Map<String, String> options = new HashMap<>(command.options());
    if ("mpirun".equals(command.launcher()) && startsDaemonsOutsideSteps()) {
      options.put("overlap", "yes");
    }
    if (!inImage) {
      circumstances.addOfFiles();
      circumstances.add(
          Circumstance.FILE_LOCKS_REFUSED,
          new Hdf5Locks(job).areRefusedToRanks(executable, readers));
      aliasAddress().ifPresent(address -> options.put("endpoint-alias", address));
      new MasterPort(job, command).taken(code).ifPresent(port -> options.put("port-taken", port));
      options.putAll(new ScriptFacts(job, task, command, circumstances).read());
      options.putAll(new JavaRelease(job).read(task.words()));
      options.putAll(new OrcaInput(job).read(task.words()));
      options.putAll(new SharedFolders(job).read(libraries, readers));
      command
          .container()
          .filter(container -> task.seesTheseFiles())
          .ifPresent(container -> options.putAll(new ContainerPaths(job, container).read()));
    }
    if (executable != null) {
      options.putAll(
          new ProgramFacts(job, task, circumstances, executable, files).read(readers, inImage));
    }
    options.putAll(new CpuFit(job).read(command, files));
    if ("srun".equals(command.launcher())) {
      options.putAll(new SrunRequest(job, command.ownWords()).read());
    }
    MpiStart mpi = new MpiStart(job, command, circumstances);
    options.putAll(mpi.read(libraries, task.words(), inImage));
    mpi.addOfSrun(task.srun().orElse(command));
    options.putAll(task.facts());
    boolean hasPool = code.keySet().stream().anyMatch(mark -> mark.matches(".*pool|ray-for-node"));
    options.putAll(new JobResources(job).read(task.words(), hasPool));
    return new StartConditions(
        task.otherLauncher().orElse(command.launcher()),
        options,
        code,
        circumstances.found(),
        task.cpus(user.cpus()),
        inImage ? List.of() : new NeededPaths(job, user).unusable(readers),
        unmet,
        python == null ? Map.of() : python.hiddenByUserSite(),
        readers.contains("torch") || readers.contains("jax")
            ? compilers.nvccRelease().orElse(null)
            : null);
  }

  /** The components and programs, by the names that needed-paths.tsv has for them. */
  private Set<String> readersOfPaths(Libraries libraries) {
    Set<String> readers = new HashSet<>();
    libraries.components().forEach(component -> readers.add(component.name()));
    if (Paths.name(command.launcherWord()).equals("nextflow")) {
      readers.add("nextflow");
    }
    if (command.takesHostsFromVariables()) {
      readers.add("mpirun");
    }
    return readers;
  }

  private Map<String, String> marks(PythonEnvironment python, boolean inImage) {
    Map<String, String> marks = new HashMap<>(python.marksBeforeLaunch());
    python.marks().forEach(marks::putIfAbsent);
    marks.putAll(inImage ? Map.of() : python.marksOfSetup());
    // Such a launcher gives its ranks variables that are not known.
    if (task.otherLauncher().isPresent()) {
      marks.keySet().removeIf(mark -> mark.matches("unset-of-.*|may-read-of-slurm|list-as-number"));
    }
    return marks;
  }

  /** From 23.11, Slurm sets variables that give the MPIs' own srun --external-launcher. */
  private boolean startsDaemonsOutsideSteps() {
    return Stream.of(
                "OMPI_MCA_plm_slurm_args",
                "PRTE_MCA_plm_slurm_args",
                "HYDRA_LAUNCHER_EXTRA_ARGS",
                "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS")
            .anyMatch(name -> !job.variable(name).isEmpty())
        || Stream.of("OMPI_MCA_plm", "PRTE_MCA_plm", "HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP")
            .anyMatch(name -> !job.variable(name).matches("|slurm"));
  }

  private void addOfCommand() {
    ContainerCommand container = command.container().orElse(null);
    if (container != null) {
      circumstances.add(Circumstance.CONTAINER_DROPS_RANK, container.dropsRank(job));
      Optional<String> runtime = compilers.fileOf(container.runtime());
      circumstances.add(
          Circumstance.CONTAINER_LACKS_DRIVER,
          runtime.filter(file -> container.lacksDriver(job, file)).isPresent());
      circumstances.add(
          Circumstance.CONTAINER_UNPRIVILEGED,
          !user.uid().equals("0")
              && runtime.filter(file -> container.hasOwnUsers(job, file)).isPresent());
      circumstances.add(Circumstance.CONTAINER_HIDES_PEERS, container.hidesPeers(job));
      circumstances.add(Circumstance.OWN_PID_NAMESPACE, container.hasOwnPids(job));
      circumstances.add(Circumstance.LAUNCHER_IN_CONTAINER, command.launcher() != null);
    }
    circumstances.add(
        Circumstance.NO_PDSH, command.needsPdsh(job) && compilers.onPath("pdsh").isEmpty());
    circumstances.add(
        Circumstance.RANK_AS_OPTION, command.launcherWord().equals("torch.distributed.launch"));
    if (command.launcher() != null) {
      circumstances.addNohup(command.startsWithNohup());
    }
    String master = command.meetingHost().orElse(job.variable("MASTER_ADDR"));
    circumstances.add(
        Circumstance.MASTER_OUTSIDE_JOB,
        !master.isEmpty() && new MasterHost(job, master).isOutsideJob());
  }

  private void addOfGpuBuffers(Libraries libraries, List<Library> files) {
    boolean sends =
        command.asksGpuBuffers()
            || (!files.isEmpty() && new GpuAwareLibraries(job, files).sendGpuBuffers())
            || Stream.of(
                    "GMX_FORCE_GPU_AWARE_MPI",
                    "MPI4JAX_USE_CUDA_MPI",
                    "QUDA_ENABLE_GDR",
                    "IGG_CUDAAWARE_MPI",
                    "IGG_ROCMAWARE_MPI")
                .anyMatch(name -> job.variable(name).equals("1"));
    circumstances.add(Circumstance.SENDS_GPU_BUFFERS, sends);
    circumstances.add(
        Circumstance.OPEN_MPI_LACKS_CUDA, sends && GpuSupport.openMpiHasNoCuda(job, libraries));
    circumstances.add(Circumstance.UCX_LACKS_GPU, sends && GpuSupport.ucxHasNoGpu(job, libraries));
    circumstances.add(
        Circumstance.MPICH_LACKS_GPU, sends && GpuSupport.mpichHasNoGpu(job, libraries));
  }

  private void addOfPython(PythonEnvironment python, Set<String> readers, boolean inImage) {
    circumstances.add(Circumstance.ALL_MODULES_SEEN, !inImage && python.seesAllModules());
    if (readers.contains("jax")) {
      circumstances.add(Circumstance.PTXAS_ON_PATH, compilers.onPath("ptxas").isPresent());
      circumstances.add(Circumstance.NO_NVCC, compilers.nvcc().isEmpty());
    }
    if (readers.contains("triton") || readers.contains("deepspeed")) {
      circumstances.add(Circumstance.NO_C_COMPILER, !compilers.hasC());
      circumstances.add(Circumstance.NO_PYTHON_HEADERS, python.lacksHeaders());
      circumstances.add(Circumstance.NO_NVCC, compilers.nvcc().isEmpty());
      circumstances.add(Circumstance.NO_NINJA, compilers.onPath("ninja").isEmpty());
    }
  }

  /**
   * The address of the rendezvous host, if /etc/hosts maps this host's own name only to other
   * addresses.
   */
  private Optional<String> aliasAddress() {
    String endpoint = command.meetingHost().orElse(null);
    if (endpoint == null) {
      return Optional.empty();
    }
    HostsFile hosts = new HostsFile(job.root());
    List<String> own = hosts.addressesOfThisHost();
    List<String> theirs =
        endpoint.matches("[\\d.]{7,15}") ? List.of(endpoint) : hosts.addressesOf(endpoint);
    return own.isEmpty() || !Collections.disjoint(own, theirs)
        ? Optional.empty()
        : theirs.stream().filter(address -> !address.startsWith("127.")).findFirst();
  }
}
