package stackprint.internal.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Report;
import stackprint.testing.Examples;
import stackprint.testing.Golden;
import stackprint.testing.Shell;

class WhyCommandTest {
  private static final String FAILED =
      """
      0: step 1 loss 2.5
      2: Traceback (most recent call last):
      2:   File "/home/ada/train.py", line 9, in <module>
      2:     import flash
      2: ImportError: /home/ada/flash.so: undefined symbol: hwloc_bitmap_nr_ulongs \033]0;title\007
      srun: error: gpu07: task 2: Exited with exit code 1
      0: RuntimeError: Connection closed by peer [10.0.0.7]:4100
      srun: error: gpu05: task 0: Terminated
      """;

  @TempDir Path folder;

  private Path saved(String name, byte[] bytes) throws IOException {
    return Files.write(folder.resolve(name), bytes);
  }

  private Path log(String text) throws IOException {
    return saved("slurm-4211.out", text.getBytes(UTF_8));
  }

  private Path fingerprint(String node, String component) throws IOException {
    return saved(
        node + ".json", Json.pretty(Examples.node(node, component).document()).getBytes(UTF_8));
  }

  @Test
  void savedFingerprintsAmongTheFilesSayHowTheNodeDiffers() throws IOException {
    Object[] files = {
      log(FAILED),
      fingerprint("gpu05", "hwloc 2.9.0"),
      fingerprint("gpu06", "hwloc 2.9.0"),
      fingerprint("gpu07", "hwloc 2.0.1")
    };
    Function<String, Ran> why =
        option ->
            Ran.stackprint(Stream.concat(Stream.of("why", option), Stream.of(files)).toArray());

    assertThat(why.apply("--format=text").exit()).isEqualTo(2);
    Golden.matches("why.txt", why.apply("--format=text").out());
    Golden.matches("why.md", why.apply("--format=markdown").out());
    assertThat(Json.read(Report.class, why.apply("--format=json").out()).failure())
        .returns("2", Failure::ranks)
        .returns(Failure.Blame.NODE, Failure::blame);
    assertThat(why.apply("--print=bad-nodes").out()).isEqualTo("gpu07\n");
    assertThat(why.apply("--redact").out())
        .contains("HOSTa07", "HOSTa[05-06]", "/home/USER/")
        .doesNotContain("gpu0", "ada", "\033");
  }

  @Test
  void aJobThatShowsNoFailureGivesZero() throws IOException {
    assertThat(Ran.stackprint("why", log("{'lr': 0.1}\nstep 1 loss 2.5\ndone\n")))
        .isEqualTo(new Ran(0, "stackprint: the job in slurm-4211.out shows no failure\n", ""));
  }

  @Test
  void gzipAndBytesThatAreNotUtf8GiveTheSameAnswer() throws IOException {
    String expected = Ran.stackprint("why", log("caf\n" + FAILED)).out();
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(("caf\u00e9\n" + FAILED).getBytes(ISO_8859_1));
    }
    assertThat(
            Ran.stackprint("why", saved("slurm-4211.out.gz", packed.toByteArray()))
                .out()
                .replace(".gz", ""))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"why", "compare"})
  void whatIsNoOutputIsRefusedWithTheCause(String command) throws IOException {
    Map<Path, String> causes =
        Map.of(
            saved("wide", FAILED.getBytes(UTF_16)),
            "it is UTF-16",
            Path.of("/bin/true"),
            "it is a binary file",
            folder,
            "it is a directory",
            saved("empty", new byte[0]),
            "it is empty",
            folder.resolve("absent"),
            "no such file");
    causes.forEach(
        (file, cause) ->
            assertThat(Ran.stackprint(command, file))
                .returns(3, Ran::exit)
                .extracting(Ran::err)
                .asString()
                .contains(file + ": " + cause));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Loading model...",
        "{\"lr\": 0.1}\n",
        "{'lr': 0.1}\n",
        " 50%|#####     | 1/2\r",
        "Done."
      })
  void compareFindsTheHostAfterWhateverTheProgramPrinted(String before) throws IOException {
    String known = before.equals("Done.") ? "gpu03:41:41 [0] NCCL INFO Using network IB\n" : "";
    Path log =
        log(
            known
                + before
                + "x".repeat(before.startsWith("{") ? 70_000 : 0)
                + (before.startsWith("{") ? "\n" : "")
                + "gpu03:41:41 [0] NCCL INFO NCCL version 2.27.3+cuda12.4\n");
    assertThat(
            Json.read(Report.class, Ran.stackprint("compare", "--format=json", log).out())
                .coverage()
                .nodes())
        .hasToString("gpu03");
  }

  @Test
  void aCrashIsTracedToItsLineUnlessTheProgramHasBeenBuiltAgain() throws IOException {
    String build =
        """
        cd "$0"
        printf '%s\\n' '#include <mpi.h>' 'static int advance(int *cells) {' '  return cells[3];' '}' \\
            'int main(void) { MPI_Init(0, 0); return advance(0); }' >heat.c
        mpicc.openmpi -g -o heat heat.c
        OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self "$0/heat" 2>&1 || true
        """;
    Path log = log(Shell.run("bash", "-ec", build, folder).ok());
    assertThat(Ran.stackprint("why", log).out())
        .contains("null pointer", "it crashed in advance, near " + folder + "/heat.c:3\n");

    Files.setLastModifiedTime(folder.resolve("heat"), FileTime.from(Instant.now().plusSeconds(60)));
    assertThat(Ran.stackprint("why", log).out()).contains("null pointer").doesNotContain("heat.c");
  }

  @Test
  void aFileBesideTheScriptThatHidesALibraryIsNamed() throws IOException {
    Path script =
        Files.writeString(folder.resolve("boot.py"), "import statistics\nstatistics.sd()\n");
    String run = "/usr/bin/python3 -B \"$0\" 2>&1 || true";
    assertThat(Ran.stackprint("why", log(Shell.run("bash", "-c", run, script).ok())).out())
        .contains("how the name is spelt")
        .doesNotContain("your file");

    Path own = Files.writeString(folder.resolve("statistics.py"), "");
    assertThat(Ran.stackprint("why", log(Shell.run("bash", "-c", run, script).ok())).out())
        .contains("that module is your file " + own, "rename your file");
  }

  @Test
  void anUndefinedSymbolIsTracedToTheLibraryThatShouldHaveIt() throws IOException {
    String build =
        """
        cd "$0"
        echo 'int solve(void) { return 0; }' | gcc -shared -fPIC -o libsolver.so -xc -
        echo 'int solve(void); int main(void) { return solve(); }' | gcc -o post -xc - -L. -lsolver
        echo 'int other(void) { return 0; }' | gcc -shared -fPIC -o libsolver.so -xc -
        LD_LIBRARY_PATH=. "$0/post" 2>&1 || true
        """;
    Path log = log(Shell.run("bash", "-ec", build, folder).ok());
    assertThat(Ran.stackprint("why", log).out())
        .contains("undefined symbol: solve", "post expects that symbol from libsolver.so\n");

    Files.writeString(folder.resolve("post"), "no longer a program");
    assertThat(Ran.stackprint("why", log).out())
        .contains("undefined symbol: solve")
        .doesNotContain("expects");
  }
}
