package stackprint.internal.diagnosis.network;

import java.util.List;
import stackprint.internal.diagnosis.rule.Complaint;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.Node;
import stackprint.internal.diagnosis.rule.NodeRule;
import stackprint.internal.model.Severity;
import stackprint.internal.model.Table;
import stackprint.internal.model.View;

/** NCCL's log itself tells of a failure whose cause is known. */
public final class LoggedFailure implements NodeRule {
  @Override
  public List<Fault> faults(Node node) {
    return node.view() == View.LOGGED
        ? Complaint.of(node).stream().map(complaint -> fault(node, complaint.row())).toList()
        : List.of();
  }

  private static Fault fault(Node node, Table.Row row) {
    String network = node.settings().launch().network();
    boolean fallback = row.get("severity").equals("fallback");
    boolean slow = node.multiNode() && (!fallback || network == null || network.equals("Socket"));
    String variable = row.get("variable");
    return Fault.of(
            row.get("severity").equals("error")
                ? Severity.ERROR
                : slow ? Severity.WARNING : Severity.NOTE,
            row.get("message")
                + (fallback && "Socket".equals(network) ? " NCCL fell back to TCP sockets." : ""),
            row.get("fix"))
        .because(
            node.variables().isSet(variable)
                ? "It had " + node.variables().setting(variable) + "."
                : "")
        .about(row.get("cause"));
  }
}
