package stackprint.lab;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.value.Hostlist;
import stackprint.testing.Shell;

/**
 * Nodes that one test has to itself. Each has the usual NCCL in /opt/even and in /opt/skewed, but
 * for the last, whose /opt/skewed has another. Closing checks that Stackprint has left nothing
 * behind, and that the history agrees with what each job was told.
 */
final class Nodes implements AutoCloseable {
  /**
   * Far above Slurm's ids, since a file with a job's id in its name counts as that job's output.
   */
  private static final AtomicInteger JOBS = new AtomicInteger(700_000);

  final Lab lab;
  private final List<Integer> numbers;
  private String settings;
  private boolean closed;
  private final List<Job> jobs = new ArrayList<>();

  Nodes(Lab lab, List<Integer> numbers) {
    this.lab = lab;
    this.numbers = numbers;
    Path programs = Programs.folder(lab);
    for (int i = 0; i < size(); i++) {
      String script =
          "cd $0; rm -rf opt/* run/stackprint spool/stackprint; ln -s $1 $2/bin opt; ln -s $2/$3 opt/even; ln -s $2/$4 opt/skewed";
      Shell.run(
              "sh",
              "-ec",
              script,
              folder(i),
              lab.product,
              programs,
              Programs.USUAL,
              i == size() - 1 ? Programs.ODD : Programs.USUAL)
          .ok();
    }
    configure();
  }

  int size() {
    return numbers.size();
  }

  String name(int index) {
    return "node" + numbers.get(index);
  }

  String odd() {
    return name(size() - 1);
  }

  Hostlist all() {
    return Hostlist.of(IntStream.range(0, size()).mapToObj(this::name).toList());
  }

  /** Holds the node's opt, run and spool. */
  Path folder(int index) {
    return lab.folder.resolve("nodes/" + name(index));
  }

  /**
   * Writes each node's stackprint.conf. Unless told otherwise, ranks are patient, for a noisy
   * machine's sake, and reports go to the lab's server.
   */
  Nodes configure(String... lines) {
    String text = String.join("\n", lines);
    text += text.contains("ExchangeSeconds") ? "" : "\nExchangeSeconds=60";
    text += text.contains("Server=") ? "" : "\nPages=off\n" + lab.server().setting();
    settings = text + "\n";
    IntStream.range(0, size())
        .forEach(i -> Lab.write(folder(i).resolve("opt/stackprint.conf"), settings));
    return this;
  }

  /** Sends the reports to the lab's server. */
  LabServer recorded(String... lines) {
    LabServer server = lab.server();
    configure(server.setting() + "\n" + String.join("\n", lines));
    return server;
  }

  /** Runs a line of bash on one node, as root. */
  Shell on(int index, String line) {
    return Shell.run(lab.command("node", numbers.get(index), "bash", "-c", line));
  }

  void onEach(String line) {
    IntStream.range(0, size()).forEach(i -> on(i, line).ok());
  }

  /** A batch job of ada's on all the nodes, which finds the odd NCCL on the last. */
  Job skewed(String script) {
    return submit("ada", "skewed", sbatch(script));
  }

  /** Its healthy twin, of bob's. */
  Job even(String script) {
    return submit("bob", "even", sbatch(script));
  }

  /** The command that submits a script, with any further options. */
  String sbatch(String script, String... options) {
    Path file =
        Lab.write(
            lab.work.resolve("script" + JOBS.incrementAndGet()), "#!/bin/bash\n" + script + "\n");
    return "sbatch --quiet $ON $FILES " + String.join(" ", options) + " " + file;
  }

  /**
   * Starts a job with a line of bash. In it, $ON is the options that pick these nodes, $FILES those
   * that name sbatch's output, and $NODES their names.
   */
  Job submit(String user, String libraries, String line) {
    String name = "job" + JOBS.incrementAndGet();
    Path base = lab.work.resolve(name);
    String preamble =
        """
        export PATH=/opt/bin:/opt/stackprint/bin:$PATH LD_LIBRARY_PATH=/opt/%s GATE=%s.gate NAME=%s NODES='%s'
        export ON='-J %3$s -N%d -w %s' FILES='--open-mode=append -o %2$s.out -e %2$s.err'
        """
            .formatted(libraries, base, name, String.join(" ", all().names()), size(), all());
    lab.as(user, preamble + "(" + line + ") >>" + base + ".out 2>>" + base + ".err </dev/null &")
        .ok();
    Job job = new Job(this, name, base);
    jobs.add(job);
    return job;
  }

  /** The jobs in the order of their submission. */
  Job job(int index) {
    return jobs.get(index);
  }

  /** What the nodes' watchers have logged. */
  String log() {
    return IntStream.range(0, size())
        .mapToObj(
            i ->
                Lab.read(folder(i).resolve("run/stackprint/watcher.log"))
                    .replaceAll("(?m)^", name(i) + " "))
        .collect(Collectors.joining());
  }

  /** The latest errors in the logs of slurmctld and of these nodes' slurmd. */
  String slurmErrors() {
    String logs =
        all().names().stream().map("slurmd-%s.log"::formatted).collect(Collectors.joining(" "));
    return lab.as(
            "root",
            "cd ../log; for log in slurmctld.log "
                + logs
                + "; do grep -H error $log | tail -n 8; done")
        .ok();
  }

  void awaitNoTicket() {
    for (int i = 0; i < size(); i++) {
      File tickets = folder(i).resolve("run/stackprint/tickets").toFile();
      Await.until(
          "no ticket on " + name(i),
          () -> Arrays.asList(Objects.requireNonNullElse(tickets.list(), new String[0])),
          List::isEmpty);
    }
  }

  /** Waits until no ticket is left, and no process but the node's own. */
  void awaitIdle() {
    awaitNoTicket();
    for (int i = 0; i < size(); i++) {
      int index = i;
      Await.until(
          "no process on " + name(i),
          () ->
              on(index, "exec ps -e -o args=")
                  .ok()
                  .lines()
                  .filter(line -> !line.matches(".* boot-node \\d+|slurmd -D|ps -e .*"))
                  .toList(),
          List::isEmpty);
    }
  }

  /** The nodes' states and, if any is not idle, the jobs that hold them. */
  private String statesAndJobs() {
    String states = lab.as("root", "sinfo -hN -n " + all() + " -o '%T %E'").ok();
    return states.contains("mixed")
        ? states + lab.as("root", "squeue -h -w " + all() + " -o 'job %i %j %u %T %M'").ok()
        : states;
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    jobs.forEach(Job::abandon);
    try {
      awaitIdle();
      Await.until(
          "idle nodes",
          this::statesAndJobs,
          states -> states.lines().allMatch(state -> state.startsWith("idle")));
      Severity least = settings.contains("LeastSeverity=error") ? Severity.ERROR : Severity.WARNING;
      LabServer.namedIn(settings)
          .ifPresent(
              server ->
                  jobs.forEach(job -> OneVerdict.check(lab, server, job.out() + job.err(), least)));
    } finally {
      if (System.getProperty("stackprint.keepLab") != null) {
        System.out.print(log());
      }
      // After a failure, a watcher may still wait for the test's server. It would spoil the next
      // test.
      IntStream.range(0, size())
          .filter(i -> Files.exists(folder(i).resolve("run/stackprint/watcher.pid")))
          .forEach(
              i ->
                  on(
                      i,
                      "read -r pid _ </run/stackprint/watcher.pid; kill -KILL $(ps -o ppid= $pid) $pid"));
      lab.giveBack(numbers);
    }
  }
}
