package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import stackprint.internal.model.report.Failure;
import stackprint.testing.Shell;

/** The look at a failed job's script and files, where it needs Slurm, nodes or a real user. */
@Execution(ExecutionMode.CONCURRENT)
class BehindTheErrorTest {
  private static final String MISSPELT = "DATA_DIR=private-words\ncat $DATADIR/input.txt";

  private static String why(Nodes nodes, String user, Job job) {
    String command = nodes.lab.product + "/bin/stackprint why " + job.id();
    return nodes.lab.as(user, "STACKPRINT_CONF=/dev/null " + command).out();
  }

  @Test
  void theAnswerSaysWhatTheFilesShow() {
    try (Nodes nodes = Lab.nodes(3)) {
      LabServer server = nodes.recorded("Exchange=off");
      nodes.onEach("mkdir -p /opt/closed /opt/data; chmod 700 /opt/closed; touch /opt/data/mesh");
      nodes.on(2, "rm /opt/data/mesh");
      // Slurm gives a job's start in whole seconds, and the file must be older than that.
      long made = Instant.now().getEpochSecond();
      Await.until("the next second", () -> Instant.now().getEpochSecond(), now -> now > made);
      Job closed = nodes.even("cat /opt/closed/results/table");
      Job local = nodes.even("srun cat /opt/data/mesh");
      Job logged = nodes.even("python3 -c '1 / 0' >$SLURM_JOB_NAME.txt 2>&1");
      nodes.on(0, "mkdir /opt/small; mount -t tmpfs -o size=2m,mode=1777 small /opt/small");
      Job full = nodes.even("cp /dev/zero /opt/small/frames");
      Job misspelt = nodes.even(MISSPELT);
      Job unwritten =
          nodes.submit("bob", "even", nodes.sbatch("true", "--output=/opt/closed.not/%j.out"));

      String onFullDisk = PostMortemTest.ended(nodes, full);
      nodes.on(0, "umount /opt/small");
      assertThat(onFullDisk).contains("the file system of /opt/small has no room left");
      assertThat(PostMortemTest.ended(nodes, closed))
          .contains("you may not enter the folder /opt/closed: its mode is rwx------");
      assertThat(PostMortemTest.ended(nodes, local))
          .contains(nodes.name(0) + " has /opt/data/mesh", "--exclude=" + nodes.odd());
      assertThat(PostMortemTest.ended(nodes, logged)).contains("divided by zero");
      assertThat(PostMortemTest.ended(nodes, misspelt)).contains("uses $DATADIR");
      assertThat(PostMortemTest.examined(server, unwritten))
          .returns("Slurm could not create its output file", Failure::message);
      assertThat(PostMortemTest.examined(server, misspelt).message()).contains("seems to be empty");
      assertThat(server.get("/jobs/lab/" + misspelt.id()))
          .contains("DATADIR")
          .doesNotContain("private-words");

      // With no server, the job's user gets the same, and root does not follow the user's paths.
      assertThat(why(nodes, "bob", misspelt)).contains("uses $DATADIR");
      assertThat(why(nodes, "root", misspelt)).contains("is missing").doesNotContain("$DATADIR");
    }
  }

  @Test
  void aScriptThatSlurmHasForgottenIsReadFromItsFileUnlessThatHasChanged() {
    try (Nodes nodes = Lab.nodes(1).configure("Server=")) {
      String line = nodes.sbatch(MISSPELT);
      Job job = nodes.submit("bob", "even", line).finish();
      // The controller forgets a job only after minutes, so it is asked for one that it never had.
      Path forgetful = nodes.lab.work.resolve("forgetful");
      Lab.write(
              forgetful.resolve("scontrol"),
              "#!/bin/sh\nexec /usr/bin/scontrol write batch_script 999999 -\n")
          .toFile()
          .setExecutable(true, false);
      String command =
          "PATH=%s:$PATH STACKPRINT_CONF=/dev/null %s/bin/stackprint why %s"
              .formatted(forgetful, nodes.lab.product, job.id());
      Await.text("uses $DATADIR", () -> nodes.lab.as("bob", command).out());

      Shell.run("touch", "--date=tomorrow", line.substring(line.lastIndexOf(' ') + 1)).ok();
      assertThat(nodes.lab.as("bob", command).out())
          .contains("is missing")
          .doesNotContain("uses $DATADIR");
    }
  }

  @Test
  void aSiteMayKeepStackprintOutOfScripts() {
    try (Nodes nodes = Lab.nodes(1)) {
      nodes.recorded("RecordSubmission=off");
      assertThat(PostMortemTest.ended(nodes, nodes.even(MISSPELT)))
          .contains("is missing")
          .doesNotContain("$DATADIR");
    }
  }
}
