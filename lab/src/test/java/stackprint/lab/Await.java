package stackprint.lab;

import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Waits for an event. The limit is there only so that a failing test ends. */
final class Await {
  private static final Duration LIMIT =
      Duration.ofSeconds(Long.getLong("stackprint.patience", 300));
  private static final long POLL_MILLIS = 250;

  private Await() {}

  /** The first value that passes the test. */
  static <T> T until(String what, Supplier<T> value, Predicate<T> test) {
    Instant end = Instant.now().plus(LIMIT);
    while (true) {
      T seen = value.get();
      if (test.test(seen)) {
        return seen;
      }
      if (Instant.now().isAfter(end)) {
        throw new AssertionError("waited in vain for " + what + "; last saw:\n" + seen);
      }
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }

  static String text(String wanted, Supplier<String> value) {
    return until("\"" + wanted + "\"", value, text -> text.contains(wanted));
  }
}
