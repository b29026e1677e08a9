package stackprint.internal.probe.start;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.config.Config;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/**
 * What the text of a job's script shows of how it starts its work. None of the text is recorded.
 *
 * @param lines without comments, and with continued lines joined
 */
record BatchScript(List<String> lines) {
  private static final int MOST_BYTES = 1 << 16;

  /** Anything that may start a process on another node, or hand the work to another script. */
  private static final Pattern SPREADS =
      Pattern.compile(
          "(?i)srun|ssh\\b|pdsh|clush|mpirun|mpiexec|(ib|ap|js|orte|pr|prte|charm|horovod)run"
              + "|\\bparallel\\b|\\bray\\b|dask|xargs|[^&>]&$|^\\$|^eval\\b"
              + "|^(?!source |\\. )(\\S*sh +)?\\S+\\.(ba)?sh\\b|^(source|\\.) (?!.*(conda|activate|env|rc|profile))");

  /** Any other word before a program may be a site's own launcher, such as mpprun or ccc_mprun. */
  private static final String BEFORE_PROGRAM =
      "(^|[;&|] *)(\\w+=\\S* +|(\\S*/)?(exec|time|env|nice|python[\\d.]*) +(-\\w +){0,3}){0,16}"
          + "[\"']?([^\\s=]*/)?";

  private static final Pattern MPIRUN = Pattern.compile("^(\\w+=\\S* +)*(\\S*/)?mpi(run|exec) ");
  private static final String PLACED =
      ".*(cpu-(set|list)|pe-list|rankfile|-rf |-H |-hosts?|machinefile|-f |taskset|numactl|\\$\\{?[A-Z_]*(OPT|ARG|FLAG)).*";

  /** Whether the command runs in a batch script, outside any step. */
  static boolean runs(JobContext job) {
    return !job.variable("SLURM_JOB_ID").isEmpty()
        && !job.variable("SLURM_PROCID").isEmpty()
        && job.variable("SLURM_STEP_ID").isEmpty()
        && job.variable("SLURM_STEP_NUM_TASKS").isEmpty();
  }

  /** The copy that slurmd keeps for the job's first node, and which belongs to the job's user. */
  static Optional<BatchScript> ofJob(JobContext job) {
    String id = job.variable("SLURM_JOB_ID");
    if (!runs(job) || !id.matches("\\d{1,10}")) {
      return Optional.empty();
    }
    String file = "/job" + "0".repeat(Math.max(0, 5 - id.length())) + id + "/slurm_script";
    Stream<String> configured =
        Config.slurmConfs(job.environment()).stream()
            .map(
                conf -> job.root().match(job.path(conf), "(?i)^\\s*SlurmdSpoolDir\\s*=\\s*(/\\S+)"))
            .flatMap(Optional::stream)
            .map(folder -> folder.replaceAll("%[nh]", "%n"))
            .map(folder -> folder.replace("%n", job.variable("SLURMD_NODENAME")));
    return Stream.concat(configured, Stream.of("/var/spool/slurmd", "/var/spool/slurm/d"))
        .flatMap(folder -> at(job, folder + file).stream())
        .findFirst();
  }

  /** The shell script that a command runs. */
  static Optional<BatchScript> ofCommand(JobContext job, List<String> command) {
    boolean byShell = command.size() > 1 && Paths.name(command.get(0)).matches("(ba)?sh");
    return command.isEmpty() ? Optional.empty() : at(job, job.path(command.get(byShell ? 1 : 0)));
  }

  private static Optional<BatchScript> at(JobContext job, String file) {
    return job.root()
        .text(file, MOST_BYTES)
        .filter(text -> text.length() < MOST_BYTES && text.matches("(?s)#![^\\n]*sh\\b.*"))
        .map(text -> text.replace("\\\n", " ").lines())
        .map(lines -> lines.map(line -> line.replaceFirst("(^|\\s)#.*", "").strip()).toList())
        .map(BatchScript::new);
  }

  /** Whether it starts this program itself, and has nothing that could reach another node. */
  boolean runsAlone(String program) {
    List<String> work =
        lines.stream().filter(line -> !line.matches("(echo|module|ml) .*")).toList();
    Pattern starts =
        Pattern.compile(BEFORE_PROGRAM + Pattern.quote(Paths.name(program)) + "([\\s\"';]|$)");
    return work.stream().anyMatch(starts.asPredicate())
        && work.stream().noneMatch(SPREADS.asPredicate());
  }

  /**
   * Whether several mpirun commands run at once, and each binds its ranks from the first core on.
   *
   * @param bindsByDefault whether this mpirun binds one or two ranks to cores unless told not to
   */
  boolean bindsTwice(boolean bindsByDefault) {
    return runsSeveralAtOnce(
        line ->
            MPIRUN.matcher(line).find()
                && !line.matches(PLACED)
                && (line.matches("(?i).*-bind-to[ =-](core|hwthread).*")
                    || (bindsByDefault
                        && line.matches(".* --?np? [12] .*")
                        && !line.matches(".*(bind|map-by|oversubscribe).*"))));
  }

  /** Whether several srun commands are to run at once, and each would take all the node's CPUs. */
  boolean claimsNodeTwice() {
    return lines.stream().noneMatch(line -> line.matches(".*(SLURM|SRUN)_\\w+=.*"))
        && runsSeveralAtOnce(
            line ->
                line.startsWith("srun ")
                    && !line.matches("srun( -\\S+( \\d+)?)* \"?\\$.*")
                    && !line.matches(
                        ".* (--(exact|exclusive|overlap|cpus-per|threads-per|tres-per|hint)|-c).*"));
  }

  private boolean runsSeveralAtOnce(Predicate<String> counts) {
    int running = 0;
    int loops = 0;
    for (String line : lines) {
      loops += line.matches("(for|while) .*") && !line.matches(".*\\bdone\\b.*") ? 1 : 0;
      boolean counted = counts.test(line);
      boolean behind = counted && line.matches(".*[^&>]&");
      if ((counted && running > 0) || (line.matches("done\\b.*") && loops > 0 && running > 1)) {
        return true;
      }
      // In a loop, one line stands for several commands.
      running += behind ? (loops > 0 ? 2 : 1) : 0;
      running =
          line.matches("(.*[; ])?(wait|kill)\\b.*|(else|elif|fi|esac)\\b.*|.*;;") ? 0 : running;
      loops -= loops > 0 && line.matches("done\\b.*") ? 1 : 0;
    }
    return false;
  }
}
