package stackprint.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EscapeTest {
  @Test
  void controlCharactersReachNoTerminal() {
    assertThat(Escape.terminal("a\033[2J\n\u009b\u202eé"))
        .isEqualTo("a\\x1b[2J\\x0a\\x9b\\u{202e}é");
  }

  @Test
  void markupStaysText() {
    assertThat(Escape.markdown("<b>|[a](b) *x* _y_ NCCL_NET"))
        .isEqualTo("\\<b\\>\\|\\[a\\](b) \\*x\\* \\_y\\_ NCCL_NET");
  }
}
