package stackprint.internal.exchange;

import org.jspecify.annotations.Nullable;
import stackprint.internal.model.Fields;
import stackprint.internal.model.Hostlist;
import stackprint.internal.mpi.MpiSetup;

/**
 * What the ranks of an exchange are sent to do.
 *
 * @param mpi null to answer through srun's output
 */
record Errand(Question question, Hostlist nodes, Integer seconds, @Nullable MpiSetup mpi) {
  /** The variable that carries it to the ranks. */
  static final String VARIABLE = "STACKPRINT_ERRAND";

  Errand {
    Fields.required(question, "question");
    Fields.required(nodes, "nodes");
    Fields.required(seconds, "seconds");
  }

  Errand withoutMpi() {
    return new Errand(question, nodes, seconds, null);
  }
}
