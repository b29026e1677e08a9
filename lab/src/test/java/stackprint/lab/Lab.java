package stackprint.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import stackprint.testing.Needs;
import stackprint.testing.Shell;

/**
 * One real Slurm cluster, with accounting and the built product, for all the tests of a run. Each
 * test borrows {@link Nodes} of its own, so that tests run side by side.
 */
final class Lab {
  static final int SIZE = 14;
  private static Lab running;

  final Path folder;
  final Path work;

  /** The installation that every node sees as /opt/stackprint. */
  final Path product;

  private final TreeSet<Integer> free = new TreeSet<>();
  private final List<Process> relays = new ArrayList<>();
  private LabServer server;

  private Lab() throws IOException {
    // Not under the checkout, where the lab's users may have no way in.
    folder = Path.of("/var/tmp/stackprint-lab-" + ProcessHandle.current().pid());
    work = folder.resolve("work");
    product = folder.resolve("stackprint");
    Path conf =
        Files.writeString(
            Files.createTempFile("stackprint-lab", ".conf"),
            """
            Prolog=/opt/stackprint/hooks/prolog
            Epilog=/opt/stackprint/hooks/epilog
            PrologFlags=Alloc
            """);
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop));
    ProcessBuilder up = command("up", SIZE);
    up.environment().putAll(Map.of("LAB_CONF", conf.toString(), "LAB_ACCOUNTING", "yes"));
    Shell.run(up).ok();
    Files.delete(conf);
    Shell.run(command("install")).ok();
    // These lie beside slurm.conf, and lead to each node's own.
    for (String name : List.of("stackprint.conf", "stackprint.off")) {
      Files.createSymbolicLink(folder.resolve(name), Path.of("/opt", name));
    }
    IntStream.rangeClosed(1, SIZE).forEach(free::add);
  }

  static synchronized Lab get() {
    Needs.root();
    Stream.of("slurmd", "slurmdbd", "munged", "mariadbd", "mpirun", "socat")
        .forEach(Needs::program);
    try {
      running = running == null ? new Lab() : running;
      return running;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until so many nodes are free. */
  static Nodes nodes(int count) {
    Lab lab = get();
    List<Integer> numbers = Await.until("free nodes", () -> lab.take(count), got -> !got.isEmpty());
    return BorrowedNodes.note(new Nodes(lab, numbers));
  }

  private synchronized List<Integer> take(int count) {
    List<Integer> taken = free.size() < count ? List.of() : free.stream().limit(count).toList();
    taken.forEach(free::remove);
    return taken;
  }

  synchronized void giveBack(List<Integer> numbers) {
    free.addAll(numbers);
  }

  /** The server to which nodes report unless a test says otherwise. */
  synchronized LabServer server() {
    server = server == null ? new LabServer(this).start() : server;
    return server;
  }

  /** Runs a line of bash on the head node. */
  Shell as(String user, String line) {
    return Shell.run(on(user, line));
  }

  ProcessBuilder on(String user, String line) {
    ProcessBuilder builder = command("run", "bash", "-c", line);
    builder.environment().put("LAB_USER", user);
    return builder;
  }

  /** Makes a port of the head node's reachable from here. */
  synchronized void relay(int port, int local) throws IOException {
    relays.add(command("relay", port, local).start());
  }

  ProcessBuilder command(Object... arguments) {
    List<String> words =
        new ArrayList<>(List.of(Needs.checkout().resolve("lab/slurm-lab").toString()));
    Stream.of(arguments).forEach(argument -> words.add(argument.toString()));
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().clear();
    builder.environment().put("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("LAB_DIR", folder.toString());
    return builder;
  }

  /** With -Dstackprint.keepLab, its logs stay. */
  private void stop() {
    relays.forEach(Process::destroy);
    Shell.run(command("down"));
    if (System.getProperty("stackprint.keepLab") == null) {
      Shell.run("rm", "-rf", folder);
    }
  }

  /** A file's text; empty while there is no such file. */
  static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      return "";
    }
  }

  /** Writes a file that every user can read and run. */
  static Path write(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      return Files.setPosixFilePermissions(
          Files.writeString(file, text), PosixFilePermissions.fromString("rwxr-xr-x"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
