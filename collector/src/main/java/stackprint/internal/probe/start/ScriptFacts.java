package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.probe.program.MpirunCommand;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** What the job's batch script, or a script that the command names, shows about the launch. */
final class ScriptFacts {
  private final JobContext job;
  private final TaskCommand task;
  private final LaunchCommand command;
  private final Circumstances circumstances;

  ScriptFacts(
      JobContext job, TaskCommand task, LaunchCommand command, Circumstances circumstances) {
    this.job = job;
    this.task = task;
    this.command = command;
    this.circumstances = circumstances;
  }

  /** Adds to the circumstances, and returns the facts that stand beside the options. */
  Map<String, String> read() {
    Optional<BatchScript> batch = BatchScript.ofJob(task.caller());
    Optional<BatchScript> named = BatchScript.ofCommand(job, task.words());
    addOfScripts(batch, named);
    Map<String, String> facts = new HashMap<>();
    // A script that is already running has changed its variables and its folder.
    named.ifPresent(one -> facts.putAll(ScriptNeeds.of(job, one.script(), task.words())));
    Optional<BatchScript> submitted = BatchScript.forSlurm(task.caller(), task.given());
    JobContext next = BatchScript.startedBy(task.caller(), task.given());
    submitted
        .flatMap(one -> new OutputFolder(next, one.script()).obstacle())
        .ifPresent(word -> facts.put("output-folder", word));
    submitted
        .or(() -> batch)
        .flatMap(one -> one.ignoredRequest(next))
        .ifPresent(option -> facts.put("late-directive", option));
    if (batch.filter(this::startsUnexecutableFile).isPresent()) {
      facts.put("unstartable", "not-executable");
    }
    return facts;
  }

  /**
   * A user may check a file that the job gives to an interpreter, or to sbatch, which need no
   * execute bit. So the batch script must start the file itself.
   */
  private boolean startsUnexecutableFile(BatchScript batch) {
    String word = task.words().get(0);
    Script script = batch.script();
    if (!word.contains("/")
        || !task.seesTheseFiles()
        || new ProgramFile(job, word).obstacle().filter("not-executable"::equals).isEmpty()
        || script.mentions("\\b(chmod|setfacl|install|make|cp|mv|rsync|tar)\\b")) {
      return false;
    }
    List<Command> commands = script.commands();
    return IntStream.range(0, commands.size())
        .filter(at -> commands.get(at).certain() && !script.hasFallback(at))
        .anyMatch(at -> commands.get(at).words().indexOf(word) == 0);
  }

  private void addOfScripts(Optional<BatchScript> batch, Optional<BatchScript> named) {
    circumstances.add(
        Circumstance.SCRIPT_STARTS_NO_STEP,
        task.srun().isEmpty()
            && task.otherLauncher().isEmpty()
            && batch.filter(script -> script.runsAlone(command.launcherWord())).isPresent());
    boolean launches = "mpirun".equals(command.launcher()) || "srun".equals(command.launcher());
    Optional<BatchScript> own = launches || task.srun().isPresent() ? batch : named;
    circumstances.add(
        Circumstance.SRUNS_QUEUE_UP,
        job.variable("SLURM_JOB_NUM_NODES").equals("1")
            && Stream.of(
                    "SLURM_EXACT",
                    "SLURM_CPUS_PER_TASK",
                    "SRUN_CPUS_PER_TASK",
                    "SLURM_CPUS_PER_GPU")
                .allMatch(name -> job.variable(name).isEmpty())
            && own.filter(BatchScript::claimsNodeTwice).isPresent()
            && circumstances.areStepsSurelyExclusive());
    // On several nodes, or with settings for binding, each mpirun may get cores of its own.
    if (job.variable("SLURM_JOB_NUM_NODES").matches("1?")
        && job.environment().keySet().stream()
            .noneMatch(name -> name.matches("(OMPI|PRTE)_MCA_(hwloc|rmaps).*"))) {
      circumstances.add(
          Circumstance.MPIRUNS_OVERLAP,
          own.filter(script -> script.bindsTwice(mpirunBindsByDefault())).isPresent());
    }
  }

  private boolean mpirunBindsByDefault() {
    return new Compilers(job)
        .fileOf("mpirun")
        .filter(file -> MpirunCommand.isOfOpenMpi(file, job))
        .map(file -> OpenMpiSetup.of(job, file).parameters().keySet())
        .filter(names -> names.stream().noneMatch(name -> name.matches("(hwloc|rmaps).*")))
        .isPresent();
  }
}
