package stackprint.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class HelpTest {
  static Stream<String> commands() {
    return Cli.COMMANDS.stream();
  }

  @ParameterizedTest
  @MethodSource("commands")
  void everyCommandsHelpHasAnExample(String command) {
    Ran help = Ran.stackprint(command, "--help");
    assertThat(help.exit()).isZero();
    assertThat(help.out()).containsPattern("(?s)Examples?:.*stackprint " + command);
    assertThat(Ran.stackprint("--help").out()).contains("\n  " + command + " ");
  }

  @Test
  void aMistypedCommandGetsOneLine() {
    Ran ran = Ran.stackprint("chek");
    assertThat(ran.exit()).isEqualTo(3);
    assertThat(ran.err()).isEqualTo("stackprint: there is no command chek; did you mean check?\n");
  }
}
