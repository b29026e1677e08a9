package stackprint.lab;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Closes the nodes that a test has left open. A test can be skipped, or fail, after it has borrowed
 * them and before its try block, and the other tests would then wait for those nodes in vain.
 */
public final class BorrowedNodes implements AfterEachCallback {
  private static final ThreadLocal<List<Nodes>> ON_THIS_THREAD =
      ThreadLocal.withInitial(ArrayList::new);

  static Nodes note(Nodes nodes) {
    ON_THIS_THREAD.get().add(nodes);
    return nodes;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    List<Nodes> borrowed = ON_THIS_THREAD.get();
    ON_THIS_THREAD.remove();
    borrowed.forEach(Nodes::close);
  }
}
