package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;

/** Makes Slurm hear of a step's end after the end of its job, as often happens on a busy node. */
final class LateStep {
  /** srun has returned by the time that slurmstepd gets here. */
  private static final String HOLD_THE_STEP =
      """
      int slurm_spank_exit(spank_t spank, int count, char **words) {
        unsigned step = 0;
        if (!spank_remote(spank) || spank_get_item(spank, S_JOB_STEPID, &step) || step > 1000)
          return 0;
        while (access("/opt/hold-steps", F_OK) == 0) usleep(50000);
        return 0;
      }
      """;

  private LateStep() {}

  /** Runs a script of one step to its end. Its output has Slurm's default name. */
  static Job run(Nodes nodes, String user, String script) {
    Spank.install(nodes, "late_step", HOLD_THE_STEP);
    nodes.onEach("touch /opt/hold-steps");
    Job job = nodes.submit(user, "even", nodes.sbatch(script, "-o slurm-%j.out -e slurm-%j.out"));
    try {
      Await.text(job.name() + "|COMPLETED", () -> accounted(nodes, job, "JobName,State"));
    } finally {
      nodes.onEach("rm /opt/hold-steps");
    }
    job.finish();
    assertThat(accounted(nodes, job, "DerivedExitCode")).isEqualTo("0:0\n");
    return job;
  }

  static String output(Nodes nodes, Job job) {
    return Lab.read(nodes.lab.work.resolve("slurm-" + job.id() + ".out"));
  }

  private static String accounted(Nodes nodes, Job job, String fields) {
    return nodes.lab.as("root", "sacct -nXP -o " + fields + " -j " + job.id()).ok();
  }
}
