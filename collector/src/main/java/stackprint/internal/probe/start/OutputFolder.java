package stackprint.internal.probe.start;

import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Script;

/** Whether Slurm could create the files for the output of a batch script. */
record OutputFolder(JobContext job, Script script) {
  /** The word for what is wrong, as job-causes.tsv knows it. */
  Optional<String> obstacle() {
    // A capture need not show the working folder.
    boolean placed = !job.captured() || job.cwd().equals(job.variable("SLURM_SUBMIT_DIR"));
    if (!placed
        || !script.mentions("(?m)^#SBATCH")
        || script.mentions("(?m)^#SBATCH.*\\s(-[Do]\\S)")
        || !job.variable("SBATCH_OUTPUT").isEmpty()) {
      return Optional.empty();
    }
    JobContext inFolder =
        job.in(
            job.path(
                script
                    .directive("--chdir", "--workdir", "-D")
                    .orElse(job.cwd())
                    .replaceAll("[\"']", "")));
    return Stream.concat(
            Stream.of(script.directive("--output", "--out", "-o").orElse("slurm-%j.out")),
            script.directive("--error", "-e").stream())
        .map(file -> file.replaceAll("[\"']", ""))
        .filter(file -> !file.matches("/dev/.*|(?i)none|.*%.*/.*"))
        .flatMap(file -> obstacleTo(inFolder.path(file)).stream())
        .findFirst();
  }

  private Optional<String> obstacleTo(String file) {
    String folder = Paths.parent(file);
    // A login node need not have a compute node's own disks.
    if (job.root().has(file)
        || (job.variable("SLURM_JOB_ID").isEmpty() && !Paths.under(file, job.cwd()))) {
      return Optional.empty();
    }
    if (job.root().isMissing(folder)) {
      // Later releases make the folder.
      return Optional.of("missing")
          .filter(word -> new SlurmSetup(job).release().matches("(1\\d|2[012])\\..*"));
    }
    return job.root().has(folder) && !new JobUser(job).mayWrite(folder)
        ? Optional.of("read-only")
        : Optional.empty();
  }
}
