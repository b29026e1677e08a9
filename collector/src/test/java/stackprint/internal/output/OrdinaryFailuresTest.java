package stackprint.internal.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import stackprint.internal.failure.FailureDiagnosis;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.report.Report;
import stackprint.internal.text.ReportText;
import stackprint.testing.Needs;

/** Everyday mistakes get an answer that has their cause, their place and a fix. */
class OrdinaryFailuresTest {
  private static final Path FOLDER =
      Needs.checkout().resolve("collector/src/test/resources/ordinary-failures");

  static Stream<Arguments> answers() throws IOException {
    return Files.readAllLines(FOLDER.resolve("answers.tsv")).stream()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.split("\t", 2))
        .map(cells -> Arguments.of(cells[0], List.of(cells[1].split(" \\| ", -1))));
  }

  private static byte[] output(String name) throws IOException {
    return Files.readAllBytes(FOLDER.resolve(name + ".log"));
  }

  private static FirstError error(String output) throws IOException {
    return SavedOutputsTest.read(output.getBytes(UTF_8), true).orElseThrow();
  }

  private static String answer(FirstError error) {
    return ReportText.of(
            Report.ofNothing().failedBy(FailureDiagnosis.of(List.of(error), step -> List.of())))
        .text();
  }

  @Test
  void theQuotedLinesKeepTheOrderOfTheOutput() throws IOException {
    assertThat(answer(SavedOutputsTest.read(output("int64-json"), true).orElseThrow()))
        .containsSubsequence("File \"/home/ada/trends.py\"", "json.dump(", "TypeError");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("answers")
  void theAnswerHasTheWordsThatAPersonNeeds(String name, List<String> words) throws IOException {
    FirstError error = SavedOutputsTest.read(output(name), true).orElseThrow();
    assertThat(answer(error)).contains(words).doesNotContain("keeps a job's output off");
    assertThat(answer(error.withoutText()))
        .contains("keeps a job's output off")
        .doesNotContain("quoted", "These are");
  }

  @Test
  void aFailedCdExplainsOnlyAMissingPathBeforeAnyWork() throws IOException {
    String cd = "job.sh: line 3: cd: /scratch/run: No such file or directory\n";
    String traceback =
        "Traceback (most recent call last):\n  File \"/home/ada/a.py\", line 1, in <module>\n";
    String missing = traceback + "FileNotFoundError: [Errno 2] No such file or directory: 'a'\n";
    assertThat(error(cd + missing).kind()).isEqualTo("no-folder");
    assertThat(error(cd + "step 1\n" + missing).kind()).isEqualTo("no-file");
    assertThat(error(cd + traceback + "KeyError: 'a'\n").kind()).isEqualTo("no-key");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          root = os.environ['DATA']       | no-variable
          root = config["DATA"]           | no-key
          os.environ["DATA"] = c["DATA"]  | no-key
          c[os.environ["HOME"]]           | no-key
          """)
  void aMissingKeyIsAVariableOnlyIfItWasReadFromTheEnvironment(String code, String kind)
      throws IOException {
    String frame =
        "Traceback (most recent call last):\n  File \"/home/ada/a.py\", line 1, in <module>\n    ";
    assertThat(error(frame + code + "\nKeyError: 'DATA'\n").kind()).isEqualTo(kind);
  }

  @ParameterizedTest
  @CsvSource({"row, rank, no-key", "os.environ, RANK, no-rank-variables"})
  void onlyAKeyInCapitalsIsALaunchersVariable(String map, String key, String kind)
      throws IOException {
    String traceback =
        "Traceback (most recent call last):\n  File \"/home/ada/a.py\", line 1, in <module>\n"
            + "    n = %1$s['%2$s']\nKeyError: '%2$s'\n".formatted(map, key);
    assertThat(error(traceback).kind()).isEqualTo(kind);
  }

  @ParameterizedTest
  @CsvSource({
    "0x18,null-pointer",
    "0xff8,null-pointer",
    "0x1000,bad-address",
    "0x7f18,bad-address"
  })
  void onlyAnAddressInTheFirstPageIsANullPointers(String address, String kind) throws IOException {
    String crash = new String(output("mpi-null"), UTF_8).replace("(nil)", address);
    assertThat(error(crash).kind()).isEqualTo(kind);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          RuntimeError: DefaultCPUAllocator: you tried to allocate 4147200000000 bytes.  | huge-request
          RuntimeError: DefaultCPUAllocator: you tried to allocate 41472000000 bytes.    | host-memory
          MemoryError: Unable to allocate 3.77 TiB for an array                          | huge-request
          MemoryError: Unable to allocate 37.7 GiB for an array                          | host-memory
          ZeroDivisionError: division by zero                                            | divided-by-zero
          IndexError: Target 5 is out of bounds.                                         | label-out-of-range
          IndexError: list index out of range                                            | exception
          MemoryError: Unable to allocate 716. GiB for an array with shape (31000, 31000) | square-array
          MemoryError: Unable to allocate 716. GiB for an array with shape (31000, 3100)  | host-memory
          UnicodeDecodeError: 'utf-8' codec can't decode byte 0xe9 in position 3440      | wrong-encoding
          json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)        | bad-input
          DistNetworkError: The client socket has timed out while trying to connect to (localhost, 29500). | looked-on-itself
          DistNetworkError: The client socket has timed out while trying to connect to (node1, 29500).     | never-joined
          """)
  void similarExceptionsGetDifferentAdvice(String exception, String kind) throws IOException {
    String frame =
        "Traceback (most recent call last):\n  File \"/home/ada/a.py\", line 1, in <module>\n";
    assertThat(error(frame + exception + "\n").kind()).isEqualTo(kind);
  }

  @Test
  void aNameWithACarriageReturnIsNotJustAMissingFile() throws IOException {
    String missing = ".fq.gz: No such file or directory\n";
    assertThat(error("gzip: reads/A01\r" + missing).kind()).isEqualTo("return-in-name");
    assertThat(error("gzip: reads/A01" + missing).kind()).isEqualTo("no-file");
  }

  @Test
  void aTrappedFloatingPointErrorIsNoIntegerDivision() throws IOException {
    String integer = new String(output("mpi-fpe"), UTF_8);
    assertThat(error(integer).kind()).isEqualTo("integer-division");
    assertThat(
            error(integer.replace("Integer divide-by-zero", "Invalid floating point operation"))
                .kind())
        .isEqualTo("not-finite");
  }

  @Test
  void anOptionWithNoValueGetsItsOwnAdvice() throws IOException {
    assertThat(error("a.py: error: argument --lr: expected one argument\n").kind())
        .isEqualTo("no-value");
    assertThat(error("a.py: error: unrecognized arguments: --lr 1\n").kind()).isEqualTo("usage");
  }

  @Test
  void aComplaintWhileTidyingUpIsNoFailure() throws IOException {
    for (String output :
        List.of(
            "rm: cannot remove 'a.tmp': No such file or directory\n",
            "step 1\ncp: cannot stat 'core': No such file or directory\n")) {
      assertThat(SavedOutputsTest.read(output.getBytes(UTF_8), false)).isEmpty();
    }
    assertThat(SavedOutputsTest.read(output("cp"), false)).isPresent();
  }

  @Test
  void theLastProgressIsQuotedFromAnOutputThatIsLongEnoughToBeSkimmed() throws IOException {
    String output =
        "step 1 loss 2.5\n".repeat(1 << 20)
            + "step 2 loss 2.4\n"
            + "saving\n"
            + "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-01T11:00:00 DUE TO TIME LIMIT ***\n";
    assertThat(error(output).excerpts().subList(0, 2))
        .containsExactly(
            new Excerpt("output", "job.out", (1L << 20) + 1, "step 2 loss 2.4"),
            new Excerpt("output", "job.out", (1L << 20) + 2, "saving"));
  }

  @Test
  void eachFinerKindDividesKnownKindsAndHasAdviceThatNeedsNoQuotedLine() {
    List<Table.Row> advice = Table.read(FailureDiagnosis.class, "advice.tsv");
    Set<String> rough =
        Stream.concat(
                Stream.of("exception"), PatternTable.rows().stream().map(row -> row.get("kind")))
            .collect(Collectors.toSet());
    for (Table.Row row : Table.read(FinerKinds.class, "finer-kinds.tsv")) {
      assertThat(rough).contains(row.get("of").split(",", -1));
      assertThat(advice).map(one -> one.get("name")).containsOnlyOnce(row.get("kind"));
    }
    assertThat(advice)
        .map(row -> row.get("meaning") + row.get("fix"))
        .noneMatch(words -> words.contains("quoted"));
  }
}
