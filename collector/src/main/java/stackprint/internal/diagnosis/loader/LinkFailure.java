package stackprint.internal.diagnosis.loader;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import stackprint.internal.diagnosis.python.ExtensionFailure;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NetworkChoice;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.NodeRule;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.settings.MpiUse;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Via;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Paths;

/** A file imports a library, a symbol version or a symbol that it will not get. */
public final class LinkFailure implements NodeRule {
  private static final int MOST_NAMES = 3;

  @Override
  public List<Fault> faults(NodeGroup node) {
    if (node.unfollowed()) {
      return List.of();
    }
    Map<String, List<LinkFault>> byCause = new LinkedHashMap<>();
    for (LinkFault link : node.libraries().links()) {
      // A running process has its libraries, whatever has become of their files.
      if (!idleCuda(node, link) && !(link.isOfDamagedFile() && node.view() == View.LOADED)) {
        String cause = Objects.requireNonNullElse(link.provider(), link.name());
        byCause.computeIfAbsent(cause, key -> new ArrayList<>()).add(link);
      }
    }
    // One forgotten module can cost a file several libraries.
    Map<String, List<LinkFault>> merged = new LinkedHashMap<>();
    byCause.forEach(
        (cause, links) -> {
          List<String> importers = links.stream().map(LinkFault::neededBy).toList();
          String key = isPlainlyMissing(links.get(0)) ? importers.toString() : cause;
          merged.computeIfAbsent(key, none -> new ArrayList<>()).addAll(links);
        });
    List<Fault> faults = new ArrayList<>();
    for (List<LinkFault> links : merged.values()) {
      faults.add(
          links.stream()
              .map(link -> fault(node, link, links))
              .max(Comparator.comparing(Fault::severity))
              .orElseThrow()
              .atMost(node.view() == View.HOST ? Severity.NOTE : Severity.ERROR));
    }
    return faults;
  }

  /** The driver's libraries, and those with a copy elsewhere, each have a fix of their own. */
  private static boolean isPlainlyMissing(LinkFault link) {
    return link.kind() == LinkFault.Kind.LIBRARY
        && link.provider() == null
        && link.remedy() == null
        && !isOfDriver(link);
  }

  /** CPU nodes have no driver libraries. That matters only if the program cannot start. */
  private static boolean idleCuda(NodeGroup node, LinkFault link) {
    return isOfDriver(link)
        && node.jobGpus().seesNone()
        && (link.module() != null || node.program() == null);
  }

  private static boolean isOfDriver(LinkFault link) {
    return Software.CUDA_DRIVER.equals(link.component()) || Software.NVML.equals(link.component());
  }

  private static Fault fault(NodeGroup node, LinkFault link, List<LinkFault> alike) {
    List<String> names =
        alike.stream()
            .filter(
                other -> other.kind() == link.kind() && other.neededBy().equals(link.neededBy()))
            .map(LinkFault::name)
            .distinct()
            .toList();
    String cause = cause(node, link, names);
    Optional<Component> provider = provider(node, link);
    Optional<ClashingWheels> wheels =
        provider.flatMap(component -> ClashingWheels.of(node, component));
    Fault fault =
        outcome(
            node,
            link,
            cause,
            wheels.map(ClashingWheels::fix).orElseGet(() -> fix(node, link, names)));
    String lacking =
        provider
            .filter(component -> Objects.equals(component.path(), link.provider()))
            .map(Words::chosen)
            .orElse("The file that lacks it is " + link.provider() + ".");
    // The first cause becomes the finding's key, so the component must come before the other
    // causes.
    return Fault.of(fault.severity(), fault.message(), fault.fix())
        .explains(Objects.requireNonNullElse(link.component(), link.name()))
        .explains(
            alike.stream()
                .map(LinkFault::component)
                .filter(Objects::nonNull)
                .toArray(String[]::new))
        .explains(fault.causes().toArray(String[]::new))
        .becauseIf(link.provider() != null && !link.isOfDamagedFile(), lacking)
        .because(wheels.map(ClashingWheels::sentence).orElse(""))
        .becauseIf(link.remedy() != null, link.remedy() + " has it.")
        .because("The file that needs it is " + link.neededBy() + ".")
        .because(link.kind() == LinkFault.Kind.LIBRARY ? node.jobGpus().elsewhere() : "");
  }

  /** A package has several libraries, and one from another folder may be of another release. */
  private static Optional<Component> provider(NodeGroup node, LinkFault link) {
    String file = link.provider();
    if (link.component() == null || file == null) {
      return Optional.empty();
    }
    String folder = Paths.parent(file);
    return node.component(link.component())
        .filter(found -> found.path() != null && Paths.parent(found.path()).equals(folder));
  }

  private static String cause(NodeGroup node, LinkFault link, List<String> names) {
    String importer = importer(node, link);
    if (link.isOfDamagedFile()) {
      return importer
          + " needs "
          + link.provider()
          + ", which is empty, cut short or not a library.";
    }
    List<String> shown = new ArrayList<>(names.subList(0, Math.min(names.size(), MOST_NAMES)));
    if (names.size() > shown.size()) {
      shown.add(names.size() - shown.size() + " more");
    }
    if (link.kind() == LinkFault.Kind.LIBRARY) {
      return importer + " needs " + Words.and(shown) + ", which the loader does not find.";
    }
    boolean one = names.size() == 1;
    String kind = link.kind() == LinkFault.Kind.VERSION ? "symbol version" : "function";
    String lacking =
        provider(node, link)
            .map(Words::named)
            .or(() -> Optional.ofNullable(link.provider()).map(Paths::name))
            .map(name -> name + " lacks")
            .orElse("no library that loads has");
    boolean compat =
        Software.NVML.equals(link.component())
            && node.has(Software.CUDA_DRIVER, Feature.FORWARD_COMPAT);
    String end = compat ? ", and forward compatibility does not cover NVML." : ".";
    return "%s needs the %s%s %s; %s %s%s"
        .formatted(
            importer, kind, one ? "" : "s", Words.and(shown), lacking, one ? "it" : "them", end);
  }

  private static String importer(NodeGroup node, LinkFault link) {
    for (String name : Software.ALL) {
      if (node.component(name).filter(found -> link.neededBy().equals(found.path())).isPresent()) {
        return Words.named(node.require(name));
      }
    }
    String file = Paths.name(link.neededBy());
    boolean ownModule =
        link.owner() != null && !link.isOfExtension() && link.neededBy().equals(link.module());
    return ownModule ? Software.title(Objects.requireNonNull(link.owner())) + "'s " + file : file;
  }

  private static Fault outcome(NodeGroup node, LinkFault link, String cause, String fix) {
    Optional<Fault> inPython = ExtensionFailure.of(node, link, cause, fix);
    if (inPython.isPresent()) {
      return inPython.get();
    }
    String module = link.module();
    if (module == null) {
      // A running process has already loaded, so only a lazily bound call can still fail.
      return node.view() == View.LOADED && link.kind() == LinkFault.Kind.SYMBOL
          ? Fault.warning(cause + " The job will die if it makes that call.", fix)
          : Fault.error(cause + stopped(node, link), fix);
    }
    String lost = cause + " " + Paths.name(module) + " will not load.";
    NetworkChoice network = node.network();
    if (network.breaksPlugin(link)) {
      boolean missed =
          network.hasFast()
              || node.variables().isSet("NCCL_NET_PLUGIN")
              || node.view() == View.LOGGED;
      Fault plain =
          Fault.of(node.multiNode() && missed ? Severity.WARNING : Severity.NOTE, lost, fix)
              .explains(NetworkChoice.CHOICE);
      return network
          .withoutPlugin(lost, fix)
          .orElse(plain)
          .atMost(node.usage().expectsNccl() ? Severity.ERROR : Severity.NOTE);
    }
    if (costsGpuBuffers(node, link, module)) {
      return Fault.warning(lost + " MPI will crash on a GPU buffer.", fix);
    }
    // Distributions ship modules for hardware and libraries that a node need not have.
    return Fault.of(
        link.kind() == LinkFault.Kind.LIBRARY ? Severity.NOTE : Severity.WARNING, lost, fix);
  }

  /** UCX takes a GPU's memory for the host's if its module for that GPU does not load. */
  private static boolean costsGpuBuffers(NodeGroup node, LinkFault link, String module) {
    return Paths.name(module).startsWith("libuct_cuda.")
        && !isOfDriver(link)
        && !node.anyProgram()
        && !node.isFramework()
        && !node.gpus().isEmpty()
        && node.usage().runsCuda()
        && !node.usage().runsNccl()
        && node.settings().launch().mpi() == MpiUse.CALLED
        && node.network().hasFast()
        && node.variables().text("OMPI_MCA_pml").matches("|ucx");
  }

  private static String stopped(NodeGroup node, LinkFault link) {
    if (!node.anyProgram()) {
      return " The program will not start.";
    }
    boolean underPlugin =
        node.uses(Software.AWS_OFI_NCCL)
            && (Software.RDMA_CORE.equals(link.component())
                || Software.LIBFABRIC.equals(link.component()));
    return underPlugin
        ? " Nothing that uses it will load, so NCCL will be without its network plugin."
        : " No program that uses it will start.";
  }

  private static String fix(NodeGroup node, LinkFault link, List<String> names) {
    String importer = Paths.name(link.neededBy());
    if (link.remedy() != null) {
      Via via = provider(node, link).map(Component::via).orElse(null);
      return via == Via.RPATH || via == Via.LD_PRELOAD
          ? "LD_PRELOAD=" + link.remedy()
          : "put " + Paths.parent(link.remedy()) + " first in LD_LIBRARY_PATH";
    }
    if (link.isOfDamagedFile()) {
      return "install or copy that file again, and check that its disk or quota is not full";
    }
    if (link.kind() == LinkFault.Kind.LIBRARY) {
      return names.size() > 1
          ? "install those libraries, or add their folders to LD_LIBRARY_PATH"
          : "install " + link.name() + ", or add its folder to LD_LIBRARY_PATH";
    }
    if (isOfDriver(link)) {
      return "upgrade the node's NVIDIA driver, or rebuild " + importer + " against this one";
    }
    if (Software.GLIBC.equals(link.component())) {
      return "use a %s that was built for this system or an older one, or run it in a newer image"
          .formatted(importer);
    }
    String wanted = link.component() == null ? "libraries" : Software.title(link.component());
    return "load the %s that %s was built against, or rebuild it against this one"
        .formatted(wanted, importer);
  }
}
