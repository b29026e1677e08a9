package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.lab.PostMortemTest.ANSWER;
import static stackprint.lab.PostMortemTest.ended;
import static stackprint.lab.PostMortemTest.examined;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Failure;
import stackprint.testing.Shell;

/** What the answer to a failed job leaves alone, and what it keeps private. */
@Execution(ExecutionMode.CONCURRENT)
class PostMortemRestraintTest {
  @Test
  void theOutputOfAJobThatWasStoppedOrAskedForQuietOrSharesItsFileIsLeftAlone() {
    try (Nodes nodes = Lab.nodes(1)) {
      LabServer server = nodes.recorded();
      Job cancelled = nodes.even("echo up; hold");
      Job requeued = nodes.even("[ -n \"$SLURM_RESTART_COUNT\" ] || echo up; hold");
      Job quiet =
          nodes.submit(
              "bob", "even", "STACKPRINT_QUIET=1 " + nodes.sbatch("hold; python3 -c '1/0'"));
      Job writer = nodes.even("echo up; hold");
      Stream.of(cancelled, requeued, writer).forEach(job -> Await.text("up", job::out));
      Await.text(
          "\"optedOut\":true", () -> nodes.on(0, "cat /run/stackprint/tickets/*.memory").out());
      nodes
          .lab
          .as("root", "scancel " + cancelled.id() + "; scontrol requeuehold " + requeued.id())
          .ok();
      Job sharer =
          nodes
              .submit("bob", "even", nodes.sbatch("python3 -c '1/0'", "-e " + writer.file("err")))
              .finish();
      server.awaitJob(
          sharer,
          found ->
              found.failure() != null
                  && found.failure().unseen().toString().contains("Another job"));
      sharer.awaitLog("not told why it failed: another job has written");
      Stream.of(cancelled, quiet, writer).forEach(Job::finish);
      nodes.awaitNoTicket();

      assertThat(cancelled.err() + requeued.err() + quiet.err() + writer.err())
          .doesNotContain("stackprint:");
      assertThat(server.awaitJob(cancelled, "CANCELLED").failure())
          .returns(Cause.CANCELLED, Failure::cause)
          .returns(null, Failure::fix);
      assertThat(examined(server, quiet).cause()).isEqualTo(Cause.PROGRAM_ERROR);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "PostMortem=off,false,PROGRAM_ERROR,true",
    "RecordOnly=on,false,PROGRAM_ERROR,true",
    "Excerpts=off,true,PROGRAM_ERROR,false",
    "ReadOutput=off,false,UNKNOWN,false",
    "Exerpts=on,true,PROGRAM_ERROR,false"
  })
  void eachControlHoldsBackWhatItSays(String setting, boolean told, Cause cause, boolean quoted) {
    try (Nodes nodes = Lab.nodes(1)) {
      LabServer server = nodes.recorded(setting);
      Job job = nodes.even("python3 -c 'raise KeyError(\"pri\" + \"vate\")'");

      assertThat(ended(nodes, job).matches("(?s).*stackprint: job.*private.*"))
          .as(job.err())
          .isEqualTo(told);
      nodes.awaitIdle();
      assertThat(examined(server, job).cause()).isEqualTo(cause);
      assertThat(server.get("/jobs/lab/" + job.id()).contains("private")).isEqualTo(quoted);
    }
  }

  @Test
  void anOutputThatLeadsElsewhereGainsNothingAndNoSecretReachesTheSpool() {
    try (Nodes nodes = Lab.nodes(1)) {
      // Nothing listens there, so every report stays in the spool.
      nodes.configure("Server=http://127.0.0.1:9");
      String secret = "RuntimeError: root's own words\n";
      nodes.on(0, "printf '%s' \"" + secret + "\" >/opt/roots; chmod 600 /opt/roots").ok();
      List<Job> swapped =
          Stream.of("ln -s /opt/roots", "mkfifo", "ln -s /dev/zero")
              .map(
                  make ->
                      nodes.even(
                          "rm $NAME.err $NAME.out; "
                              + make
                              + " $NAME.err; "
                              + make
                              + " $NAME.out; exit 1"))
              .toList();
      Job token =
          nodes.even("python3 -c 'raise OSError(\"password=hunter\" + \"2secret refused\")'");
      try {
        token.awaitMessage(ANSWER);
        Await.until(
            "each job to be dealt with",
            nodes::log,
            log -> log.split("not told why it failed", -1).length == swapped.size() + 1);
      } finally {
        swapped.forEach(job -> Shell.run("rm", "-f", job.file("err"), job.file("out")));
      }
      nodes.awaitNoTicket();

      assertThat(nodes.on(0, "cat /opt/roots").ok()).isEqualTo(secret);
      assertThat(nodes.on(0, "find /var/spool/stackprint -type f -exec zcat -f {} +").ok())
          .contains("password=*** refused")
          .doesNotContain("hunter2", "own words");
      nodes.configure();
      nodes.even("true").finish();
    }
  }

  @Test
  void inspectJobAndWhyCanBeRedacted() {
    try (Nodes nodes = Lab.nodes(2)) {
      LabServer server = nodes.recorded("Exchange=off");
      Job job = nodes.skewed("srun train; exit 1");
      server.awaitJob(job, found -> found.step() != null && found.coverage().nodes().size() == 2);
      List<String> printed =
          new ArrayList<>(
              List.of(
                  nodes
                      .on(0, "/opt/stackprint/bin/stackprint inspect --redact " + job.id())
                      .out()));
      examined(server, job.finish());
      for (String command : List.of("job", "job --format json", "why", "why --format markdown")) {
        printed.add(
            nodes
                .lab
                .as(
                    "root",
                    "STACKPRINT_CONF=/dev/null %s/bin/stackprint %s --redact --server %s %s"
                        .formatted(nodes.lab.product, command, server.address(), job.id()))
                .out());
      }

      assertThat(printed)
          .allSatisfy(
              text ->
                  assertThat(text)
                      .contains("HOSTa", Programs.ODD)
                      .doesNotContainPattern("node\\\\?\\[?\\d|\\bada\\b|http"));
    }
  }
}
