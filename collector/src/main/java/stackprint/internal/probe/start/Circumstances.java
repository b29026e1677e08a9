package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.config.Config;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;

/** Works out which {@link Circumstance}s hold for a job. */
public final class Circumstances {
  private static final int CAP_IPC_LOCK = 14;
  private static final int CAP_SYS_NICE = 23;
  private static final String ALL_IDS = "4294967295";

  /** The kernel gives its first PID namespace this number on every machine. */
  private static final String FIRST_PID_NAMESPACE = "pid:[4026531836]";

  /** A process that starts ranks, or holds a container open for several of them. */
  private static final String SHARED_PARENT =
      "(?s).*(mpirun|mpiexec|orte(d|run)|prte|hydra|pmi_proxy|slurmstepd| instance: ).*";

  private final JobContext job;
  private final JobUser user;
  private final List<Circumstance> found = new ArrayList<>();

  Circumstances(JobContext job, JobUser user) {
    this.job = job;
    this.user = user;
  }

  /** The conditions of a job that has started; null if there is nothing to record. */
  public static @Nullable StartConditions ofRunning(JobContext job, Map<String, String> code) {
    Circumstances circumstances = new Circumstances(job, new JobUser(job));
    circumstances.addCheapOnes();
    return code.isEmpty() && circumstances.found.isEmpty()
        ? null
        : StartConditions.running(code, circumstances.found);
  }

  List<Circumstance> found() {
    return found;
  }

  void add(Circumstance circumstance, boolean holds) {
    if (holds) {
      found.add(circumstance);
    }
  }

  private boolean isSet(String... names) {
    for (String name : names) {
      if (!job.variable(name).isEmpty()) {
        return true;
      }
    }
    return false;
  }

  /** The circumstances that are cheap enough to check for every job. */
  void addCheapOnes() {
    add(Circumstance.LOCKS_ANY_MEMORY, locksAnyMemory());
    add(
        Circumstance.INTERACTIVE_JOB,
        List.of("bash", "interactive").contains(job.variable("SLURM_JOB_NAME")));
    add(
        Circumstance.PROXY_FOR_ALL,
        isSet("http_proxy", "https_proxy", "grpc_proxy") && !isSet("no_proxy", "no_grpc_proxy"));
    add(
        Circumstance.DEVICES_SHARED,
        isSet("SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND", "SLURM_TRES_BIND") && sharesDevices());
  }

  /** The kernel asks for the capability in the first user namespace, which maps every id. */
  private boolean locksAnyMemory() {
    return hasCapability(CAP_IPC_LOCK) && !isInUserNamespace();
  }

  private boolean hasCapability(int bit) {
    String mask = user.field("CapEff");
    int at = mask.length() - 1 - bit / 4;
    return at >= 0 && (Math.max(0, Character.digit(mask.charAt(at), 16)) & (1 << (bit % 4))) != 0;
  }

  private boolean isInUserNamespace() {
    return !job.kernel().value(job.proc() + "/uid_map").orElse(ALL_IDS).endsWith(ALL_IDS);
  }

  private boolean sharesDevices() {
    for (String conf : Config.slurmConfs(job.environment())) {
      String file = Paths.parent(job.path(conf)) + "/cgroup.conf";
      if (job.kernel().has(file)) {
        return job.kernel().match(file, "(?i)^\\s*ConstrainDevices\\s*=\\s*(yes)").isEmpty();
      }
    }
    return false;
  }

  /** The circumstances that are checked only before a launch, and that apply to an image too. */
  void addOfLaunch() {
    Root kernel = job.kernel();
    add(Circumstance.ROOT_USER, user.uid().equals("0"));
    add(Circumstance.ON_COMPUTE_NODE, isSet("SLURM_JOB_ID") && isSet("SLURM_PROCID"));
    add(Circumstance.LATER_NODE, job.variable("SLURM_NODEID").matches("[1-9]\\d*"));
    // The shell that salloc starts has a step too, with a number near 2^32, which holds nothing.
    boolean shell = isSet("SLURM_PTY_PORT") && job.variable("SLURM_STEP_ID").matches("\\d{1,9}");
    add(Circumstance.STEP_SHELL, shell);
    add(Circumstance.STEPS_EXCLUSIVE, shell && areStepsExclusive());
    add(Circumstance.TRANSPORT_KEY, isSet("OMPI_MCA_orte_precondition_transports"));
    add(
        Circumstance.TORCHRUN_VARIABLES,
        job.environment().keySet().stream().anyMatch(name -> name.startsWith("PET_")));
    add(Circumstance.BLAS_THREADS_SET, isSet("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"));
    add(
        Circumstance.JAX_MEMORY_SET,
        job.environment().keySet().stream()
            .anyMatch(name -> name.matches("XLA_(PYTHON_)?CLIENT_.*")));
    add(
        Circumstance.THREADS_PINNED,
        job.variable("OMP_PROC_BIND").matches("(?i)true|close|spread|master|primary")
            || job.variable("KMP_AFFINITY").matches(".*(compact|scatter).*")
            || isSet("GOMP_CPU_AFFINITY"));
    add(
        Circumstance.XLA_TOOLS_CHOSEN,
        job.variable("XLA_FLAGS")
            .matches("(?s).*(compilation_parallelism=1\\b|cuda_data_dir|fallback_to_driver).*"));
    add(Circumstance.TRITON_PTXAS_CHOSEN, isSet("TRITON_PTXAS_PATH"));
    add(Circumstance.NODE_RANK_ALONE, isSet("NODE_RANK", "GROUP_RANK") && !isSet("LOCAL_RANK"));
    add(Circumstance.LOCAL_RANK_ALONE, isSet("LOCAL_RANK") && !isSet("RANK", "WORLD_SIZE"));
    add(
        Circumstance.PTRACE_LIMITED,
        !kernel.value("/proc/sys/kernel/yama/ptrace_scope").orElse("0").equals("0"));
    // Only x86 has a line of flags.
    add(
        Circumstance.NO_AVX,
        kernel
            .match("/proc/cpuinfo", "^flags\\s*:(.*)")
            .filter(flags -> flags.contains("sse") && !flags.contains("avx"))
            .isPresent());
  }

  /** The circumstances that matter only to a job that loads one of these components. */
  void addOfNetwork(Set<String> components) {
    add(
        Circumstance.NO_VNI,
        components.contains(Software.LIBFABRIC)
            && isSet("SLURM_STEP_NUM_TASKS")
            && !isSet("SLINGSHOT_VNIS", JobSettings.PLANNED_STEP)
            && job.kernel().has("/sys/class/cxi"));
    add(Circumstance.VNI_REQUIRED, found.contains(Circumstance.NO_VNI) && requiresVni());
    add(
        Circumstance.SELINUX_ENFORCING,
        components.contains(Software.OPENMPI)
            && !job.variable("OMPI_COMM_WORLD_SIZE")
                .equals(job.variable("OMPI_COMM_WORLD_LOCAL_SIZE"))
            && job.kernel().value("/sys/fs/selinux/enforce").orElse("").equals("1"));
  }

  private boolean requiresVni() {
    return new SlurmSetup(job).setting("SwitchType").contains("hpe_slingshot")
        && Stream.of("cxi_core", "cxi_ss1")
            .map(module -> "/sys/module/" + module + "/parameters/disable_default_svc")
            .noneMatch(file -> job.kernel().value(file).orElse("").matches("[N0]"));
  }

  /** MPS's daemon listens in /tmp/nvidia-mps, unless a variable names another folder. */
  void addGpuSharing() {
    add(
        Circumstance.GPU_SHARING_SET_UP,
        job.environment().keySet().stream().anyMatch(name -> name.startsWith("CUDA_MPS_"))
            || isSet("SLURM_SHARDS_ON_NODE")
            || job.root().has("/tmp/nvidia-mps"));
  }

  /** A script that was started with nohup passes the ignored SIGHUP on to its commands. */
  void addNohup(boolean inCommand) {
    add(
        Circumstance.RELIES_ON_NOHUP,
        isSet("SSH_TTY")
            && !isSet("TMUX", "STY", "ZELLIJ", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
            && (inCommand || user.field("SigIgn").matches(".*[13579bdf]"))
            && !hasLeftTerminal());
  }

  /** The seventh field of stat is the controlling terminal, which is 0 after setsid. */
  private boolean hasLeftTerminal() {
    return job.kernel().match(job.proc() + "/stat", "\\) \\S \\d+ \\d+ \\d+ (0) ").isPresent();
  }

  /** Steps are exclusive from Slurm 20.11, whose library is libslurm.so.36. */
  boolean areStepsExclusive() {
    return !isSet("SLURM_OVERLAP")
        && Stream.of("/usr/lib64", "/usr/lib/x86_64-linux-gnu")
            .flatMap(folder -> job.root().list(folder).stream())
            .noneMatch(name -> name.matches("libslurm\\.so\\.(2\\d|3[0-5])"));
  }

  /**
   * Like {@link #areStepsExclusive}, but false if Slurm's release cannot be told. Slurm sets
   * SLURM_JOB_START_TIME from 23.02, and libslurm.so.36 is that of 20.11.
   */
  boolean areStepsSurelyExclusive() {
    return areStepsExclusive()
        && (isSet("SLURM_JOB_START_TIME")
            || Stream.of("/usr/lib64", "/usr/lib/x86_64-linux-gnu")
                .flatMap(folder -> job.root().list(folder).stream())
                .anyMatch(name -> name.matches("libslurm\\.so\\.(3[6-9]|[4-9]\\d)")));
  }

  /**
   * The circumstances that need the files as the job will see them. An image has those only once it
   * starts.
   */
  void addOfFiles() {
    Root root = job.root();
    add(
        Circumstance.CONTAINER,
        Stream.of("/.dockerenv", "/run/.containerenv", "/.singularity.d").anyMatch(root::has));
    if (root.has("/.singularity.d") && !isSet("APPTAINER_INSTANCE", "SINGULARITY_INSTANCE")) {
      add(Circumstance.OWN_USER_NAMESPACE, isInUserNamespace());
      add(Circumstance.OWN_PID_NAMESPACE, isAloneInPidNamespace());
    }
    add(
        Circumstance.NUMA_CALLS_FILTERED,
        root.has("/.dockerenv")
            && user.field("Seccomp").equals("2")
            && !hasCapability(CAP_SYS_NICE));
    add(Circumstance.NAMELESS_USER, user.isNameless());
    add(
        Circumstance.AMD_DEVICES_DENIED,
        root.has("/dev/kfd") && (allDenied("/dev", "kfd") || allDenied("/dev/dri", "renderD")));
    add(Circumstance.NVIDIA_DEVICES_DENIED, allDenied("/dev", "nvidiactl"));
    add(Circumstance.VERBS_DEVICES_DENIED, allDenied("/dev/infiniband", "uverbs"));
  }

  /** Ranks share a namespace if what started them is inside it too. */
  private boolean isAloneInPidNamespace() {
    Root kernel = job.kernel();
    String namespace = kernel.target(job.proc() + "/ns/pid").orElse(FIRST_PID_NAMESPACE);
    return !namespace.equals(FIRST_PID_NAMESPACE)
        && kernel.list("/proc").stream()
            .filter(name -> name.matches("\\d+"))
            .flatMap(pid -> kernel.text("/proc/" + pid + "/cmdline", 256).stream())
            .noneMatch(command -> command.split("\0", -1)[0].matches(SHARED_PARENT));
  }

  private boolean allDenied(String folder, String prefix) {
    List<String> devices =
        job.root().list(folder).stream().filter(name -> name.startsWith(prefix)).toList();
    return !devices.isEmpty()
        && devices.stream().allMatch(name -> user.isDenied(folder + "/" + name));
  }
}
