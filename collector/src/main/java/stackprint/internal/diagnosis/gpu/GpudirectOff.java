package stackprint.internal.diagnosis.gpu;

import java.util.List;
import java.util.Optional;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.NodeRule;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.Software;

/** NCCL will copy through host memory, because the network's driver cannot reach the GPUs. */
public final class GpudirectOff implements NodeRule {
  private static final String OUTCOME =
      " GPUDirect RDMA is off, and all traffic between nodes is copied through host memory.";

  @Override
  public List<Fault> faults(NodeGroup node) {
    List<String> modules = node.hardware().modules();
    if (modules != null && efaCannotReachGpus(node, modules)) {
      String message =
          "Linux %s does not let EFA's driver use NVIDIA's proprietary kernel module. GPUDirect RDMA is off, and NCCL will fail or be slow between nodes."
              .formatted(node.require(Software.KERNEL).version());
      return List.of(
          Fault.warning(message, "install NVIDIA's open kernel module, and EFA 1.29.0 or later"));
    }

    // If the list of modules lacks the NIC's own driver, it is incomplete.
    if (modules == null
        || modules.stream().allMatch(name -> name.startsWith("nv"))
        || !node.network().wantsGpudirect()
        || node.component(Software.NVIDIA_DRIVER).isEmpty()
        || node.jobGpus().models().stream().anyMatch(model -> model.contains("GeForce"))) {
      return List.of();
    }
    List<String> clients = node.hardware().peerMemory();
    Optional<String> noDmaBuf = whyNoDmaBuf(node);
    if (noDmaBuf.isEmpty()
        || modules.contains("nv_peer_mem")
        || (clients != null && clients.stream().anyMatch(name -> name.startsWith("nv_mem")))) {
      return List.of();
    }
    if (!modules.contains("nvidia_peermem")) {
      String message = "Neither nvidia_peermem nor DMA-BUF is available." + OUTCOME;
      String fix = "modprobe nvidia-peermem, and load it at boot";
      Severity severity = isNcclGuessed(node) ? Severity.NOTE : Severity.WARNING;
      return List.of(Fault.of(severity, message, fix).because(noDmaBuf.get()));
    }
    // Before 2.23.4, NCCL looks for the module only under /sys/kernel/mm/memory_peers.
    if (clients != null && node.before(Software.NCCL, "2.23.4") && node.plugin().isEmpty()) {
      String message =
          "nvidia_peermem is loaded, but NCCL %s looks for it in /sys/kernel/mm/memory_peers, where this kernel does not list it.%s"
              .formatted(node.require(Software.NCCL).version(), OUTCOME);
      return List.of(Fault.warning(message, "use NCCL 2.23.4 or later").because(noDmaBuf.get()));
    }
    return List.of();
  }

  /** A program that could not be followed may use only MPI, and keep its buffers on the host. */
  private static boolean isNcclGuessed(NodeGroup node) {
    return node.unfollowed()
        && !node.uses(Software.NCCL)
        && node.variables().named("NCCL_").isEmpty()
        && node.ownValues("MASTER_ADDR").isEmpty()
        && node.ranks().workersOnNode() == 0;
  }

  /** See aws/aws-parallelcluster#6015. From EFA 1.29.0, efa_nv_peermem joins the two drivers. */
  private static boolean efaCannotReachGpus(NodeGroup node, List<String> modules) {
    return modules.contains("efa")
        && !modules.contains("efa_nv_peermem")
        && String.valueOf(node.hardware().product()).matches("p[45]\\w*\\..*")
        && node.multiNode()
        && node.network().taken().filter("Libfabric"::equals).isPresent()
        && node.component(Software.NVIDIA_DRIVER).isPresent()
        && !node.has(Software.NVIDIA_DRIVER, Feature.OPEN_MODULE)
        && hidesProprietarySymbols(node);
  }

  /**
   * From 6.6, symbol_get() finds only GPL symbols. awslabs/amazon-eks-ami#1494 lists the backports.
   * A kernel that hides its patch level, such as Ubuntu's 5.15.0, is taken to lack the change.
   */
  private static boolean hidesProprietarySymbols(NodeGroup node) {
    return node.atLeast(Software.KERNEL, "6.6")
        || node.between(Software.KERNEL, "6.1.52", "6.2")
        || node.between(Software.KERNEL, "5.15.131", "5.16")
        || node.between(Software.KERNEL, "5.10.195", "5.11")
        || node.between(Software.KERNEL, "5.4.257", "5.5")
        || node.between(Software.KERNEL, "4.14.326", "4.15");
  }

  private static Optional<String> whyNoDmaBuf(NodeGroup node) {
    if (!node.has(Software.NVIDIA_DRIVER, Feature.OPEN_MODULE)) {
      return Optional.of("DMA-BUF needs NVIDIA's open kernel module.");
    }
    // Red Hat's 4.18 has DMA-BUF for RDMA as a backport.
    if (node.before(Software.KERNEL, "5.12")
        && !node.version(Software.KERNEL).orElseThrow().toString().contains(".el8")) {
      return Optional.of("DMA-BUF needs Linux 5.12.");
    }
    if (node.before(Software.NCCL, "2.13.4")) {
      return Optional.of("DMA-BUF needs NCCL 2.13.4.");
    }
    return node.variables()
        .number("NCCL_DMABUF_ENABLE")
        .filter(value -> value == 0)
        .map(off -> node.variables().setting("NCCL_DMABUF_ENABLE") + " turns DMA-BUF off.");
  }
}
