package stackprint.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.testing.StandIns;

class CheckCommandTest {
  @TempDir Path folder;

  private Map<String, String> withNccl(String... more) {
    StandIns.nccl("2.28.9").at(folder.resolve("libnccl.so.2"));
    Map<String, String> environment =
        new HashMap<>(Map.of("SLURMD_NODENAME", "gpu01", "LD_LIBRARY_PATH", folder.toString()));
    Stream.of(more).forEach(entry -> environment.put(entry.split("=")[0], entry.split("=")[1]));
    return environment;
  }

  @Test
  void aloneItExitsByWhatItFinds() {
    Ran fine = Ran.with(withNccl(), "check");
    assertThat(fine).extracting(Ran::exit, Ran::err).containsExactly(0, "");
    assertThat(fine.out()).contains("1 of 1 node: no fault found");
    assertThat(Ran.with(withNccl("NCCL_IB_DISABLE=true"), "check").exit()).isEqualTo(1);
    assertThat(Ran.with(withNccl("NCCL_IB_DISABLE=true"), "check", "--fail-on", "error").exit())
        .isZero();
  }

  @Test
  void aTaskOfSrunCanCheckItsOwnNodeOnly() {
    Map<String, String> task =
        withNccl("SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=2", "SLURM_STEP_NODELIST=gpu[00-01]");
    assertThat(Ran.with(task, "check", "--alone").out()).contains("1 of 1 node");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "check --timeout 0 | --timeout must be at least 1 second",
        "inspect 42;ls | is not a job id",
        "report --server gpu01 --cluster alps | a server's address must be like"
      })
  void badInputGetsOneLine(String arguments, String cause) {
    Ran ran = Ran.stackprint((Object[]) arguments.split(" "));
    assertThat(ran.exit()).isEqualTo(3);
    assertThat(ran.err()).hasLineCount(1).contains(cause);
  }
}
