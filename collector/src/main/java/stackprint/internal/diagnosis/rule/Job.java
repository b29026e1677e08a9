package stackprint.internal.diagnosis.rule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import stackprint.internal.model.Severity;
import stackprint.internal.model.Step;
import stackprint.internal.model.View;

/** A step, as rules look at it. */
public record Job(Step step, List<Node> nodes) {
  public static Job of(Step step) {
    List<Node> nodes = new ArrayList<>();
    for (Step.Group group : step.groups()) {
      nodes.add(new Node(step, group));
    }
    return new Job(step, List.copyOf(nodes));
  }

  public List<Node> where(Predicate<Node> test) {
    return nodes.stream().filter(test).toList();
  }

  /** The nodes that pass the test, in sets that are meant to have the same hardware. */
  public Collection<List<Node>> byKind(Predicate<Node> test) {
    return by(test, node -> node.machine() + node.gpuModels());
  }

  public Collection<List<Node>> by(Predicate<Node> test, Function<Node, String> key) {
    Map<String, List<Node>> sets = new TreeMap<>();
    for (Node node : where(test)) {
      sets.computeIfAbsent(key.apply(node), name -> new ArrayList<>()).add(node);
    }
    return sets.values();
  }

  /** A difference between host views is a note: no job is known to touch it. */
  public Severity gravest() {
    return step.view() == View.HOST ? Severity.NOTE : Severity.ERROR;
  }
}
