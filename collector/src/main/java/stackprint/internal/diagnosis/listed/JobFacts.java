package stackprint.internal.diagnosis.listed;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.diagnosis.network.ProviderMissing;
import stackprint.internal.diagnosis.rule.NicPort;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Ranks;
import stackprint.internal.model.hardware.NetInterface;
import stackprint.internal.model.hardware.Nic;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.settings.MpiUse;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Paths;
import stackprint.internal.model.value.Version;

/** The facts that job-causes.tsv refers to, by name. A fact that is false or unknown is null. */
final class JobFacts {
  /** How the PCI ids of Intel's X722 begin. */
  private static final String X722 = "8086:37d";

  /** A value of Open MPI's parameter io that leaves OMPIO out. */
  private static final String NOT_OMPIO = "\\^.*ompio.*|romio\\d*";

  private final NodeGroup node;

  /** Many rows, of many rules, begin with the same fact. */
  private final Map<String, @Nullable String> known;

  JobFacts(NodeGroup node) {
    this.node = node;
    known = node.listedFacts();
  }

  @Nullable String get(String name) {
    if (known.containsKey(name)) {
      return known.get(name);
    }
    int reads = node.readsOfTheRun();
    String value = find(name);
    // A fact about this run alone is read anew, so that each rule's reads are counted.
    if (node.readsOfTheRun() == reads) {
      known.put(name, value);
    }
    return value;
  }

  private @Nullable String find(String name) {
    if (name.startsWith("$")) {
      SortedSet<String> own = node.ownValues(name.substring(1));
      String value = own.isEmpty() ? node.variables().text(name.substring(1)) : own.first();
      return value.isEmpty() ? null : value;
    }
    if (name.startsWith("--")) {
      return node.start().options().get(name.substring(2));
    }
    int colon = name.indexOf(':');
    if (colon < 0) {
      return ofLaunch(name);
    }
    String subject = name.substring(colon + 1);
    return switch (name.substring(0, colon)) {
      case "code" -> node.start().code().get(subject);
      case "is" -> yes(node.start().has(Circumstance.valueOf(subject)));
      case "installed" -> installed(subject);
      case "imports" -> node.imports(subject) ? installed(subject) : null;
      case "loads" -> node.uses(subject) ? text(node.version(subject), "unknown") : null;
      case "path" -> text(node.component(subject).map(Component::path), null);
      case "host" -> text(node.version(subject), null);
      case "fabric" -> yes(node.network().has(Nic.Fabric.valueOf(subject)));
      case "nic" -> yes(new NetworkFacts(node).hasAdapter(subject));
      case "no-network" -> new NetworkFacts(node).lackedBy(get("$" + subject));
      case "mca" ->
          Optional.ofNullable(get("$OMPI_MCA_" + subject)).orElseGet(() -> get("--mca-" + subject));
      case "major" -> text(version(subject).map(Version::major), null);
      case "series" -> text(version(subject).map(Version::series), null);
      case "cuda-of" ->
          text(node.component(subject).map(component -> component.built().cuda()), null);
      case "gid" -> new NetworkFacts(node).gid(get("$" + subject));
      case "unopened" ->
          yes(node.start().unmet().stream().anyMatch(one -> one.name().equals(subject)));
      case "no-interface" -> lacksInterface(get("$" + subject));
      default -> throw new IllegalArgumentException("there is no fact " + name);
    };
  }

  private Optional<Version> version(String fact) {
    return Optional.ofNullable(get(fact)).map(Version::of).filter(Version::numbered);
  }

  private @Nullable String ofLaunch(String name) {
    Ranks ranks = node.ranks();
    return switch (name) {
      case "launcher" -> node.start().launcher();
      case "srun" -> yes("srun".equals(node.start().launcher()) || get("--srun") != null);
      case "program" -> node.program() == null ? null : Paths.name(node.program());
      case "predicted" -> yes(node.view() == View.PREDICTED);
      case "all-read" -> yes(get("all-followed") != null && node.libraries().links().isEmpty());
      // A generic Open MPI has modules whose libraries few nodes have, and starts without them.
      case "all-followed" ->
          yes(
              node.view() == View.PREDICTED
                  && !node.anyProgram()
                  && !node.unfollowed()
                  && node.libraries().unknown().isEmpty()
                  && node.libraries().links().stream().allMatch(link -> link.module() != null));
      case "modules" -> yes(!node.settings().launch().modules().isEmpty());
      case "framework" -> yes(node.isFramework());
      case "multi-node" ->
          yes((ranks.nodes() > 1 || mpirunSpreads()) && (node.spansMachines() || !node.hasPeers()));
      case "nodes" -> String.valueOf(Math.max(ranks.nodes(), number("--hosts")));
      case "tasks-on-node" -> count(ranks.tasksOnNode());
      case "ranks-in-all" -> count(ranks.inAll());
      case "tasks-form-group" -> yes(ranks.tasksFormGroup());
      case "mpirun-ranks" ->
          count(Math.max(ranks.count("OMPI_COMM_WORLD_SIZE"), ranks.count("MPI_LOCALNRANKS")));
      case "ranks-placed" ->
          count(
              number("--per-node")
                  * Math.max(number("--hosts"), ranks.count("SLURM_JOB_NUM_NODES")));
      case "mpi" -> node.mpi().map(Component::name).orElse(null);
      case "pmi" -> node.settings().launch().pmi();
      case "calls-mpi" -> yes(node.usage().callsMpi() && !node.anyProgram());
      case "starts-mpi" ->
          yes(get("calls-mpi") != null && node.settings().launch().mpi() == MpiUse.CALLED);
      case "lightning" -> lightning();
      case "devices" ->
          get("code:devices-from-option") != null ? get("--devices") : get("code:devices");
      case "lightning-under-slurm" -> lightningUnderSlurm();
      case "endpoint-is-own-alias" ->
          yes(Optional.ofNullable(get("--endpoint-alias")).filter(node::hasAddress).isPresent());
      case "name-is-loopback" -> yes(node.access().lacks(Access.Facility.HOST_ADDRESS));
      case "sends-by-btl" -> yes(sendsByBtl());
      case "over-tcp" ->
          yes(
              String.valueOf(get("mca:btl")).matches("(?!\\^|.*(openib|ofi|uct)).*tcp.*")
                  || (get("nics-known") != null && get("fast-network") == null));
      case "uses-ompio" ->
          yes(node.uses(Software.OPENMPI) && !String.valueOf(get("mca:io")).matches(NOT_OMPIO));
      case "parallel-io" ->
          yes(
              (get("is:PARALLEL_IO") != null || get("--parallel-hdf5") != null)
                  && get("calls-mpi") != null
                  && (ranks.tasksOnNode() > 1 || get("multi-node") != null));
      case "ranks-apart" ->
          yes(
              (get("is:OWN_PID_NAMESPACE") != null || get("is:OWN_USER_NAMESPACE") != null)
                  && ranks.tasksOnNode() > 1
                  && get("launcher") == null);
      case "arch" -> text(Optional.ofNullable(node.hardware().arch()), null);
      case "product" -> node.hardware().product();
      default -> ofResources(name);
    };
  }

  private @Nullable String ofResources(String name) {
    return switch (name) {
      case "cpus" -> text(Optional.ofNullable(node.start().cpus()), null);
      case "tres-cpus" ->
          Optional.ofNullable(get("$SLURM_TRES_PER_TASK"))
              .map(all -> all.replaceFirst(".*\\bcpu[=:](\\d+).*", "$1"))
              .orElse(null);
      case "twice-cpus" -> count(2 * Objects.requireNonNullElse(node.start().cpus(), 0));
      case "four-times-cpus" -> count(4 * Objects.requireNonNullElse(node.start().cpus(), 0));
      case "twice-node-cpus" -> count(2 * number("--node-cpus"));
      case "threaded" -> yes(get("is:OPENMP_PROGRAM") != null || node.isFramework());
      case "ranks-on-node" -> count(Math.max(number("tasks-on-node"), number("$LOCAL_WORLD_SIZE")));
      case "threads-on-node" -> count(number("ranks-on-node") * number("$OMP_NUM_THREADS"));
      // NumPy's OpenBLAS starts a thread for each CPU, up to 64.
      case "blas-threads" -> count(number("tasks-on-node") * Math.min(64, number("cpus")));
      case "process-limit" -> text(Optional.ofNullable(node.access().processes()), null);
      case "file-limit" -> text(Optional.ofNullable(node.access().openFiles()), null);
      // mpirun holds two pipes and a socket for each rank on its node.
      case "files-for-ranks" -> count(3 * number("tasks-on-node"));
      case "shm-mib" -> mebibytes(node.settings().limits().shm());
      // Open MPI's vader transport gives each rank a file of at least 4 MiB.
      case "vader-mib" -> count(4 * number("tasks-on-node"));
      case "stack-mib" -> mebibytes(node.settings().limits().stack());
      case "nics-known" -> yes(node.hardware().nics() != null);
      // A plugin may bring a network of its own, as Google's do.
      case "no-rdma" -> yes(node.network().nics().isEmpty() && node.plugin().isEmpty());
      case "fast-network" -> node.network().hasFast() ? node.network().fastName() : null;
      case "renamed-omni-path" ->
          node.network().nics().stream()
              .filter(nic -> usualName(nic).startsWith("hfi") && !nic.name().startsWith("hfi"))
              .map(Nic::name)
              .findFirst()
              .orElse(null);
      case "mpi-network" -> new NetworkFacts(node).forMpi();
      case "mpi-opens-libfabric" -> yes(mpiOpensLibfabric());
      case "libfabric-lacks-provider" -> yes(ProviderMissing.lacksProvider(node));
      case "few-interfaces" -> new NetworkFacts(node).fewInterfaces();
      case "other-than-mellanox" -> new NetworkFacts(node).otherThanMellanox();
      case "routed-gid" -> new NetworkFacts(node).routedGid();
      case "ofi-provider" ->
          Optional.ofNullable(get("$SHMEM_OFI_PROVIDER")).orElseGet(() -> get("$FI_PROVIDER"));
      case "virtual" -> yes(Boolean.TRUE.equals(node.hardware().virtual()));
      case "cuda-graphs" ->
          yes(
              get("code:cuda-graphs") != null
                  || Stream.of("vllm", "sglang", "text-generation-server").anyMatch(node::imports));
      case "iwarp" -> iwarpDevice();
      case "bridge" ->
          node.network().interfaces().stream()
              .filter(List.of("docker0", "virbr0")::contains)
              .findFirst()
              .orElse(null);
      default -> new ThreadFacts(node, this).find(name);
    };
  }

  /** Open MPI's own transports carry the messages only if UCX, libfabric and PSM2 do not. */
  private boolean sendsByBtl() {
    String layer = String.valueOf(get("mca:pml"));
    boolean ucx = node.uses(Software.UCX) && !layer.matches("\\^.*ucx.*");
    boolean libfabric =
        node.uses(Software.LIBFABRIC) && !String.valueOf(get("mca:mtl")).matches("\\^.*ofi.*");
    return layer.equals("ob1") || (!ucx && !libfabric && get("nic:hfi") == null);
  }

  /** Intel MPI and MPICH open a provider even on one node, and stop if there is none. */
  private boolean mpiOpensLibfabric() {
    boolean several = get("multi-node") != null;
    if (get(several ? "calls-mpi" : "starts-mpi") == null || node.uses(Software.OPENMPI)) {
      return false;
    }
    if (node.uses(Software.INTEL_MPI)) {
      String fabrics = String.valueOf(get("$I_MPI_FABRICS"));
      return node.before(Software.INTEL_MPI, "2019")
          ? several && fabrics.endsWith("ofi")
          : !fabrics.equals("shm");
    }
    String module =
        Stream.of("$MPIR_CVAR_CH4_NETMOD", "$MPICH_CH4_NETMOD", "--mpich-device")
            .map(this::get)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    return module == null
        ? several && node.uses(Software.LIBFABRIC) && !node.uses(Software.UCX)
        : module.endsWith("ofi") && (several || node.uses(Software.MPICH));
  }

  /** mpirun fills one host before the next, so a few ranks may all stay on the first. */
  private boolean mpirunSpreads() {
    int ranks = Math.max(number("$OMPI_COMM_WORLD_SIZE"), number("$PMI_SIZE"));
    int slots = Math.max(number("--slots"), number("$SLURM_NTASKS"));
    return number("--hosts") > 1
        && (get("--per-node") != null ? ranks > number("--per-node") : slots > 0 && ranks >= slots);
  }

  /** Lightning expects Slurm to start its processes whenever it sees a number of tasks. */
  private @Nullable String lightningUnderSlurm() {
    Map<String, String> code = node.start().code();
    boolean underSlurm =
        code.containsKey("trainer")
            && !code.containsKey("own-environment")
            && get("$SLURM_NTASKS") != null
            && !node.start().has(Circumstance.INTERACTIVE_JOB)
            && node.start().launcher() == null
            && node.ranks().workersOnNode() == 0
            && get("mpirun-ranks") == null;
    return underSlurm ? lightning() : null;
  }

  private @Nullable String lightning() {
    String version = get("imports:lightning");
    return version != null ? version : get("imports:pytorch-lightning");
  }

  /** The device that NCCL would send over, if all that it may choose from speak only iWARP. */
  private @Nullable String iwarpDevice() {
    List<Nic> chosen =
        get("runs-nccl") != null && node.network().usesVerbs()
            ? node.network().selected().stream().map(NicPort::nic).toList()
            : List.of();
    boolean all =
        chosen.stream()
            .allMatch(
                nic ->
                    nic.name().matches("(i40iw|cxgb4|siw).*")
                        || String.valueOf(nic.model()).startsWith(X722));
    return all && !chosen.isEmpty() ? chosen.get(0).name() : null;
  }

  /** udev may rename a device after its slot, as in ibp65s0 or opap134s0. */
  static String usualName(Nic nic) {
    String model = String.valueOf(nic.model());
    if (!nic.name().matches("(ib|roce|opa)[pos]\\d.*")) {
      return nic.name();
    }
    if (model.startsWith("15b3:")) {
      return model.matches("15b3:100[347]") ? "mlx4" : "mlx5";
    }
    return model.startsWith("8086:24f") ? "hfi1" : nic.name();
  }

  /** A fact as a count; 0 if it is none. */
  int number(String name) {
    String value = get(name);
    return value != null && value.matches("\\d{1,4}") ? Integer.parseInt(value) : 0;
  }

  @Nullable String installed(String distribution) {
    return node.python().map(list -> list.versions().get(distribution)).orElse(null);
  }

  private @Nullable String lacksInterface(@Nullable String name) {
    List<NetInterface> all = Fields.list(node.hardware().interfaces());
    return yes(
        name != null
            && !all.isEmpty()
            && all.stream().noneMatch(one -> one.name().startsWith(name)));
  }

  static @Nullable String mebibytes(@Nullable Long limit) {
    return limit == null || limit <= 0 ? null : String.valueOf(limit >> 20);
  }

  static @Nullable String yes(boolean holds) {
    return holds ? "yes" : null;
  }

  static @Nullable String count(int number) {
    return number > 0 ? String.valueOf(number) : null;
  }

  static @Nullable String text(Optional<?> value, @Nullable String otherwise) {
    return value.isPresent() ? value.get().toString() : otherwise;
  }
}
