package stackprint.internal.postmortem;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import stackprint.internal.clues.Clues;
import stackprint.internal.clues.Scene;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.launch.Background;
import stackprint.internal.launch.JobOwner;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.script.Script;
import stackprint.internal.slurm.JobRecord;
import stackprint.internal.slurm.JobRecords;

/** Looks at a failed job's batch script and files, for what lies behind its error. */
public final class JobFiles {
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final Duration FAILED_START = Duration.ofMinutes(1);

  /**
   * How far to look.
   *
   * @param onFirstNode whether this process runs on the job's first node, whatever its host name
   */
  public record Reach(boolean files, boolean script, boolean onFirstNode) {
    public static final Reach NOWHERE = new Reach(false, false, false);
  }

  private final JobRecords slurm;
  private final JobRecord job;
  private final Reach reach;
  private @Nullable Script script;

  JobFiles(JobRecords slurm, JobRecord job, Reach reach) {
    this.slurm = slurm;
    this.job = job;
    // Another user has other permissions and another home, and must not follow this user's paths.
    this.reach = job.run().uid() == JobOwner.callerUid() ? reach : Reach.NOWHERE;
  }

  /** A file system may hang, and a look that fails must not cost the job its answer. */
  private <T> T bounded(Callable<T> look, T otherwise) {
    try {
      return reach.files ? Background.within(PATIENCE, look) : otherwise;
    } catch (IOException e) {
      return otherwise;
    }
  }

  /** The error with what the files show. */
  FirstError explain(FirstError printed) {
    if (printed.cause().isDeliberate()) {
      return printed;
    }
    Scene before = scene(printed);
    FirstError error =
        ProgramFiles.explain(
            printed, before.ended(), path -> before.file(path).map(Path::toString).orElse(path));
    return bounded(() -> Clues.explain(scene(error)), error);
  }

  private Scene scene(FirstError error) {
    Instant ended = Objects.requireNonNullElse(job.outcome().ended(), job.outcome().asked());
    return new Scene(
        error,
        script(),
        Path.of(job.workDir()),
        job.run().nodes(),
        here(),
        job.run().prolog(),
        ended.plusSeconds(1),
        String.valueOf(job.outcome().exitCode()));
  }

  /** The error of a job that never started, because its output could not be created. */
  FirstError withoutOutput(FirstError otherwise) {
    // Slurm gives such a job a number of its own in place of a signal, or else the exit code 1.
    // A job that ran for longer had its output, perhaps on a disk that only its node has.
    Instant ended = Objects.requireNonNullElse(job.outcome().ended(), job.outcome().asked());
    boolean atOnce = ended.isBefore(job.run().prolog().plus(FAILED_START));
    if (!String.valueOf(job.outcome().exitCode()).matches(atOnce ? "\\d+:53|1:0" : "\\d+:53")) {
      return otherwise;
    }
    return bounded(
        () ->
            Clues.ofUnwritten(job.outputFile())
                .or(() -> Clues.ofUnwritten(job.errorFile()))
                .map(clue -> clue.addedTo(FirstError.of(Cause.LAUNCH, "no-error", Hostlist.EMPTY)))
                .orElse(otherwise),
        otherwise);
  }

  /** The logs that the script sends its commands' output to. */
  List<Path> logs() {
    return script().commands().stream()
        .flatMap(
            command ->
                command.redirections().stream()
                    .filter(output -> output.writesAFile() && command.keepsErrorsIn(output))
                    .flatMap(output -> command.file(output.target()).stream()))
        .distinct()
        .toList();
  }

  private String here() {
    return reach.onFirstNode
        ? job.run().nodes().names().get(0)
        : ProcFiles.text(Path.of("/proc/sys/kernel/hostname")).strip().split("\\.", 2)[0];
  }

  private Script script() {
    if (script == null) {
      script =
          reach.script
              ? bounded(
                  () -> Script.read(text(), Path.of(job.workDir()), variables()), Script.UNKNOWN)
              : Script.UNKNOWN;
    }
    return script;
  }

  /** The controller forgets a script within minutes. Its file does instead, if it is unchanged. */
  private String text() throws IOException {
    try {
      return slurm.batchScript(job.run(), Script.MAX_CHARS);
    } catch (IOException forgotten) {
      JobRecords.SubmitLine submitted = slurm.submitLine(job.run());
      for (String word : submitted.words()) {
        Path file = Path.of(job.workDir()).resolve(word);
        if (Files.isRegularFile(file) && Files.size(file) <= Script.MAX_CHARS) {
          String text = new String(Files.readAllBytes(file), UTF_8);
          if (text.startsWith("#!")) {
            Instant written = Files.getLastModifiedTime(file).toInstant();
            return written.isBefore(submitted.time().plusSeconds(1)) ? text : "";
          }
        }
      }
      return "";
    }
  }

  private Map<String, String> variables() {
    Map<String, String> given = new HashMap<>();
    given.put("HOME", System.getProperty("user.home"));
    given.values().removeIf(home -> !home.startsWith("/"));
    given.put("USER", job.run().user());
    given.put("SLURM_SUBMIT_DIR", job.workDir());
    given.put("SLURM_JOB_ID", job.run().job().toString());
    given.put("SLURM_JOBID", job.run().job().toString());
    given.put("SLURM_JOB_NAME", String.valueOf(job.outcome().name()));
    if (job.outcome().arrayTask() != null) {
      given.put("SLURM_ARRAY_JOB_ID", String.valueOf(job.outcome().arrayJob()));
      given.put("SLURM_ARRAY_TASK_ID", job.outcome().arrayTask().toString());
    }
    return given;
  }
}
