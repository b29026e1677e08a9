package stackprint.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class NormTest {
  private static List<String> odd(List<String> values, Integer... nodes) {
    return values.stream().filter(value -> Norm.isOdd(value, values, List.of(nodes))).toList();
  }

  @Test
  void theCommonestValueIsTheNormThoughTheLargestGroupLacksIt() {
    assertThat(odd(List.of("2.27", "2.28", "2.28"), 3, 2, 2)).containsExactly("2.27");
  }

  @Test
  void aTieHasNoOddSide() {
    assertThat(odd(List.of("2.27", "2.28"), 2, 2)).isEmpty();
  }
}
