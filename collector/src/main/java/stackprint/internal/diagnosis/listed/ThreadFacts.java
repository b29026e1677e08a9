package stackprint.internal.diagnosis.listed;

import static stackprint.internal.diagnosis.listed.JobFacts.count;
import static stackprint.internal.diagnosis.listed.JobFacts.yes;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.diagnosis.rule.NodeGroup;

/** Those of the {@link JobFacts} that count a job's workers and threads. */
record ThreadFacts(NodeGroup node, JobFacts facts) {
  /** The OpenBLAS in NumPy's wheels starts at most this many threads. */
  private static final int MOST_BLAS_THREADS = 64;

  /** It maps a buffer of this size for each. */
  private static final int BLAS_BUFFER_MIB = 32;

  /** What glibc gives a thread when the limit on the stack is unlimited. */
  private static final int USUAL_STACK_MIB = 2;

  @Nullable String find(String name) {
    return switch (name) {
      case "usable-cpus" -> count(usableCpus());
      case "cpus-for-ranks" -> count(cpusForRanks());
      case "four-times-usable" -> count(4 * usableCpus());
      case "twice-given-cpus" -> count(2 * facts.number("--given-cpus"));
      case "four-times-given" -> count(4 * facts.number("--given-cpus"));
      case "pool-processes" -> count(size("code:process-pool"));
      case "pool-workers" -> count(Math.max(size("code:process-pool"), size("code:pool")));
      case "workers-asked" ->
          count(
              Math.max(
                  Math.max(facts.number("code:process-pool"), facts.number("code:pool")),
                  Math.max(facts.number("code:workers"), facts.number("--workers"))));
      case "one-node-parallel" ->
          yes(facts.get("is:OPENMP_PROGRAM") != null || facts.get("code:process-pool") != null);
      // Jobs often ask for CPUs only to get their memory, so the program must show a use for them.
      case "may-use-threads" ->
          yes(
              facts.number("workers-asked") > 1
                  || Stream.of(
                          "threaded",
                          "code:process-pool",
                          "code:pool",
                          "code:linear-algebra",
                          "code:asks-for-cores")
                      .anyMatch(sign -> facts.get(sign) != null));
      case "threads-each" -> count(threadsEach());
      case "computes-in-threads" ->
          yes(facts.get("is:OPENMP_PROGRAM") != null || facts.get("code:linear-algebra") != null);
      case "threads-of-ranks" -> count(facts.number("ranks-on-node") * threadsEach());
      case "threads-of-pool" -> count(threadsOfPool());
      case "threads-mib" -> threadsMib();
      case "space-mib" -> JobFacts.mebibytes(node.access().addressSpace());
      default -> new GpuFacts(node, facts).find(name);
    };
  }

  /** Not every scheduler binds a job to the CPUs that it gave it. */
  private int usableCpus() {
    int given = facts.number("--given-cpus");
    return given > 0 ? Math.min(given, facts.number("cpus")) : facts.number("cpus");
  }

  /**
   * Outside Slurm, the ranks of MPICH's mpiexec inherit its CPUs unless it is told to bind them.
   */
  private int cpusForRanks() {
    boolean inherited =
        "mpirun".equals(facts.get("launcher"))
            && facts.number("cpus") > 0
            && Stream.of("$SLURM_JOB_NUM_NODES", "--bind-to", "--hosts")
                .allMatch(name -> facts.get(name) == null);
    return Math.min(facts.number("--node-cpus"), facts.number(inherited ? "cpus" : "--node-cpus"));
  }

  private int size(String pool) {
    return switch (String.valueOf(facts.get(pool))) {
      case "node" -> facts.number("--online-cpus");
      case "allowed" -> facts.number("cpus");
      default -> facts.number(pool);
    };
  }

  private boolean usesOpenBlas() {
    return node.imports("numpy")
        && node.python().filter(list -> list.conda().containsKey("mkl")).isEmpty()
        && facts.installed("mkl") == null;
  }

  /** The threads that OpenBLAS or OpenMP starts in one process; 0 if that is not known. */
  private int threadsEach() {
    if (facts.get("code:sets-threads") != null) {
      return 0;
    }
    // torchrun sets OMP_NUM_THREADS to 1, and mpirun binds its ranks.
    int asked =
        facts.get("$OMP_NUM_THREADS") != null || facts.get("launcher") != null
            ? facts.number("$OMP_NUM_THREADS")
            : facts.number("cpus");
    if (usesOpenBlas()) {
      int own = facts.number("--blas-threads");
      return Math.min(own > 0 ? own : asked, Math.min(MOST_BLAS_THREADS, facts.number("cpus")));
    }
    boolean ownCount =
        facts.get("--workers") != null
            || (facts.get("--sets-threads") != null && facts.get("$OMP_NUM_THREADS") == null);
    return facts.get("is:OPENMP_PROGRAM") != null && !ownCount ? asked : 0;
  }

  /** SciPy's wheels have an OpenBLAS of their own. */
  private int threadsOfPool() {
    int workers = facts.get("code:workers-start-blas") == null ? 0 : size("code:process-pool");
    boolean twoCopies = facts.get("is:TWO_OPENBLAS") != null;
    return usesOpenBlas() ? workers * threadsEach() * (twoCopies ? 2 : 1) : 0;
  }

  /** glibc makes each new thread's stack as large as the limit on the stack. */
  private @Nullable String threadsMib() {
    Long limit = node.settings().limits().stack();
    if (limit == null || threadsEach() < 2) {
      return null;
    }
    long stack = limit > 0 ? limit >> 20 : USUAL_STACK_MIB;
    return String.valueOf((threadsEach() - 1) * (stack + (usesOpenBlas() ? BLAS_BUFFER_MIB : 0)));
  }
}
