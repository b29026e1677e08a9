package stackprint.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import stackprint.internal.diagnosis.Explanation;
import stackprint.testing.Golden;
import stackprint.testing.Needs;

class ExplainCommandTest {
  @Test
  void eachFormatMatchesItsGoldenFile() {
    Golden.matches("explain.txt", Ran.stackprint("explain", "stub-library", "Pmix-Security").out());
    Golden.matches(
        "explain.json", Ran.stackprint("explain", "--format", "json", "stub-library").out());
  }

  @Test
  void withNoRuleItListsThemAll() {
    assertThat(Ran.stackprint("explain").out())
        .hasLineCount(Explanation.all().size() + 1)
        .contains("version-differs");
    assertThat(Needs.checkout().resolve("docs/rules.md"))
        .content(UTF_8)
        .isEqualTo(Ran.stackprint("explain", "--format", "markdown").out());
  }
}
