package stackprint.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds a format against its golden file. Set STACKPRINT_GOLDEN=write to record a new one. */
public final class Golden {
  private Golden() {}

  /** The file is {@code src/test/resources/golden/NAME} in the module under test. */
  public static void matches(String name, String actual) {
    Path file = Path.of("src/test/resources/golden", name);
    try {
      if ("write".equals(System.getenv("STACKPRINT_GOLDEN"))) {
        Files.createDirectories(file.getParent());
        Files.writeString(file, actual);
      }
      assertThat(actual).isEqualTo(Files.readString(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
