package stackprint.internal.diagnosis.listed;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.diagnosis.network.GidIndex;
import stackprint.internal.diagnosis.rule.NicPort;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.hardware.NetInterface;
import stackprint.internal.model.hardware.Nic;

/** The facts of job-causes.tsv that are about a node's networks and addresses. */
record NetworkFacts(NodeGroup node) {
  /** "none" if no interface is up with an address, "lo" if only the loopback is, or else null. */
  @Nullable String fewInterfaces() {
    List<NetInterface> all = node.hardware().interfaces();
    List<String> usable = node.network().interfaces();
    if (all == null || all.isEmpty() || !List.of("lo").containsAll(usable)) {
      return null;
    }
    return usable.isEmpty() ? "none" : "lo";
  }

  /**
   * "empty" or "unrouted", if that holds for this entry of every port's GID table; or else null.
   *
   * @param index null for the default, which is 0
   */
  @Nullable String gid(@Nullable String index) {
    if (routedGid() == null || (index != null && !index.matches("\\d{1,3}"))) {
      return null;
    }
    int number = index == null ? 0 : Integer.parseInt(index);
    List<Nic.Gid> chosen = gids().stream().filter(gid -> gid.index() == number).toList();
    if (number >= Nic.MOST_GIDS || chosen.stream().anyMatch(GidIndex::routed)) {
      return null;
    }
    return chosen.isEmpty() ? "empty" : "unrouted";
  }

  /** The index of a RoCE v2 IPv4 address, if every port that is up is a RoCE port. */
  @Nullable String routedGid() {
    return gids().stream()
        .filter(gid -> GidIndex.routed(gid) && gid.scope() == Nic.Scope.IPV4)
        .map(gid -> String.valueOf(gid.index()))
        .findFirst()
        .orElse(null);
  }

  private List<Nic.Gid> gids() {
    List<NicPort> ports = node.network().active();
    return ports.stream().allMatch(NicPort::ethernet)
        ? ports.stream().flatMap(link -> link.port().gids().stream()).toList()
        : List.of();
  }

  /**
   * The network that a node has for MPI. RoCE does not count, since most Ethernet cards can do it.
   */
  @Nullable String forMpi() {
    List<String> adapters =
        node.network().active().stream()
            .filter(link -> !link.ethernet())
            .map(link -> JobFacts.usualName(link.nic()))
            .toList();
    if (node.network().behindPlugin().isPresent() || adapters.isEmpty()) {
      return node.network().behindPlugin().orElse(null);
    }
    if (adapters.stream().allMatch(name -> name.startsWith("qib"))) {
      return "True Scale";
    }
    return adapters.stream().allMatch(name -> name.startsWith("hfi")) ? "Omni-Path" : "InfiniBand";
  }

  /** The network that a list of libfabric's providers needs, if the node can serve none of them. */
  @Nullable String lackedBy(@Nullable String providers) {
    if (providers == null || node.hardware().nics() == null) {
      return null;
    }
    List<String> lacked =
        Stream.of(providers.split(",", -1))
            .map(name -> lackedByOne(name.toLowerCase(Locale.ROOT).replaceFirst(";ofi_.*", "")))
            .distinct()
            .toList();
    return lacked.contains("") ? null : String.join(" or ", lacked);
  }

  private String lackedByOne(String provider) {
    return switch (provider) {
      case "efa" -> node.network().has(Nic.Fabric.EFA) ? "" : "EFA";
      case "cxi" -> node.network().has(Nic.Fabric.SLINGSHOT) ? "" : "Slingshot";
      case "psm2", "opx" -> hasAdapter("hfi") ? "" : "Omni-Path";
      case "psm" -> hasAdapter("qib") || hasAdapter("hfi") ? "" : "True Scale";
      case "verbs" -> node.network().hasFast() ? "" : "InfiniBand or RoCE";
      default -> "";
    };
  }

  boolean hasAdapter(String start) {
    return node.network().nics().stream()
        .anyMatch(nic -> JobFacts.usualName(nic).startsWith(start));
  }

  /** An adapter's name, if the node has some and all are known to be from another maker. */
  @Nullable String otherThanMellanox() {
    List<Nic> nics = node.network().nics();
    boolean all =
        nics.stream().allMatch(nic -> String.valueOf(nic.model()).matches("(?!15b3)\\w{4}:.*"));
    return all && !nics.isEmpty() ? nics.get(0).name() : null;
  }
}
