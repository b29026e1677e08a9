package stackprint.internal.diagnosis.access;

import java.util.List;
import java.util.Map;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.IdentityRule;
import stackprint.internal.diagnosis.rule.NetworkChoice;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Ranks;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Software;

/**
 * The node's name resolves to a loopback address, and Gloo tells its peers to connect to that
 * address.
 */
public final class LoopbackName implements IdentityRule {
  private static final String GLOO = "GLOO_SOCKET_IFNAME";
  private static final String IN_HOSTS = "/etc/hosts gives the node's own name a loopback address";
  private static final String OUTCOME =
      ". A Gloo process group will listen there, where other nodes cannot reach it.";

  /** These packages make a Gloo group beside NCCL's. */
  private static final List<String> MAKE_GLOO_GROUPS =
      List.of("vllm", "sglang", "megatron-core", "verl");

  @Override
  public List<Fault> faults(NodeGroup node) {
    if (!node.spansMachines()) {
      return List.of();
    }
    return node.uses(Software.PYTORCH) ? ofPytorch(node) : ofOthers(node);
  }

  /** On CPUs, Paddle and JAX join their ranks through Gloo, as PyTorch does. */
  private static List<Fault> ofOthers(NodeGroup node) {
    Map<String, String> code = node.start().code();
    boolean paddle = node.uses(Software.PADDLE) && code.containsKey("paddle-fleet");
    boolean jax = node.imports("jax") && code.containsKey("jax-initialize");
    if (!(paddle || jax)
        || !node.access().lacks(Access.Facility.HOST_ADDRESS)
        || node.variables().isSet(GLOO)) {
      return List.of();
    }
    boolean onCpus =
        node.jobGpus().seesNone() || (node.gpus().isEmpty() && !node.usage().runsCuda());
    // Older releases of JAX use Gloo only if they are told to.
    boolean usesGloo = onCpus && (paddle || node.atLeast(Software.JAX, "0.5.1"));
    return List.of(
        Fault.of(
            usesGloo ? Severity.WARNING : Severity.NOTE,
            IN_HOSTS + OUTCOME,
            "have an admin give the name the node's real address in /etc/hosts"));
  }

  private static List<Fault> ofPytorch(NodeGroup node) {
    String fix =
        "export "
            + GLOO
            + "="
            + node.network().interfaces().stream()
                .filter(name -> !NetworkChoice.isLocal(name))
                .findFirst()
                .orElse("NAME");
    String cause;
    if (node.variables().is(GLOO, "lo")) {
      cause = GLOO + "=lo names the loopback interface";
    } else if (node.access().lacks(Access.Facility.HOST_ADDRESS) && !node.variables().isSet(GLOO)) {
      cause = IN_HOSTS;
      fix += ", or have an admin correct /etc/hosts";
    } else {
      return List.of();
    }
    Ranks ranks = node.ranks();
    boolean crosses =
        ranks.tasksFormGroup()
            || ranks.world() > Math.max(1, Math.max(ranks.workersOnNode(), ranks.tasksOnNode()));
    // A job on GPUs may use NCCL alone, which does not use the host's name.
    boolean usesGloo =
        !node.usage().runsNccl()
            || MAKE_GLOO_GROUPS.stream().anyMatch(node::imports)
            || node.start().code().containsKey("gloo");
    Severity severity = crosses && usesGloo ? Severity.WARNING : Severity.NOTE;
    return List.of(Fault.of(severity, cause + OUTCOME, fix));
  }
}
