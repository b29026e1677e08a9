package stackprint.internal.diagnosis.rule;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.hardware.Gpu;
import stackprint.internal.model.hardware.Hardware;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.settings.Settings;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.model.value.Version;

/** A group of nodes with the same stack, with helper queries for the rules. */
public final class NodeGroup {
  /** These differ from one run of a script to the next. */
  static final Set<String> VARIABLES_OF_A_RUN = Set.of("MASTER_ADDR", "MASTER_PORT");

  private final Step step;
  private final Step.Group group;

  private final boolean spansMachines;
  private final Map<String, @Nullable String> listedFacts = new HashMap<>();
  private @Nullable List<NodeGroup> parts;
  private @Nullable Map<String, SortedSet<String>> ownValues;
  private int readsOfTheRun;

  NodeGroup(Step step, Step.Group group, boolean spansMachines) {
    this.spansMachines = spansMachines;
    this.step = step;
    this.group = group;
  }

  public Hostlist names() {
    readsOfTheRun++;
    return group.nodes();
  }

  public int size() {
    return group.nodes().size();
  }

  /**
   * How often a fact was read that {@link StepShape} leaves out, such as a node's name or address.
   * A result that was reached with no such read holds for every step of the same shape.
   */
  public int readsOfTheRun() {
    return readsOfTheRun;
  }

  void countReadOfTheRun() {
    readsOfTheRun++;
  }

  /** Where the rules of job-causes.tsv keep the facts that they have worked out for this group. */
  public Map<String, @Nullable String> listedFacts() {
    return listedFacts;
  }

  public View view() {
    return step.view();
  }

  public Hardware hardware() {
    return group.stack().hardware();
  }

  public Libraries libraries() {
    return group.stack().libraries();
  }

  /** Empty unless the program is Python, and its environment was read. */
  public Optional<PackageList> python() {
    return Optional.ofNullable(group.stack().python());
  }

  /** Whether the program always imports this Python distribution. */
  public boolean imports(String distribution) {
    for (PythonImport one : Fields.list(libraries().imports())) {
      if (distribution.equals(one.distribution()) && one.need() != PythonImport.Need.OPTIONAL) {
        return true;
      }
    }
    return false;
  }

  public Settings settings() {
    return group.stack().settings();
  }

  /** The network that NCCL's log says it chose; null where there is no log, or it does not say. */
  public @Nullable String loggedNetwork() {
    return group.logged() == null ? null : group.logged().network();
  }

  List<String> loggedFailures() {
    return group.logged() == null ? List.of() : group.logged().failures();
  }

  /** Whether the identity of each of these nodes is known. */
  public boolean identified() {
    return step.identities().keySet().containsAll(group.nodes().names());
  }

  /** The first node's access. In an {@link IdentityRule}, all nodes of the group have the same. */
  public Access access() {
    return accessOf(group.nodes().names().get(0));
  }

  /** The first node's start conditions; see {@link #access}. */
  public StartConditions start() {
    return startOf(group.nodes().names().get(0));
  }

  private StartConditions startOf(String node) {
    return Objects.requireNonNullElse(step.identity(node).start(), StartConditions.UNKNOWN);
  }

  private Access accessOf(String node) {
    return Objects.requireNonNullElse(step.identity(node).access(), Access.FULL);
  }

  List<NodeGroup> byIdentity() {
    if (parts == null) {
      parts = splitByIdentity();
    }
    return parts;
  }

  private List<NodeGroup> splitByIdentity() {
    if (size() == 1) {
      return List.of(this);
    }
    Map<List<Object>, List<String>> sets = new LinkedHashMap<>();
    for (String name : group.nodes().names()) {
      List<Object> own = List.of(accessOf(name), startOf(name), step.identity(name).variables());
      sets.computeIfAbsent(own, key -> new ArrayList<>()).add(name);
    }
    return sets.size() == 1
        ? List.of(this)
        : sets.values().stream()
            .map(nodes -> new Step.Group(Hostlist.of(nodes), group.stack(), group.logged()))
            .map(part -> new NodeGroup(step, part, spansMachines))
            .toList();
  }

  /** Whether the view was taken where the job's tasks run, and so has their devices and limits. */
  public boolean inStep() {
    return view() == View.LOADED || !ownValues("SLURM_STEP_NUM_NODES").isEmpty();
  }

  public Variables variables() {
    return new Variables(settings());
  }

  public NetworkChoice network() {
    return new NetworkChoice(this);
  }

  public Ranks ranks() {
    return new Ranks(this, step.expected().withoutRanks().size());
  }

  public JobGpus jobGpus() {
    return new JobGpus(this);
  }

  public Usage usage() {
    return new Usage(this);
  }

  public @Nullable String program() {
    return settings().launch().program();
  }

  /** Whether the program talks across nodes, or is judged as if it did. */
  public boolean multiNode() {
    return step.multiNode();
  }

  /** Whether the step is known to have other nodes. */
  public boolean hasPeers() {
    return step.hasPeers();
  }

  /** Whether some of the step's other nodes are other physical machines. */
  public boolean spansMachines() {
    return spansMachines;
  }

  /** The interfaces on which these nodes are known to have addresses. */
  public SortedSet<String> ownInterfaces() {
    SortedSet<String> devices = new TreeSet<>();
    for (String name : names().names()) {
      devices.addAll(step.identity(name).addresses().keySet());
    }
    return devices;
  }

  /** The addresses that these nodes have on an interface, or in one entry of a GID table. */
  public List<String> addressesOn(String device) {
    return names().names().stream()
        .flatMap(name -> step.identity(name).addresses().getOrDefault(device, List.of()).stream())
        .toList();
  }

  /** Whether one of these nodes has the address. */
  public boolean hasAddress(String address) {
    return names().names().stream()
        .flatMap(name -> step.identity(name).addresses().values().stream())
        .anyMatch(addresses -> addresses.contains(address));
  }

  /** The values that these nodes' identities give a variable. */
  public SortedSet<String> ownValues(String variable) {
    if (ownValues == null) {
      ownValues = new HashMap<>();
      for (String name : group.nodes().names()) {
        for (Map.Entry<String, String> own : step.identity(name).variables().entrySet()) {
          ownValues.computeIfAbsent(own.getKey(), key -> new TreeSet<>()).add(own.getValue());
        }
      }
    }
    SortedSet<String> values = ownValues.get(variable);
    if (values == null) {
      return Collections.emptySortedSet();
    }
    if (VARIABLES_OF_A_RUN.contains(variable)) {
      readsOfTheRun++;
    }
    return Collections.unmodifiableSortedSet(values);
  }

  /** Whether no program was named, so that the view stands for any program that might run. */
  public boolean anyProgram() {
    return view() == View.PREDICTED && settings().launch().program() == null && !unfollowed();
  }

  /** Whether the program is a wrapper, whose libraries cannot be determined. */
  public boolean unfollowed() {
    return settings().launch().unfollowed() != null;
  }

  /** The copy that loads, or that NCCL is about to open. */
  public Optional<Component> component(String name) {
    Optional<Component> loading = libraries().find(name);
    // Under a wrapper script, a library that is only reachable may never load.
    if (loading.isEmpty() && !unfollowed()) {
      for (Component component : libraries().reachable()) {
        if (component.name().equals(name)) {
          return Optional.of(component);
        }
      }
    }
    return loading;
  }

  /** A component that the caller knows to be there. */
  public Component require(String name) {
    return component(name).orElseThrow();
  }

  /** Whether the component was looked for and not found. */
  public boolean isAbsent(String name) {
    return libraries().absence(name).isPresent();
  }

  public boolean has(String name, Feature feature) {
    return component(name).isPresent() && require(name).has(feature);
  }

  /** Its version, if that is one that can be compared. */
  public Optional<Version> version(String name) {
    return component(name).map(Component::version).filter(Version::numbered);
  }

  public boolean atLeast(String name, String version) {
    return version(name).filter(known -> known.atLeast(version)).isPresent();
  }

  public boolean before(String name, String version) {
    return version(name).filter(known -> known.before(version)).isPresent();
  }

  /** From the first version, up to but not including the second. */
  public boolean between(String name, String from, String until) {
    return atLeast(name, from) && before(name, until);
  }

  /** Whether a job has one of these components. Always false for a host view. */
  public boolean uses(String... names) {
    for (String name : names) {
      if (view() != View.HOST && component(name).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** Whether the variables of this component are, or may be, read. */
  public boolean mayUse(String name) {
    return (anyProgram() || unfollowed() || uses(name)) && !usage().isIdle(name);
  }

  /** Whether it is PyTorch, JAX or the like, which load many libraries that they never call. */
  public boolean isFramework() {
    return Software.FRAMEWORKS.stream().anyMatch(this::uses);
  }

  /** The job's MPI, of any make. */
  public Optional<Component> mpi() {
    return Software.MPIS.stream().filter(this::uses).findFirst().map(this::require);
  }

  /** NCCL's network plugin, of any make. */
  public Optional<Component> plugin() {
    return component(Software.AWS_OFI_NCCL).or(() -> component(Software.NCCL_NET));
  }

  public List<Gpu> gpus() {
    return Objects.requireNonNullElse(hardware().gpus(), List.of());
  }

  /** The architecture and product name. Nodes that differ in this are meant to be different. */
  public String machine() {
    return hardware().arch() + " " + hardware().product();
  }
}
