package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import stackprint.internal.model.value.Hostlist;
import stackprint.testing.Needs;
import stackprint.testing.Shell;

/** {@code stackprint why}, for a user whose cluster has no watcher and no server. */
@Execution(ExecutionMode.CONCURRENT)
class WhyTest {
  private static Nodes unwatched(int count) {
    Nodes nodes = Lab.nodes(count).configure("Server=");
    nodes.onEach("touch /opt/stackprint.off");
    return nodes;
  }

  private static Shell why(Nodes nodes, String user, String arguments) {
    return nodes.lab.as(
        user,
        "STACKPRINT_CONF=/dev/null " + nodes.lab.product + "/bin/stackprint why " + arguments);
  }

  @Test
  void withNoArgumentsItExplainsTheCallersLatestFailedJob() {
    try (Nodes nodes = unwatched(3)) {
      // No other test submits as this user, whose latest job is therefore known.
      assertThat(why(nodes, "cleo", ""))
          .returns(0, Shell::exit)
          .extracting(Shell::out)
          .asString()
          .contains("no failure");
      Job failed =
          nodes
              .submit(
                  "cleo",
                  "even",
                  nodes.sbatch(
                      Faults.srun(nodes.lab, "raise")
                          .replace("srun -K", "env -u ERRORS srun -K -o train-%j-%t.log")))
              .finish();
      Job worked = nodes.submit("cleo", "even", nodes.sbatch("true")).finish();

      Shell answer = why(nodes, "cleo", "");
      assertThat(answer.exit()).isEqualTo(2);
      assertThat(answer.out())
          .startsWith(
              "stackprint: job "
                  + failed.id()
                  + " failed: the program stopped with an error on "
                  + nodes.odd())
          .contains("Rank 2", "ValueError");
      assertThat(failed.err()).doesNotContain("stackprint");
      assertThat(why(nodes, "cleo", "--redact " + failed.id()).out())
          .contains("HOSTa")
          .doesNotContain(nodes.odd());
      assertThat(why(nodes, "cleo", worked.id()).exit()).isZero();
      assertThat(why(nodes, "cleo", "- <" + failed.file("err")).exit()).isEqualTo(2);
      assertThat(why(nodes, "cleo", "999999"))
          .returns(3, Shell::exit)
          .extracting(Shell::err)
          .asString()
          .contains("Slurm knows no job 999999");
    }
  }

  @Test
  void aStepThatSlurmHeardOfLateIsFoundAfterTheControllerHasForgottenItsJob() {
    try (Nodes nodes = unwatched(1)) {
      // No other test submits as this user.
      Job hidden = LateStep.run(nodes, "dora", "srun python3 -c '1/0'; echo done");
      Job worked = LateStep.run(nodes, "dora", "srun true");
      Await.text("FAILED", () -> nodes.lab.as("root", "sacct -j " + hidden.id()).ok());
      Path silent = Lab.write(nodes.lab.work.resolve(hidden.name() + ".bin/squeue"), "#!/bin/sh\n");
      String why =
          "PATH=%s:$PATH STACKPRINT_CONF=/dev/null %s/bin/stackprint why "
              .formatted(silent.getParent(), nodes.lab.product);

      for (String id : List.of("", hidden.id())) {
        assertThat(nodes.lab.as("dora", why + id).out())
            .startsWith("stackprint: job " + hidden.id() + " failed: the program divided by zero");
      }
      assertThat(nodes.lab.as("dora", why + worked.id()).exit()).isZero();
    }
  }

  @Test
  void anArraysTasksAreGroupedByCause() {
    try (Nodes nodes = unwatched(1)) {
      String script =
          "case $SLURM_ARRAY_TASK_ID in 0) ;; 2) python3 -c 'import absent' ;; *) python3 -c '1/0' ;; esac";
      Job array =
          nodes
              .submit("ada", "even", nodes.sbatch(script, "--array=0-4").replace("$FILES", ""))
              .finish();

      Shell answer = why(nodes, "ada", array.id());
      assertThat(answer.exit()).isEqualTo(2);
      assertThat(answer.out())
          .contains("4 of 5 tasks failed")
          .containsPattern("program-error +3 +1,3-4\nmissing-software +1 +2\n");
      assertThat(why(nodes, "ada", array.id() + "_2").out())
          .contains("_2 failed: software is missing");
    }
  }

  @Test
  void theManualsScriptResubmitsItselfWithoutTheBadNode() throws IOException {
    String script =
        Files.readString(Needs.checkout().resolve("docs/users/failed.md"))
            .replaceFirst("(?s).*```sh\n(#!/bin/bash.*?)```.*", "$1");
    try (Nodes nodes = unwatched(3)) {
      Path home = nodes.lab.work.resolve("resubmit");
      Lab.write(home.resolve("train.sh"), script);
      Lab.write(
          home.resolve("train.py"),
          """
          import atexit, os, time
          def await_own_error():  # srun drops output that is on its way when it kills a step.
              while 'RuntimeError: ' not in open('slurm-' + os.environ['SLURM_JOB_ID'] + '.out').read():
                  time.sleep(0.05)
          if os.environ['SLURMD_NODENAME'] == '%s':
              atexit.register(await_own_error)
              raise RuntimeError('CUDA error: uncorrectable ECC error encountered')
          open('ran-on-' + os.environ['SLURM_JOB_NODELIST'], 'w')
          """
              .formatted(nodes.name(0)));
      Shell.run("chmod", "a+rwx", home).ok();
      // The other nodes belong to other tests, so the job gets a partition of these three.
      nodes.lab.as("root", "scontrol create PartitionName=resubmit Nodes=" + nodes.all()).ok();
      nodes
          .lab
          .as(
              "ada",
              "cd resubmit; PATH=/opt/stackprint/bin:$PATH SBATCH_PARTITION=resubmit sbatch -w "
                  + nodes.name(0)
                  + " train.sh")
          .ok();

      String healthy = "ran-on-" + Hostlist.of(nodes.name(1), nodes.name(2));
      Await.until(
          healthy,
          () -> Shell.run("sh", "-c", "cd $0; ls; cat slurm-*", home).out(),
          seen -> seen.contains(healthy));
      Await.until(
          "an empty partition",
          () -> nodes.lab.as("root", "squeue -h -p resubmit").ok(),
          String::isEmpty);
      nodes.lab.as("root", "scontrol delete PartitionName=resubmit").ok();
    }
  }
}
