package stackprint.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.testing.Shell;

class ScriptTest {
  @TempDir Path folder;

  private Command last(String text) {
    List<Command> commands = Script.read(text, folder, Map.of("HOME", "/home/ada")).commands();
    return commands.get(commands.size() - 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "A=x; printf '%s|' $A ${A}y \"$A z\" '$A' \\$A",
        "A=1 # A=2\nB=$A$A\nprintf '%s|' \\\n  $B a#b",
        "export A=\"it's\"\nprintf '%s|' \"$A (here)\" ~/x \"~/x\"",
        "cat >/dev/null <<'END'\nA=2\nEND\nA=e; true && printf '%s|' $A 2>&1",
        "A=1\nA=2 true\nprintf '%s|' $A"
      })
  void wordsAreThoseThatBashPassesOn(String text) {
    String printed = Shell.run("env", "HOME=/home/ada", "bash", "-c", text).ok();
    assertThat(String.join("|", last(text).arguments().stream().skip(1).toList()) + "|")
        .isEqualTo(printed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "if true; then A=2; fi",
        "for A in 2 3; do :; done",
        "[ -d x ] && A=2",
        "f() { A=2; }",
        "A=$(echo ')')",
        "function f { A=2; }",
        "(( A++ ))",
        "read A",
        "A+=2"
      })
  void whatOnlyRunningWouldShowIsUnknown(String change) {
    Command use = last("A=1\nB=1\n" + change + "\nuse $A $B");
    assertThat(use.arguments()).containsExactly(Variables.UNKNOWN, "1");
    assertThat(use.certain()).isTrue();
    assertThat(use.place()).isEqualTo("line 4 of the batch script");
  }

  @Test
  void aFileThatSourcesItselfEnds() throws IOException {
    Files.writeString(folder.resolve("loop.sh"), "A=$A$A$A$A$A$A$A$A\n. loop.sh\n. loop.sh\n");
    assertThat(last("A=1\n. loop.sh\nuse $A").arguments().get(0)).contains(Variables.UNKNOWN);
  }

  @Test
  void aScriptOfThousandsOfVariablesIsNotRead() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < 7000; i++) {
      text.append("v").append(i).append("=1\n");
    }
    assertThat(Script.read(text.toString(), folder, Map.of())).isEqualTo(Script.UNKNOWN);
  }

  @Test
  void aScriptThatExpandsToMegabytesIsNotRead() {
    String text = "A=" + "a".repeat(8000) + "\nls $A".repeat(5000);
    assertThat(Script.read(text, folder, Map.of())).isEqualTo(Script.UNKNOWN);
  }

  @Test
  void anyJumbleOfShellSyntaxIsRead() {
    List<String> pieces =
        List.of(
            "$ { } ( ) \" ' ` \\ \n # << > & | ; = A cd for if fi . export ~ / [ 2 \r".split(" "));
    Random random = new Random(1);
    for (int round = 0; round < 5000; round++) {
      StringBuilder text = new StringBuilder("first\n");
      for (int i = random.nextInt(30); i > 0; i--) {
        text.append(pieces.get(random.nextInt(pieces.size())))
            .append(" ".repeat(random.nextInt(2)));
      }
      assertThat(Script.read(text.toString(), folder, Map.of()).commands().get(0).name())
          .as(text.toString())
          .isEqualTo("first");
    }
  }
}
