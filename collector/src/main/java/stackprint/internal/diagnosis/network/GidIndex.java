package stackprint.internal.diagnosis.network;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NetworkChoice;
import stackprint.internal.diagnosis.rule.NicPort;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.SettingRule;
import stackprint.internal.diagnosis.rule.Variables;
import stackprint.internal.model.hardware.Nic;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Software;

/** NCCL_IB_GID_INDEX picks a RoCE address that is missing, or that is not routed. */
public final class GidIndex implements SettingRule {
  private static final String INDEX = "NCCL_IB_GID_INDEX";

  @Override
  public List<Fault> faults(NodeGroup node) {
    NetworkChoice network = node.network();
    Variables variables = node.variables();
    long index = variables.number(INDEX).orElse(-1L);
    // From 2.21.5, NCCL finds the RoCE v2 entry itself. Before, it takes entry 0.
    boolean automatic = !node.before(Software.NCCL, "2.21.5");
    if (!network.carriesNccl() || (index < 0 && automatic) || index >= Nic.MOST_GIDS) {
      return List.of();
    }
    for (NicPort link : network.selected()) {
      List<Nic.Gid> gids = link.port().gids();
      Optional<Nic.Gid> chosen =
          gids.stream().filter(gid -> gid.index() == Math.max(index, 0)).findFirst();
      Optional<Nic.Gid> best =
          gids.stream()
              .filter(GidIndex::routed)
              .min(Comparator.comparing(gid -> gid.scope() != Nic.Scope.IPV4));
      if (!link.ethernet()
          || gids.isEmpty()
          || (chosen.isPresent() && (routed(chosen.get()) || best.isEmpty()))) {
        continue;
      }
      String lead = index < 0 ? "With " + INDEX + " unset, GID index 0" : variables.setting(INDEX);
      String fix = best.map(gid -> INDEX + "=" + gid.index()).orElse(variables.unset(INDEX));
      if (automatic && best.isPresent()) {
        fix += ", or " + variables.unset(INDEX);
      }
      // Storage ports beside InfiniBand often have no address, and NCCL skips them as too far away.
      boolean allRoce = network.selected().stream().allMatch(NicPort::ethernet);
      // NCCL may skip a spare RoCE port too. So a port matters only if it is named, or if no port
      // has the entry.
      boolean needed =
          network.hcas().names(link.nic().name(), link.port().number())
              || network.selected().stream()
                  .flatMap(other -> other.port().gids().stream())
                  .noneMatch(gid -> gid.index() == index);
      Severity severity = chosen.isEmpty() && needed ? Severity.ERROR : Severity.WARNING;
      // Entry 0 works where no router is in the way, so it is a note unless the job names its
      // ports, or their addresses show a router.
      boolean meant =
          index >= 0
              || (node.spansMachines()
                  && (variables.isSet("NCCL_IB_HCA")
                      || best.filter(gid -> crossesRouter(node, link, gid)).isPresent()));
      return List.of(
          Fault.of(severity, lead + problem(chosen, link.label()), fix)
              .atMost(
                  !meant || !allRoce
                      ? Severity.NOTE
                      : index < 0 ? Severity.WARNING : Severity.ERROR)
              .because(best.map(GidIndex::recommended).orElse(""))
              .because(variables.origin(INDEX)));
    }
    return List.of();
  }

  /** Masks are not recorded, but one Ethernet segment is seldom larger than a /16. */
  private static boolean crossesRouter(NodeGroup node, NicPort link, Nic.Gid gid) {
    String entry = link.nic().name() + ":" + link.port().number() + ":" + gid.index();
    // An IPv4 address is the last two groups of its GID.
    return gid.scope() == Nic.Scope.IPV4
        && node.addressesOn(entry).stream()
                .map(address -> address.replaceFirst(":\\w*$", ""))
                .distinct()
                .count()
            > 1;
  }

  private static String problem(Optional<Nic.Gid> chosen, String port) {
    if (chosen.isEmpty()) {
      return " is an empty entry in the GID table of " + port + ". Queue pairs cannot connect.";
    }
    return " is a %s address on %s, which is not routed. Connections across a router will time out."
        .formatted(chosen.get().scope() == Nic.Scope.LINK_LOCAL ? "link-local" : "RoCE v1", port);
  }

  private static String recommended(Nic.Gid gid) {
    String family = gid.scope() == Nic.Scope.IPV4 ? "IPv4" : "IPv6";
    return "Index " + gid.index() + " is the RoCE v2 " + family + " one.";
  }

  /** Whether a router passes packets from this address on. */
  public static boolean routed(Nic.Gid gid) {
    return gid.scope() != Nic.Scope.LINK_LOCAL && !"RoCE v1".equals(gid.type());
  }
}
