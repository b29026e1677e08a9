package stackprint.internal.diagnosis.network;

import java.util.List;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NetworkChoice;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.NodeRule;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.hardware.Nic;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Software;

/** The libfabric that loads was built without the provider for the node's network. */
public final class ProviderMissing implements NodeRule {
  @Override
  public List<Fault> faults(NodeGroup node) {
    NetworkChoice network = node.network();
    if (!node.usage().runsNccl() || !node.uses(Software.AWS_OFI_NCCL) || !lacksProvider(node)) {
      return List.of();
    }
    Component libfabric = node.require(Software.LIBFABRIC);
    boolean efa = network.has(Nic.Fabric.EFA);
    String cause =
        Words.named(libfabric) + " was built without the " + (efa ? "efa" : "cxi") + " provider.";
    String folder = efa ? "/opt/amazon/efa" : "/opt/cray/libfabric";
    String fix = "put the system's libfabric, under " + folder + ", first in LD_LIBRARY_PATH";
    return network.withoutPlugin(cause, fix).stream()
        .map(fault -> fault.becauseOf(libfabric).explains(Software.LIBFABRIC))
        .toList();
  }

  /** If it has neither provider, they could not be read, or they load from separate files. */
  public static boolean lacksProvider(NodeGroup node) {
    boolean efa = node.network().has(Nic.Fabric.EFA);
    return node.uses(Software.LIBFABRIC)
        && node.network().behindPlugin().isPresent()
        && !node.has(Software.LIBFABRIC, efa ? Feature.EFA : Feature.CXI)
        && node.has(Software.LIBFABRIC, efa ? Feature.CXI : Feature.EFA)
        && !node.variables().isSet("FI_PROVIDER_PATH");
  }
}
