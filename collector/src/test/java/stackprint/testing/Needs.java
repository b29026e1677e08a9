package stackprint.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * Skips a test, with the reason, where the machine lacks what it needs. In CI that is a failure.
 */
public final class Needs {
  private Needs() {}

  public static void root() {
    that(System.getProperty("user.name").equals("root"), "needs root");
  }

  /** The program's path. */
  public static Path program(String name) {
    Optional<Path> found =
        Stream.of((System.getenv("PATH") + ":/usr/sbin:/sbin").split(":"))
            .map(folder -> Path.of(folder, name))
            .filter(Files::isExecutable)
            .findFirst();
    that(found.isPresent(), "needs " + name);
    return found.orElseThrow();
  }

  public static void that(boolean met, String reason) {
    if (!met && "true".equals(System.getenv("CI"))) {
      throw new AssertionError("this test " + reason + ", and CI skips none");
    }
    if (!met) {
      System.out.println("skipped: " + reason);
    }
    Assumptions.assumeTrue(met, reason);
  }

  /** The top of the checkout. */
  public static Path checkout() {
    return Path.of(System.getProperty("stackprint.checkout"));
  }
}
