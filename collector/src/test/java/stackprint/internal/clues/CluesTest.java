package stackprint.internal.clues;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import stackprint.internal.model.input.Table;

class CluesTest {
  @TempDir Path folder;
  private FailedScript job;

  @BeforeEach
  void prepare() throws IOException {
    job = new FailedScript(folder);
  }

  /** The file says how its cases are written. */
  static Stream<Arguments> cases() {
    return Stream.of(Table.resource(CluesTest.class, "cases.txt").split("(?m)^== "))
        .skip(1)
        .map(one -> one.split("(?m)^(?:-- run|-- answer)\n|(?<=\\A.{1,200})\n"))
        .map(parts -> Arguments.of(parts[0], parts[1], parts[2], parts[3].strip()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aRealScriptGetsItsClueAndALookAlikeNone(
      String name, String given, String script, String answer) throws IOException {
    assertThat(job.given(given).answer(script.replace("<space>", " "))).isEqualTo(answer);
  }

  @Test
  void anArraysTaskIsComparedWithTheLengthOfItsList() throws IOException {
    String script = "SITES=(north 'far south')\ncat data/${SITES[$SLURM_ARRAY_TASK_ID]}/.csv";
    job.variables.put("SLURM_ARRAY_TASK_ID", "2");
    assertThat(job.answer(script))
        .isEqualTo(
            "index-past-list: line 3 of the batch script takes item 2 of SITES, whose items are numbered 0 to 1");
    job.variables.put("SLURM_ARRAY_TASK_ID", "1");
    assertThat(job.answer(script)).doesNotContain("SITES");
  }

  @Test
  void aFileThatWasMendedAfterTheJobSaysNothing() throws IOException {
    Scene scene =
        job.given(": >in.json")
            .run("python3 -c 'import json; json.load(open(\"in.json\"))' in.json");
    assertThat(job.answer(scene)).isEqualTo("empty-input: in.json is empty");
    job.given("echo '<html>' >in.json");
    assertThat(job.answer(scene)).isEqualTo("bad-input");
  }

  @Test
  void aFileOnThisNodesDiskIsMissingOnlyOnOthers() throws IOException {
    job.nodes = "node[1-4]";
    job.given("mkdir ../local; touch ../local/old shared");
    String fails =
        "echo \"cat: %s: No such file or directory\"; echo 'srun: error: %s: task 1: Exited with exit code 1'; exit 1";
    assertThat(job.answer(fails.formatted(folder + "/local/old", "node2")))
        .isEqualTo(
            "missing-on-node: node1 has TOP/local/old on its own disk, but the error came from node2");
    assertThat(job.answer("touch ../local/new\n" + fails.formatted(folder + "/local/new", "node2")))
        .startsWith("local-file: node1 has TOP/local/new");
    assertThat(job.answer(fails.formatted(folder + "/local/old", "node1"))).isEqualTo("no-file");
    assertThat(job.answer(fails.formatted(job.work + "/shared", "node2"))).isEqualTo("no-file");
  }

  @Test
  void anOutputsFolderIsMissingOnlyIfItIsNotThere() {
    assertThat(Clues.ofUnwritten(job.work.resolve("logs/7.out")).orElseThrow().sentences())
        .containsExactly("there is no folder " + job.work + "/logs");
    assertThat(Clues.ofUnwritten(job.work.resolve("7.out"))).isEmpty();
  }
}
