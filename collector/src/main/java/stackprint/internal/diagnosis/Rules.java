package stackprint.internal.diagnosis;

import java.util.List;
import stackprint.internal.diagnosis.peers.ComponentAbsent;
import stackprint.internal.diagnosis.peers.VariableDiffers;
import stackprint.internal.diagnosis.peers.VersionDiffers;
import stackprint.internal.diagnosis.rule.Rule;

/** Every rule, causes before their symptoms. */
final class Rules {
  private Rules() {}

  static List<Rule> all() {
    return List.of(new VersionDiffers(), new ComponentAbsent(), new VariableDiffers());
  }
}
