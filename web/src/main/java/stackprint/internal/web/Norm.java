package stackprint.internal.web;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which cells of a row are tinted: the same nodes that a finding would name. */
final class Norm {
  private Norm() {}

  /**
   * Whether most nodes have another value. In a tie none is odd. Each value has its count of nodes.
   */
  static boolean isOdd(String value, List<String> values, List<Integer> nodes) {
    Map<String, Integer> counts = new HashMap<>();
    for (int i = 0; i < values.size(); i++) {
      counts.merge(values.get(i), nodes.get(i), Integer::sum);
    }
    int most = Collections.max(counts.values());
    return Collections.frequency(counts.values(), most) == 1
        && counts.getOrDefault(value, 0) < most;
  }
}
