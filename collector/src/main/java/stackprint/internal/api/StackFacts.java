package stackprint.internal.api;

import stackprint.internal.model.Digest;
import stackprint.internal.model.Hardware;
import stackprint.internal.model.Libraries;
import stackprint.internal.model.Settings;
import stackprint.internal.model.Stack;

/** A stack as JSON holds it. */
public record StackFacts(Digest digest, Hardware hardware, Libraries libraries, Settings settings) {
  public static StackFacts of(Stack stack) {
    return new StackFacts(stack.digest(), stack.hardware(), stack.libraries(), stack.settings());
  }

  public Stack stack() {
    return new Stack(hardware, libraries, settings);
  }
}
