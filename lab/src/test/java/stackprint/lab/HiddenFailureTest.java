package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.lab.PostMortemTest.ANSWER;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import stackprint.internal.model.run.JobState;

/** A script that exits with 0 though its step has failed. */
@Execution(ExecutionMode.CONCURRENT)
class HiddenFailureTest {
  private static final String HIDING = "srun python3 -c '1/0'; echo done";
  private static final String TOLD = ANSWER + "the program divided by zero";

  @Test
  void itIsToldOnlyIfTheStepWasItsLast() {
    try (Nodes nodes = Lab.nodes(1)) {
      LabServer server = nodes.recorded();
      Job hidden = nodes.even(HIDING);
      Job retried = nodes.even("srun python3 -c '1/0' || srun true");
      Job fallback =
          nodes.even("srun python3 -c '1/0' || { echo falling back; echo done; }; sleep 17");
      Job ownStep = nodes.even("srun true; srun -J stackprint false; true");
      Stream.of(hidden, retried).forEach(Job::finish);
      Job background = nodes.even("srun --overlap -J side sleep 3600 & hold");
      background.awaitStep("side");
      Stream.of(fallback, ownStep, background).forEach(Job::finish);
      nodes.awaitNoTicket();

      assertThat(hidden.err()).as("the watcher logged: %s", nodes.log()).contains(TOLD);
      assertThat(server.awaitJob(hidden, found -> found.failure() != null).job().state())
          .isEqualTo(JobState.COMPLETED);
      assertThat(retried.err() + fallback.err() + ownStep.err() + background.err())
          .contains("ZeroDivisionError")
          .doesNotContain("stackprint:");
    }
  }

  @Test
  void itIsToldThoughSlurmHeardOfTheStepsEndAfterTheJobs() {
    try (Nodes nodes = Lab.nodes(1)) {
      Job hidden = LateStep.run(nodes, "bob", HIDING);
      Job worked = LateStep.run(nodes, "bob", "srun echo 'ValueError: only a word'");
      nodes.awaitNoTicket();

      assertThat(LateStep.output(nodes, hidden)).contains(TOLD, "The batch script exited with 0");
      assertThat(LateStep.output(nodes, worked)).isEqualTo("ValueError: only a word\n");
    }
  }

  /** The lab's slurmdbd serves other tests too, so a wrapper of sacct stands in for its lag. */
  @Test
  void itIsToldOnceALaggingAccountingHasCaughtUp() {
    try (Nodes nodes = Lab.nodes(1)) {
      nodes.configure("Server=", "SlurmBin=/opt/slurm");
      Path folder = nodes.folder(0).resolve("opt/slurm");
      // sacct knows no job until the watcher has seen the job end, and has then asked again.
      Lab.write(
          folder.resolve("squeue"),
          """
          #!/bin/bash
          rows=$(/usr/bin/squeue "$@") || exit
          [[ $UID != 0 || $rows != *COMPLETED* ]] || touch /opt/slurm/ended
          echo "$rows"
          """);
      Lab.write(
          folder.resolve("sacct"),
          """
          #!/bin/bash
          [[ $UID != 0 || ! -e /opt/slurm/ended ]] || touch /opt/slurm/caught-up
          [[ ! -e /opt/slurm/caught-up ]] || exec /usr/bin/sacct "$@"
          """);
      nodes.onEach("ln -s /usr/bin/{srun,scontrol,sinfo} /opt/slurm");
      Job hidden = nodes.even(HIDING);

      assertThat(PostMortemTest.ended(nodes, hidden)).contains(TOLD);
    }
  }
}
