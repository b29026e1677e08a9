package stackprint.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import stackprint.testing.Needs;

class ExampleConfigTest {
  private final Path example = Needs.checkout().resolve("packaging/stackprint.conf");

  @Test
  void itShowsEveryKeyWithItsDefaultAndSetsNone() throws IOException {
    assertThat(Files.readAllLines(example).stream().filter(line -> line.matches("#\\w+=.*")))
        .containsExactlyInAnyOrderElementsOf(
            Config.keys().stream().map(key -> "#" + key.title() + "=" + key.fallback()).toList());
    assertThat(TypedFile.read(example)).isEmpty();
  }
}
