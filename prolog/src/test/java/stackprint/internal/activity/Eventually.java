package stackprint.internal.activity;

import static org.assertj.core.api.Assertions.fail;

import java.time.Instant;
import java.util.function.Predicate;
import java.util.function.Supplier;
import stackprint.internal.launch.Background;

/** Waits for a real process to get somewhere. */
final class Eventually {
  private Eventually() {}

  static <T> T get(Supplier<T> look, Predicate<T> wanted) {
    Instant end = Instant.now().plusSeconds(60);
    for (T seen = look.get(); ; seen = look.get()) {
      if (wanted.test(seen)) {
        return seen;
      } else if (Instant.now().isAfter(end)) {
        return fail("it stayed at " + seen);
      }
      Background.pause(50);
    }
  }

  static void end(Process process) {
    process.descendants().toList().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }
}
