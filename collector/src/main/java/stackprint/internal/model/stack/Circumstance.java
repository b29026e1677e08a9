package stackprint.internal.model.stack;

/** A fact about how a job starts that is not a fault in itself, but that breaks some programs. */
public enum Circumstance {
  /** Python can find modules only in the folders that were searched. */
  ALL_MODULES_SEEN,
  CONTAINER,
  /** An Apptainer container with a user namespace that no other task shares. */
  OWN_USER_NAMESPACE,
  ROOT_USER,
  /** The user has no entry in /etc/passwd or any other user database, and no name in a variable. */
  NAMELESS_USER,
  /** CAP_IPC_LOCK, which lifts the limit on locked memory. */
  LOCKS_ANY_MEMORY,
  /** Slurm's job is named bash or interactive. */
  INTERACTIVE_JOB,
  /** This is not the job's first node: Slurm's number for it is above 0. */
  LATER_NODE,
  /** cgroup.conf lets a task open the GPUs of the others. */
  DEVICES_SHARED,
  /** An HTTP proxy is set, with no exceptions. */
  PROXY_FOR_ALL,
  /** The key that Open MPI's PSM2 transport needs is set. */
  TRANSPORT_KEY,
  /** torchrun's own PET_ variables, which stand for its options, are set. */
  TORCHRUN_VARIABLES,
  /** The command is Open MPI's mpirun, and no variable lifts its limits on root or slots. */
  STRICT_OPEN_MPI,
  /** Yama lets a process read only the memory of its descendants. */
  PTRACE_LIMITED,
  /** The shell is that of {@code srun --pty}, and so is a step. */
  STEP_SHELL,
  /** No variable lets a new step share the CPUs of another, or starts MPI without one. */
  STEPS_EXCLUSIVE,
  /** The command starts a container without the variables that give an MPI process its rank. */
  CONTAINER_DROPS_RANK,
  /** The command starts a container without NVIDIA's driver libraries. */
  CONTAINER_LACKS_DRIVER,
  /** The launcher is torch.distributed.launch, which gives the script an option for its rank. */
  RANK_AS_OPTION,
  /** An option or variable makes the program give GPU buffers to MPI. */
  SENDS_GPU_BUFFERS,
  /**
   * The program gives GPU buffers to MPI, and neither its Open MPI nor its UCX was built with CUDA.
   */
  OPEN_MPI_LACKS_CUDA,
  /** DeepSpeed's launcher is to reach other hosts through pdsh, which is not on PATH. */
  NO_PDSH,
  NO_AVX,
  NO_C_COMPILER,
  NO_PYTHON_HEADERS,
  NO_NVCC,
  AMD_DEVICES_DENIED,
  NVIDIA_DEVICES_DENIED,
  VERBS_DEVICES_DENIED,
  NO_NINJA,
  /** The command is an mpirun inside a container that has no srun. */
  NO_SRUN,
  /** The command starts a container, and a launcher inside it. */
  LAUNCHER_IN_CONTAINER,
  /** The command starts a container in a user namespace that no other task shares. */
  CONTAINER_UNPRIVILEGED,
  /** The command starts a container with a /dev/shm of its own. */
  CONTAINER_HIDES_PEERS,
  /** Docker's filter of system calls refuses those that place memory on a NUMA node. */
  NUMA_CALLS_FILTERED,
  /** The program itself links an OpenMP runtime. */
  OPENMP_PROGRAM,
  /** A variable gives OpenBLAS or MKL its number of threads. */
  BLAS_THREADS_SET,
  /** A variable changes how much of a GPU's memory JAX takes as it starts. */
  JAX_MEMORY_SET,
  /** NODE_RANK or GROUP_RANK is set, without the LOCAL_RANK that a launcher would add. */
  NODE_RANK_ALONE,
  /** LOCAL_RANK is set, without the other variables that a launcher would add. */
  LOCAL_RANK_ALONE,
  /** Open MPI's mpirun was built without support for the scheduler that gave the job its nodes. */
  MPIRUN_IGNORES_SCHEDULER,
  /** srun was built without PMIx. */
  NO_PMIX_PLUGIN,
  /** A variable makes OpenMP bind its threads, and the first of them to the first core. */
  THREADS_PINNED,
  /**
   * The program uses HDF5, NetCDF or MPI-IO, and works in a Lustre that is mounted without flock.
   */
  FILE_LOCKS_REFUSED,
  /** MPICH was built with its ch3 device, which uses TCP between nodes. */
  MPICH_CH3,
  /** MPICH is told which address or interface to listen on. */
  MPI_ADDRESS_GIVEN,
  /** The Open MPI of a conda environment loads a UCX from outside it. */
  UCX_OUTSIDE_CONDA,
  /** The program gives GPU buffers to MPI, and its UCX has no module for GPUs. */
  UCX_LACKS_GPU,
  /** The program itself links CUDA's or HIP's runtime. */
  GPU_PROGRAM,
  /** The program has CUDA's runtime linked into it. */
  STATIC_CUDA_RUNTIME,
  /** NVIDIA's MPS or Slurm's shards are set up, so that processes can share a GPU. */
  GPU_SHARING_SET_UP,
  /** The program itself calls the functions with which ranks share a file. */
  PARALLEL_IO,
  /** The program does parallel I/O, and its working folder is on Lustre. */
  WORKS_ON_LUSTRE,
  /** An Apptainer container has, or will have, a PID namespace that no other task shares. */
  OWN_PID_NAMESPACE,
  /** The command runs under nohup, in a terminal that is not tmux's, screen's or a job's. */
  RELIES_ON_NOHUP,
  /** A CUDA toolkit's ptxas is on PATH. */
  PTXAS_ON_PATH,
  /** XLA_FLAGS turns parallel compilation off, or names the CUDA toolkit to use. */
  XLA_TOOLS_CHOSEN,
  /** TRITON_PTXAS_PATH is set. */
  TRITON_PTXAS_CHOSEN,
  /** The program gives GPU buffers to MPI, and its MPICH was built without support for GPUs. */
  MPICH_LACKS_GPU,
  /** The host at which the ranks are to meet is not one of the Slurm job's nodes. */
  MASTER_OUTSIDE_JOB,
  /** Open MPI's daemon is neither beside mpirun nor on PATH, and the job has other hosts. */
  NO_MPI_DAEMON,
  /** The step loads libfabric on a node with Slingshot, and Slurm gave it no VNI. */
  NO_VNI,
  /** SELinux is enforcing, and Open MPI's mpirun has ranks on other hosts. */
  SELINUX_ENFORCING,
  /** The command is MPICH's mpiexec, in a release that cannot parse the job's list of nodes. */
  NODE_LIST_UNREAD,
  /** The program was built by Intel's Fortran compiler. */
  ARRAYS_ON_STACK,
  /** That program links NetCDF, or another library of weather and ocean models. */
  GRIDDED_DATA,
  /** Two copies of OpenBLAS load, each with its own threads. */
  TWO_OPENBLAS,
  /** The batch script runs the command itself, and has nothing that could reach another node. */
  SCRIPT_STARTS_NO_STEP,
  /** The script runs several mpirun commands at once, and each binds to the first cores. */
  MPIRUNS_OVERLAP,
  /** The script runs several srun commands at once, and each takes all the CPUs of the one node. */
  SRUNS_QUEUE_UP,
  /** The command runs in a batch script or a step, and so not on a login node. */
  ON_COMPUTE_NODE,
  /** The MPI program can start more ranks itself. */
  SPAWNS_RANKS,
  /** The MPI program has every rank send to every other. */
  ALL_TO_ALL,
  /**
   * The command is in a step, where its Open MPI would ask srun for PMIx and knows no other PMI.
   */
  OPEN_MPI_AWAITS_PMIX,
  /** The job's UCX has modules, and none of them is for InfiniBand or RoCE. */
  UCX_LACKS_VERBS,
  /** The MPI program makes its communicators from sessions, and never calls MPI_Init. */
  MPI_SESSIONS,
  /** Slurm hands out Slingshot's VNIs, and the driver is not told to keep its default service. */
  VNI_REQUIRED,
  /** The job's MPICH or MVAPICH was built for no network but TCP. */
  MPICH_ONLY_TCP,
  /** Nothing changes MVAPICH2's default, which binds each rank to one core. */
  MVAPICH_BINDS_TO_CORE
}
