package stackprint.internal.diagnosis.rule;

import java.util.List;

/** Judges the nodes against each other. Its faults name their nodes themselves. */
public non-sealed interface JobRule extends Rule {
  List<Fault> faults(Job job);
}
