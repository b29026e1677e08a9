package stackprint.internal.diagnosis.launch;

import java.util.List;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.IdentityRule;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Ranks;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Software;

/** PyTorch's ranks on other nodes cannot reach rank 0 at the address that they are given. */
public final class MasterUnreachable implements IdentityRule {
  private static final String ADDRESS = "MASTER_ADDR";
  private static final String FIX =
      "in the batch script, export MASTER_ADDR=$(scontrol show hostnames \"$SLURM_JOB_NODELIST\" | head -n 1)";

  @Override
  public List<Fault> faults(NodeGroup node) {
    String address = node.ownValues(ADDRESS).stream().findFirst().orElse(null);
    Ranks ranks = node.ranks();
    if (address == null
        || !node.uses(Software.PYTORCH)
        || ranks.nodes() < 2
        || (node.hasPeers() && !node.spansMachines())) {
      return List.of();
    }
    String setting = Words.setting(ADDRESS, address);
    int onNode = Math.max(ranks.workersOnNode(), ranks.tasksOnNode());
    boolean crosses =
        onNode > 0
            && ranks.world() > onNode
            && (ranks.workersOnNode() > 0 || ranks.world() == ranks.count("SLURM_STEP_NUM_TASKS"));
    // Each node may run a job of its own, as under torchrun --standalone.
    if (onNode > 0 && ranks.world() == onNode) {
      return List.of();
    }
    if (address.isEmpty() || address.matches("[^:]*[\\[,\\s][^:]*")) {
      String message = setting + " is not a single host name, so the ranks cannot find each other.";
      return List.of(
          Fault.of(crosses ? Severity.ERROR : Severity.WARNING, message, FIX).subject(ADDRESS));
    }
    if (!address.matches("localhost|127\\.[\\d.]+|::1|0\\.0\\.0\\.0")) {
      return List.of();
    }
    String message =
        setting + " is each node's own address, so ranks on other nodes will never reach rank 0.";
    boolean likely =
        ranks.tasksOnNode() > 1
            || (ranks.tasksFormGroup() && !node.start().code().containsKey("master-chosen"));
    Severity severity = crosses ? Severity.ERROR : likely ? Severity.WARNING : Severity.NOTE;
    return List.of(Fault.of(severity, message, FIX).subject(ADDRESS));
  }
}
