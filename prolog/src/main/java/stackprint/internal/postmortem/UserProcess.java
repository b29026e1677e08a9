package stackprint.internal.postmortem;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import stackprint.internal.activity.FlightRecord;
import stackprint.internal.config.Config;
import stackprint.internal.launch.Background;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.launch.FramedRecords;
import stackprint.internal.launch.JobOwner;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.run.Run;
import stackprint.internal.process.Jvm;
import stackprint.internal.slurm.JobRecord;
import stackprint.internal.slurm.JobRecords;
import stackprint.internal.slurm.Slurm;

/**
 * The two things that a watcher does with a failed job's output: read it, and append the answer.
 * Each runs as the job's user, with a deadline. So if the output's path leads to a file of root's,
 * a FIFO or a hung mount, the user gains nothing and nobody else is held up.
 */
public record UserProcess(Slurm slurm, JobOwner owner, Run run) {
  /** The most bytes of output that are read when no person asked. */
  public static final long ALLOWANCE = 32 << 20;

  private static final int HEAP_MIB = 160;
  private static final int MAX_ANSWER_BYTES = 64 << 10;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** Many sites' Epilogs kill whatever a user still has on the node, just as this runs. */
  private static final int MAX_TRIES = 5;

  /** Anyone on the node can read a process's arguments, but not its environment. */
  private static final String TEXT = "STACKPRINT_TEXT";

  /** By uid. An array's tasks fail together, and must not start a JVM each at once. */
  private static final Map<Long, Semaphore> AT_ONCE = new ConcurrentHashMap<>();

  /**
   * The user can make the process return anything, so the result is untrusted and limited in size.
   */
  public Examination examine(
      boolean readOutput, boolean readScript, Map<String, String> rankVariables)
      throws IOException {
    Map<String, String> dumpVariables = new HashMap<>(rankVariables);
    dumpVariables.keySet().retainAll(FlightRecord.VARIABLES);
    List<Examination> answers = new ArrayList<>();
    CommandResult result =
        start(
            !readOutput ? "steps" : readScript ? "read-with-script" : "read",
            dumpVariables,
            new FramedRecords<>(
                Examination.class,
                MAX_ANSWER_BYTES,
                answer -> {
                  if (answers.isEmpty()) {
                    answers.add(answer);
                  }
                }));
    return answers.stream().findFirst().orElseThrow(() -> new IOException(result.complaint()));
  }

  public void append(String text) throws IOException {
    CommandResult result = start("append", Map.of(TEXT, text), line -> false);
    if (!result.ok()) {
      throw new IOException(result.complaint());
    }
  }

  private CommandResult start(String task, Map<String, String> more, Predicate<String> taker) {
    List<String> command = Jvm.command(UserProcess.class, HEAP_MIB);
    command.addAll(List.of(task, run.job().toString(), run.restart().toString()));
    Map<String, String> environment = slurm.forChild();
    environment.putAll(more);
    environment.put("LC_ALL", "C.UTF-8");
    Semaphore turns = AT_ONCE.computeIfAbsent(owner.uid(), uid -> new Semaphore(3, true));
    turns.acquireUninterruptibly();
    try {
      CommandResult result = owner.runAtLowPriority(command, environment, PATIENCE, taker);
      for (int tries = 1; tries < MAX_TRIES && result.killed(); tries++) {
        Background.pause(tries * 1000L);
        result = owner.runAtLowPriority(command, environment, PATIENCE, taker);
      }
      return result;
    } finally {
      turns.release();
    }
  }

  /** The arguments are the task, the job's id and its restart count. */
  public static void main(String[] args) {
    try {
      JobRecords slurm = new JobRecords(new Slurm(Config.DEFAULTS, System.getenv()));
      JobRecord job =
          slurm.named(args[1]).stream()
              .filter(found -> found.run().job().toString().equals(args[1]))
              .findFirst()
              .orElseThrow(() -> new BadInput("Slurm no longer knows the job"));
      if (job.run().restart() > Integer.parseInt(args[2])
          || job.outcome().state() == JobState.PENDING) {
        throw new BadInput("the job has been requeued, and its output belongs to the next run");
      }
      Examiner examiner =
          new Examiner(
              slurm,
              args[0].startsWith("read") ? ALLOWANCE : 0,
              new JobFiles.Reach(true, args[0].equals("read-with-script"), true));
      if (args[0].equals("append")) {
        append(job, examiner, String.valueOf(System.getenv(TEXT)));
      } else {
        Examination found = examiner.examine(job);
        FramedRecords.print(
            new PrintStream(new FileOutputStream(FileDescriptor.out), false, UTF_8),
            "examiner",
            found);
      }
    } catch (IOException | RuntimeException e) {
      System.err.println(
          e instanceof IOException io
              ? BadInput.cause(io)
              : e instanceof BadInput ? e.getMessage() : e.toString());
      System.exit(1);
    }
  }

  private static void append(JobRecord job, Examiner examiner, String text) throws IOException {
    if (!job.batch() || !Files.isRegularFile(job.errorFile())) {
      throw new BadInput("its output is not a regular file");
    }
    if (examiner.isShared(job) || OutputFiles.isNewer(job.errorFile(), job)) {
      throw new BadInput("another job has written to its output");
    }
    // The output may end in the middle of a progress bar.
    byte[] answer = ("\n" + text).getBytes(UTF_8);
    if (!endsWith(job.errorFile(), answer)) {
      Files.write(job.errorFile(), answer, StandardOpenOption.WRITE, StandardOpenOption.APPEND);
    }
  }

  /** An earlier try may have been killed just after it wrote. */
  private static boolean endsWith(Path file, byte[] end) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(Math.max(0, Files.size(file) - end.length));
      return Arrays.equals(in.readNBytes(end.length), end);
    }
  }
}
