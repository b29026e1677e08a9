package stackprint.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import stackprint.internal.api.MailRequest;
import stackprint.internal.api.MailRequest.Progress;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.evidence.Envelope;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.NodeEvent;
import stackprint.internal.model.evidence.NodeEvents;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.value.Hostlist;
import stackprint.testing.Munged;
import stackprint.testing.Needs;
import stackprint.testing.Reports;

/** What the server gives Slurm's MailProg, and to whom. */
class MailAnswersTest {
  static final Instant START = Served.NOW.minus(Duration.ofMinutes(61));

  @TempDir Path folder;

  /** All its text from the job has the word "private" in it. */
  static FirstError error(Cause cause, String kind) {
    List<Excerpt> lines = List.of(new Excerpt("output", "private.out", 3L, "a private line"));
    return new FirstError(
        cause,
        kind,
        Hostlist.of("gpu2"),
        "1",
        false,
        1,
        true,
        null,
        lines,
        List.of("private.err could not be read."));
  }

  /** Likewise. */
  static Stall stall(Stall.Status status) {
    List<String> stack = List.of("private (private.py:2)");
    ActivityGroup group =
        new ActivityGroup(
            "1",
            Hostlist.of("gpu2"),
            1,
            ProcessState.SLEEPING,
            false,
            "private",
            "/private",
            "private",
            stack,
            stack,
            null,
            null);
    return new Stall(
        status,
        START.plusSeconds(60),
        START.plusSeconds(400),
        List.of(group),
        true,
        START,
        List.of(0),
        null);
  }

  static void add(Served served, Reports.Job job, Evidence evidence) {
    served.send(List.of(Reports.from("gpu2", job.run(), Envelope.of(evidence))));
  }

  private static String request(long job, String user, long restart) {
    return Json.write(new MailRequest("alps", job, Reports.uid(user), restart, false));
  }

  private static HttpResponse<String> post(Served served, String body, String... headers) {
    return served.call(
        "POST", MailRequest.ROUTE, HttpRequest.BodyPublishers.ofString(body), headers);
  }

  private static MailRequest.Answer ask(Served served, String body) {
    String json = post(served, body, "Authorization", "Bearer " + served.token("report")).body();
    assertThat(json).doesNotContain("private", "last lines");
    return Json.read(MailRequest.Answer.class, json);
  }

  @Test
  void theAnswerIsCompleteOnceTheOutputWasReadAndIsOnlyForThatRecentRun() throws IOException {
    MovableClock clock = new MovableClock();
    try (Served served = new Served(folder, clock)) {
      String asked = request(1, "ada", 0);
      assertThat(ask(served, asked).progress()).isEqualTo(Progress.UNKNOWN);
      Reports.Job job = Reports.job(1, "ada", "gpu[1-2]", START);
      served.send(job.ran("FAILED", node -> Reports.stack()));
      assertThat(ask(served, asked).progress()).isEqualTo(Progress.WAITING);
      add(served, job, error(Cause.GPU_OUT_OF_MEMORY, "any"));
      MailRequest.Answer answer = ask(served, asked);
      assertThat(answer.progress()).isEqualTo(Progress.COMPLETE);
      assertThat(answer.failures().get(0).failure().cause()).isEqualTo(Cause.GPU_OUT_OF_MEMORY);

      assertThat(ask(served, request(1, "bob", 0)).failures()).isEmpty();
      assertThat(ask(served, request(1, "ada", 1)).failures()).isEmpty();
      clock.advance(Duration.ofDays(1));
      assertThat(ask(served, asked).failures()).isEmpty();
    }
  }

  @Test
  void noAnswerHoldsALineAFileNameAStackOrAProcessName() throws IOException {
    Instant late = START.plusSeconds(3_590);
    List<Evidence> pieces =
        List.of(
            error(Cause.UNKNOWN, "any"),
            stall(Stall.Status.STALLED),
            stall(Stall.Status.UNSURE),
            new NodeEvents(
                "gpu2",
                List.of(
                    new NodeEvent(
                        "xid-79",
                        late,
                        late,
                        1L,
                        "0000:05:00",
                        "private (pid 1)",
                        NodeEvent.Link.TIME,
                        false,
                        "private"))),
            new NodeEvents(
                "gpu2",
                List.of(
                    new NodeEvent(
                        "segfault",
                        late,
                        late,
                        1L,
                        null,
                        "private (pid 1)",
                        NodeEvent.Link.PROCESS,
                        false,
                        "private"))));
    try (Served served = new Served(folder)) {
      for (int id = 1; id <= pieces.size(); id++) {
        Reports.Job job = Reports.job(id, "ada", "gpu[1-2]", START).named("private");
        served.send(job.ran("FAILED", node -> Reports.stack()));
        add(served, job, pieces.get(id - 1));
        assertThat(ask(served, request(id, "ada", 0)).failures()).hasSize(1);
      }
    }
  }

  @Test
  void anOrdinaryUserMayAskOnlyAsSlurmUserAndThenMayNotReport() throws IOException {
    Needs.root();
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    String body = request(1, "ada", 0);
    try (Munged munged = Munged.start(folder.resolve("munge"));
        Served usual = new Served(folder.resolve("usual"), "MungeSocket=" + munged.socket());
        Served named =
            new Served(
                folder.resolve("named"), "MungeSocket=" + munged.socket(), "SlurmUser=nobody")) {
      assertThat(post(usual, body, SignInTest.asNobody(munged, body)).body())
          .contains("only root and SlurmUser", "65534");
      assertThat(post(named, body, SignInTest.asNobody(munged, body)).statusCode()).isEqualTo(200);
      assertThat(post(named, body, SignInTest.asNobody(munged, "")).statusCode()).isEqualTo(401);
      assertThat(named.post(body, SignInTest.asNobody(munged, body)).body())
          .contains("only root may report");
    }
  }
}
