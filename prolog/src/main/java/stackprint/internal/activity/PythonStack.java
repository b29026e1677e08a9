package stackprint.internal.activity;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.launch.CommandResult;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.value.Paths;

/**
 * The Python stack of a process's main thread.
 *
 * @param frames the innermost first
 */
record PythonStack(List<Frame> frames) {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** Since the process is not paused, py-spy can catch a stack while it changes, and then fails. */
  private static final int MAX_TRIES = 3;

  private static final Pattern LIBRARY =
      Pattern.compile("/(site|dist)-packages/|/lib(64)?/python3|^<(?!string|stdin)");

  /** A thread whose innermost frame is in one of these files waits for other ranks. */
  private static final Pattern COLLECTIVES =
      Pattern.compile(
          "/torch/distributed/(distributed_c10d|rendezvous|_functional_collectives)\\.py$|/horovod/\\w+/mpi_ops\\.py$");

  /** As py-spy prints it. */
  record Frame(String name, String filename, Integer line) {
    Frame {
      Fields.required(name, "name");
      Fields.required(filename, "filename");
      Fields.required(line, "line");
    }

    boolean isInLibrary() {
      return LIBRARY.matcher(filename).find();
    }

    String words() {
      return name + " (" + Paths.name(filename) + ":" + line + ")";
    }
  }

  /** As py-spy prints it. It knows a thread's id only where it can pause the process. */
  record PythonThread(
      @Nullable Long os_thread_id, @Nullable String thread_name, List<Frame> frames) {}

  record Dump(List<PythonThread> threads) {}

  static boolean isPython(ProcFiles proc) {
    return Paths.name(proc.link("exe")).startsWith("python");
  }

  /** Reads the process's memory without pausing it, and does not read its variables. */
  static Optional<PythonStack> read(String pySpy, long pid) {
    List<String> command =
        List.of(pySpy, "dump", "--nonblocking", "--json", "--pid", Long.toString(pid));
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      CommandResult dump = CommandResult.run(command, Map.of(), PATIENCE);
      if (dump.ok()) {
        return parse(String.join("\n", dump.lines()), pid);
      } else if (dump.exit() < 0) {
        break;
      }
    }
    return Optional.empty();
  }

  static Optional<PythonStack> parse(String json, long pid) {
    try {
      List<PythonThread> threads =
          Fields.list(Json.read(Dump.class, "{\"threads\":" + json + "}").threads());
      // CPython lists its newest thread first.
      return threads.stream()
          .filter(
              one ->
                  Long.valueOf(pid).equals(one.os_thread_id())
                      || "MainThread".equals(one.thread_name()))
          .findFirst()
          .or(() -> threads.stream().reduce((newer, older) -> older))
          .map(main -> new PythonStack(Fields.list(main.frames())))
          .filter(stack -> !stack.frames.isEmpty());
    } catch (BadInput e) {
      return Optional.empty();
    }
  }

  /** The innermost function of the user's own, or else the innermost of all. */
  String where() {
    return usersPlace().map(CodeNames.Place::words).orElse(frames.get(0).words());
  }

  Optional<CodeNames.Place> usersPlace() {
    return frames.stream()
        .filter(frame -> !frame.isInLibrary())
        .findFirst()
        .map(frame -> new CodeNames.Place(frame.name(), frame.filename(), frame.line()));
  }

  /** Whether "function file" matches for a library's frame under the user's innermost one. */
  boolean hasCalled(Pattern call) {
    return frames.stream()
        .takeWhile(Frame::isInLibrary)
        .anyMatch(frame -> call.matcher(frame.name() + " " + frame.filename()).find());
  }

  /** Without the frames that a child of multiprocessing has inherited from its parent. */
  PythonStack sinceFork() {
    for (int i = 0; i < frames.size(); i++) {
      if (frames.get(i).name().equals("_bootstrap") && frames.get(i).isInLibrary()) {
        return new PythonStack(frames.subList(0, i + 1));
      }
    }
    return this;
  }

  /**
   * Whether it is waiting in a collective. A rank that is leaving its process group does not count,
   * since it needs nothing more from the others.
   */
  boolean isInCollective() {
    return COLLECTIVES.matcher(frames.get(0).filename()).find()
        && frames.stream().noneMatch(frame -> frame.name().equals("destroy_process_group"));
  }

  boolean isInBackwardPass() {
    return frames.get(0).filename().contains("/torch/autograd/");
  }

  List<String> words() {
    return frames.stream().limit(ProcessActivity.MOST_FRAMES).map(Frame::words).toList();
  }
}
