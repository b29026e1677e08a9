package stackprint.internal.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.rule.Rule;
import stackprint.internal.diagnosis.site.Profile;
import stackprint.internal.model.AllowList;
import stackprint.testing.Needs;

class DocsTest {
  @Test
  void everyRuleHasOneExplanationWithAFix() {
    assertThat(Explanation.all())
        .map(Explanation::rule)
        .containsExactlyInAnyOrderElementsOf(Rules.plain().stream().map(Rule::name).toList());
    assertThat(Explanation.all())
        .allMatch(
            explanation ->
                explanation.body().contains("**Fix:** ") && explanation.summary().endsWith("."));
  }

  @Test
  void theDocsPageIsWhatExplainPrints() {
    assertThat(Needs.checkout().resolve("docs/rules.md"))
        .as("made by: stackprint explain --format markdown > docs/rules.md")
        .content(UTF_8)
        .isEqualTo(Explanation.page());
  }

  @Test
  void everyVariableOfABuiltInProfileIsRecordedAndHasAReason() {
    for (String name : Profile.BUILT_IN) {
      assertThat(Profile.named(name, Config.DEFAULTS).withTuner(true).all())
          .allMatch(advice -> AllowList.isRecorded(advice.name()) && !advice.reason().isEmpty());
    }
  }
}
