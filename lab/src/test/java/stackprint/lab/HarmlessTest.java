package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.internal.model.report.Verdict;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.value.Hostlist;

/**
 * Whatever is broken, a job's stdin, stdout, exit code and state are those of a run with no hooks.
 * Closing the nodes checks that none has drained, and that no process or ticket is left.
 */
@Execution(ExecutionMode.CONCURRENT)
class HarmlessTest {
  private static final String PRIVATE_COPY =
      "p=$(readlink /opt/stackprint); rm /opt/stackprint; cp -a $p /opt/stackprint; ";

  /**
   * Each task reads its input only once the fault has had its chance, and then fails in a way of
   * its own.
   */
  private static final String JOB =
      "echo input | %s srun $ON bash -c 'train; cat; exit 7'; echo \"exit $?\"";

  private static String withoutHooks;

  private static String outcome(Job job) {
    job.finish();
    Await.text("exit ", job::out);
    return job.out() + job.squeue("State") + job.squeue("exit_code");
  }

  @BeforeAll
  static void runWithNoHooks() {
    try (Nodes nodes = Lab.nodes(2)) {
      nodes.onEach(
          "rm /opt/stackprint; install -D /bin/true /opt/stackprint/hooks/prolog; cp /bin/true /opt/stackprint/hooks/epilog");
      withoutHooks = outcome(start(nodes, ""));
      assertThat(withoutHooks).startsWith("input\ninput\nexit 7\nFAILED\n");
    }
  }

  private static Job start(Nodes nodes, String variables) {
    return nodes.submit("ada", "skewed", JOB.formatted(variables));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " | ",
      textBlock =
          """
          rm /opt/stackprint/lib/stackprint.jar                       | stackprint.jar is missing
          truncate -s 9000 /opt/stackprint/lib/stackprint.jar         | (load main class|jar is damaged)
          rm -r /opt/stackprint/runtime; mount --bind /dev/null $JAVA | there is no java
          echo Exchnage=off >/opt/stackprint.conf                     | did you mean Exchange?
          """)
  void withABrokenInstallation(String fault, String logged) {
    try (Nodes nodes = Lab.nodes(2)) {
      nodes.onEach(PRIVATE_COPY + "JAVA=$(readlink -f /usr/bin/java); " + fault);
      try {
        Job job = start(nodes, "");
        Await.until(logged, nodes::log, Pattern.compile(logged).asPredicate());
        assertThat(outcome(job)).isEqualTo(withoutHooks);
        nodes.awaitIdle();
      } finally {
        nodes.onEach("umount --quiet $(readlink -f /usr/bin/java) || true");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"size=4k", "ro"})
  void withAFullOrReadOnlySpoolTheHistoryIsWholeToo(String options) {
    try (Nodes nodes = Lab.nodes(2)) {
      LabServer server = nodes.recorded();
      nodes.onEach(
          "mkdir /var/spool/stackprint; cd /var/spool; mount -t tmpfs -o "
              + options
              + " none stackprint; yes >stackprint/filler; true");
      try {
        Job job = start(nodes, "");
        job.awaitMessage(Programs.ODD);
        assertThat(outcome(job)).isEqualTo(withoutHooks);
        assertThat(nodes.log()).contains("cannot write to the spool");
        server.awaitJob(
            job, found -> found.coverage().nodes().size() == 2 && found.verdict() == Verdict.ERROR);
        nodes.awaitIdle();
      } finally {
        nodes.onEach("umount --lazy /var/spool/stackprint");
      }
    }
  }

  @Test
  void withAFullRunFolder() {
    try (Nodes nodes = Lab.nodes(2)) {
      nodes.onEach(
          "mkdir /run/stackprint; cd /run; mount -t tmpfs -o size=4k none stackprint; yes >stackprint/filler; true");
      try {
        assertThat(outcome(start(nodes, ""))).isEqualTo(withoutHooks);
        nodes.awaitIdle();
        nodes.onEach("! ls /run/stackprint/tickets/*");
      } finally {
        nodes.onEach("umount --lazy /run/stackprint");
      }
    }
  }

  @Test
  void withAServerThatNeverAnswers() {
    try (LabServer server = new LabServer(Lab.get()).start();
        Nodes nodes = Lab.nodes(2).configure(server.setting())) {
      server.signal("STOP");
      try {
        Job job = start(nodes, "");
        job.awaitMessage(Programs.ODD);
        assertThat(outcome(job)).isEqualTo(withoutHooks);
      } finally {
        server.signal("CONT");
      }
      server.awaitJob(nodes.job(0), found -> found.job().state() == JobState.FAILED);
    }
  }

  /** The next hook wakes a stopped watcher, or starts another. */
  @ParameterizedTest
  @ValueSource(strings = {"-KILL $pid", "-STOP $pid", "-KILL $pid $(ps -o ppid= $pid)"})
  void withAWatcherThatIsKilledOrStopped(String signal) {
    try (Nodes nodes = Lab.nodes(2)) {
      Job job = start(nodes, "");
      job.awaitMessage(Programs.ODD);
      job.awaitLog("told");
      nodes.onEach("read -r pid _ </run/stackprint/watcher.pid && kill " + signal);
      assertThat(outcome(job)).isEqualTo(withoutHooks);
    }
  }

  @Test
  void withHostileVariablesTheExchangeStillUsesMpi() {
    try (Nodes nodes = Lab.nodes(2)) {
      Job job =
          start(
              nodes,
              "JAVA_TOOL_OPTIONS='-Xmx1k -javaagent:/none' _JAVA_OPTIONS=-bad OMPI_MCA_pml=none OMPI_MCA_btl=self");
      job.awaitMessage(Programs.ODD);
      assertThat(job.log()).contains("by jna, 2 of 2 nodes");
      assertThat(outcome(job)).isEqualTo(withoutHooks);
    }
  }

  /** One rank never joins MPI, so the other waits in it for as long as the test needs. */
  private static Job stuckInTheExchange(Nodes nodes) {
    String stuck = "sed -i '2i [ $1 != _rank ] || exec sleep 600' /opt/stackprint/bin/stackprint";
    nodes.on(1, PRIVATE_COPY + stuck).ok();
    nodes.on(0, PRIVATE_COPY + "true").ok();
    // A cancel can reach the step before the script, which then runs on for a moment.
    Job job = nodes.skewed("echo started; srun train && echo ended");
    Await.until("the stuck rank", () -> stuckRanks(nodes), found -> !found.isEmpty());
    return job;
  }

  private static List<String> stuckRanks(Nodes nodes) {
    return nodes.on(1, "pgrep -xf 'sleep 600'").out().lines().toList();
  }

  @Test
  void withACancelDuringTheExchange() {
    try (Nodes nodes = Lab.nodes(2)) {
      Job job = stuckInTheExchange(nodes);
      nodes.lab.as("ada", "scancel " + job.id()).ok();
      Await.text("CANCELLED", () -> job.squeue("State"));
      assertThat(job.out()).isEqualTo("started\n");
    }
  }

  @Test
  void aSignalThatEndsOnlyARanksShellEndsTheRankToo() {
    try (Nodes nodes = Lab.nodes(2)) {
      Job job = stuckInTheExchange(nodes);
      String rank = stuckRanks(nodes).get(0);
      // A shell's background child ignores SIGINT. Without cgroups, Slurm loses track of an orphan.
      nodes.lab.as("ada", "scancel -s INT " + job.id() + "." + job.awaitStep("stackprint")).ok();
      Await.until("the rank's end", () -> stuckRanks(nodes), found -> !found.contains(rank));
      // The exchange is tried again without MPI, and the job must not be cancelled as that starts.
      Await.until("the second try", () -> stuckRanks(nodes), found -> !found.isEmpty());
      assertThat(job.finish().out()).startsWith("started\n");
    }
  }

  @Test
  void anUpgradeOrRemovalUnderARunningWatcherHarmsNoJobAndRepeatsNoMessage() {
    try (Nodes nodes = Lab.nodes(2)) {
      LabServer server = nodes.recorded();
      nodes.onEach(PRIVATE_COPY + "true");
      Job upgraded = start(nodes, "");
      upgraded.awaitLog("told");
      nodes.onEach(
          "cd /opt/stackprint/lib; cp stackprint.jar /opt/new.jar; cat /opt/new.jar >stackprint.jar");
      Await.text("handing over", nodes::log);
      Job next = start(nodes, "");
      next.awaitMessage(Programs.ODD);
      assertThat(outcome(upgraded)).isEqualTo(withoutHooks);
      server.awaitJob(upgraded, found -> found.job().state() == JobState.FAILED);
      assertThat(upgraded.err()).containsOnlyOnce("stackprint: job");
      nodes.onEach("rm -r /opt/stackprint/{bin,lib}");
      assertThat(outcome(next)).isEqualTo(withoutHooks);
    }
  }

  @Test
  void twoHundredShortJobsAllEndWellAndAreAllRecorded() {
    int jobs = Integer.getInteger("stackprint.shortJobs", 200);
    try (LabServer server = new LabServer(Lab.get()).start();
        Nodes nodes = Lab.nodes(4).configure(server.setting())) {
      String others = "--exclude=" + Hostlist.parse("node[1-" + Lab.SIZE + "]").minus(nodes.all());
      String one = "srun --quiet -J $NAME -N1 " + others + " sh -c 'GATE=/ train; echo {}'";
      Job all =
          nodes.submit(
              "ada", "even", "seq " + jobs + " | xargs -P12 -I{} " + one + "; echo \"exit $?\"");
      List<String> lines = Await.text("exit ", all::out).lines().toList();
      assertThat(all.err() + lines.get(lines.size() - 1))
          .as(() -> "Slurm logged:\n" + nodes.slurmErrors())
          .isEqualTo("exit 0");
      assertThat(lines).hasSize(jobs + 1).doesNotHaveDuplicates();
      nodes.awaitIdle();
      assertThat(
              server.jobs().stream()
                  .map(job -> job.name() + " " + job.state())
                  .collect(Collectors.groupingBy(row -> row, Collectors.counting())))
          .isEqualTo(Map.of(all.name() + " COMPLETED", (long) jobs));
    }
  }
}
