package stackprint.internal.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class StepIdTest {
  @Test
  void aBatchJobDoesNotHaveTheSizeOfTheStepThatSubmittedIt() {
    Map<String, String> variables = Map.of("SLURM_STEP_NUM_TASKS", "4", "SLURM_STEP_ID", "0");
    assertThat(new StepId("7", "batch").withoutOtherSteps(variables))
        .containsOnlyKeys("SLURM_STEP_ID");
    assertThat(new StepId("7", "0").withoutOtherSteps(variables)).isEqualTo(variables);
  }
}
