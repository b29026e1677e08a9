package stackprint.internal.activity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import stackprint.internal.job.StepRanks;
import stackprint.internal.job.WholeJob;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.StepSetup;
import stackprint.internal.model.input.Json;
import stackprint.testing.Conda;
import stackprint.testing.Shell;

/** Real programs, started by a shell as a batch script starts them. */
class ProgramSamplerTest {
  private static final String IMPORTS =
      "import fcntl, multiprocessing as mp, os, socket, subprocess, threading, time; print(flush=True)\n";

  private static final String POLLS_FOR_A_LOCK =
      """
      def open_index():
          while True:
              try: return open(os.path.join("data", ".index.lock"), "x")
              except FileExistsError: time.sleep(2)
      open_index()""";

  @TempDir Path folder;
  private Process script;

  static Stream<Arguments> programs() {
    return Stream.of(
        Arguments.of(
            HangPattern.JOINED_BEFORE_READING,
            "at `for w in workers: w.join()`\n2 child processes (python3) are blocked writing to a queue",
            """
            results = mp.Queue()
            workers = [mp.Process(target=results.put, args=("x" * 999999,)) for _ in range(2)]
            for w in workers: w.start()
            for w in workers: w.join()"""),
        Arguments.of(
            HangPattern.COMPUTING_AT_THE_LIMIT,
            "a child process (python3) is computing: in solve (a.py:",
            """
            def solve():
                while True: pass
            w = mp.Process(target=solve); w.start(); w.join()"""),
        Arguments.of(
            HangPattern.CHILD_OUTPUT_UNREAD,
            "a child process (seq) is blocked writing to a full pipe",
            "subprocess.Popen(['seq', '999999'], stdout=subprocess.PIPE).wait()"),
        Arguments.of(
            HangPattern.STUCK_ON_POOL,
            "python3 is waiting for the results of a pool",
            "mp.Pool(2).map(os._exit, [1])"),
        Arguments.of(
            HangPattern.STUCK_ON_LOCK,
            "in <module> (a.py:3) at `lock.acquire()`",
            "lock = mp.Lock(); w = mp.Process(target=lock.acquire); w.start(); w.join()\nlock.acquire()"),
        Arguments.of(
            HangPattern.STUCK_ON_FILE_LOCK,
            "(python3) holds the lock",
            "for f in open('f', 'w'), open('f', 'w'): fcntl.flock(f, fcntl.LOCK_EX)"),
        Arguments.of(HangPattern.STUCK_READING_PIPE, "(a.py:2)", "mp.Queue().get()"),
        Arguments.of(HangPattern.STUCK_READING_PIPE, "(a.py:2)", "a, b = mp.Pipe(); a.recv()"),
        Arguments.of(
            HangPattern.STUCK_ON_THREAD,
            "another of its threads",
            "t = threading.Thread(target=time.sleep, args=(999,)); t.start(); t.join()"),
        Arguments.of(HangPattern.STUCK_ON_STDIN, "at `input()`", "input()"),
        Arguments.of(
            HangPattern.STUCK_ON_SOCKET,
            "python3 is waiting on a socket",
            "a, b = socket.socketpair(); a.settimeout(999); a.recv(1)"),
        Arguments.of(
            HangPattern.ASLEEP_AT_THE_LIMIT,
            "line 2 is: while not os.path.exists('done'):",
            "while not os.path.exists('done'):\n    time.sleep(2)"),
        Arguments.of(
            HangPattern.STUCK_ON_OLD_LOCK_FILE,
            "data/.index.lock exists, and is 3 days old",
            POLLS_FOR_A_LOCK),
        // The program has taken this lock itself.
        Arguments.of(
            HangPattern.ASLEEP_AT_THE_LIMIT,
            "in open_index (a.py:6)",
            "os.utime('data/.index.lock')\n" + POLLS_FOR_A_LOCK));
  }

  @ParameterizedTest
  @MethodSource("programs")
  void aPythonProgramIsFoundWhereItIsStuck(HangPattern pattern, String words, String code)
      throws IOException {
    Path lock =
        Files.createFile(Files.createDirectory(folder.resolve("data")).resolve(".index.lock"));
    Files.setLastModifiedTime(lock, FileTime.from(Instant.now().minus(Duration.ofHours(73))));
    startPython(code);
    List<ActivityGroup> groups =
        Eventually.get(
            this::sample,
            seen ->
                text(seen).contains(words) && HangPattern.of(seen).equals(Optional.of(pattern)));
    List<ActivityGroup> bare = groups.stream().map(ActivityGroup::withoutText).toList();
    assertThat(HangPattern.of(bare)).contains(pattern);
    assertThat(Json.write(bare)).doesNotContain("a.py", "python3", "index", "(");
  }

  @Test
  void aCompiledProgramIsChosenBeforeAMonitorAndTee() throws IOException {
    Files.writeString(
        folder.resolve("solver.c"),
        """
        #include <stdio.h>
        void read_input(void) { fopen("in.fifo", "r"); }
        int main(void) { puts(""); fflush(stdout); read_input(); }
        """);
    Shell.run("gcc", "-g", folder.resolve("solver.c"), "-o", folder.resolve("solver")).ok();
    start("mkfifo in.fifo; sleep 999 & timeout 999 ./solver | tee log; true");
    List<ActivityGroup> groups = Eventually.get(this::sample, seen -> text(seen).contains("fifo"));
    assertThat(HangPattern.of(groups)).isEqualTo(Optional.of(HangPattern.STUCK_ON_FIFO));
    assertThat(text(groups))
        .startsWith("solver is waiting for the other end of a named pipe: on in.fifo");
    if (System.getProperty("os.arch").equals("amd64")) {
      Eventually.get(
          this::sample, seen -> text(seen).contains("in read_input (solver.c:2) at `void"));
    }
  }

  @Test
  void aProgramThatWritesAFileIsNotStuck() throws IOException {
    startPython("f = open('out', 'wb', 0)\nwhile True: f.write(b'x' * 9999); time.sleep(0.01)");
    assertThat(sample()).isEmpty();
  }

  @Test
  void aSourceThatHasBeenEditedIsNotQuoted() throws IOException {
    startPython("input()");
    Files.setLastModifiedTime(folder.resolve("a.py"), FileTime.from(Instant.now().plusSeconds(60)));
    assertThat(text(Eventually.get(this::sample, seen -> text(seen).contains("a.py:2"))))
        .doesNotContain("input()");
  }

  private void startPython(String code) throws IOException {
    Path source = Files.writeString(folder.resolve("a.py"), IMPORTS + code + "\n");
    Files.setLastModifiedTime(source, FileTime.from(Instant.EPOCH));
    start("/usr/bin/python3 a.py; true");
  }

  private void start(String commands) throws IOException {
    script = new ProcessBuilder("bash", "-c", commands).directory(folder.toFile()).start();
    assertThat(script.inputReader(UTF_8).readLine()).isEmpty();
  }

  @AfterEach
  void end() {
    Eventually.end(script);
  }

  private List<ActivityGroup> sample() {
    List<Long> under = script.descendants().map(ProcessHandle::pid).toList();
    List<StepRanks.Member> members =
        List.of(new StepRanks.Member(script.pid(), null, under, false));
    StepRanks job =
        new StepRanks(WholeJob.STEP, 0, "node1", members, StepSetup.UNKNOWN, 1, false, Map.of());
    Tools tools = new Tools(Conda.whole("py-spy=0.4.2").resolve("bin").toString());
    return ProgramGroups.of(new ProgramSampler("node1", job, tools).sample());
  }

  private static String text(List<ActivityGroup> groups) {
    return groups.stream().map(ActivityGroup::sentence).collect(Collectors.joining("\n"));
  }
}
