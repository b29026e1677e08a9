package stackprint.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import stackprint.internal.api.Token;
import stackprint.internal.client.ServerClient;
import stackprint.internal.config.Config;
import stackprint.testing.Needs;

/** bin/stackprint-server, on a free port of loopback. */
public final class ServerProcess implements AutoCloseable {
  private final Process process;
  private final Path data;
  private final Path log;
  private final String address;

  /** Returns once it serves. Each of {@code settings} is a line of its configuration. */
  public ServerProcess(Path data, String... settings) throws IOException {
    this.data = data;
    Path conf = Files.write(Files.createTempFile("stackprint", ".conf"), List.of(settings));
    log = Files.createTempFile("stackprint-server", ".log");
    ProcessBuilder builder = builder("--port", 0, "--data", data).redirectError(log.toFile());
    builder.environment().put("STACKPRINT_CONF", conf.toString());
    process = builder.start();
    String ready =
        process
            .inputReader(UTF_8)
            .lines()
            .filter(line -> line.startsWith("Stackprint is at"))
            .findFirst()
            .orElse(null);
    Files.delete(conf);
    if (ready == null) {
      throw new AssertionError("the server did not start: " + log());
    }
    address = ready.substring(ready.indexOf("http")).replaceFirst("/$", "");
  }

  /** A call of the command, such as one of its subcommands. */
  public static ProcessBuilder builder(Object... arguments) {
    List<String> command =
        new ArrayList<>(List.of(Needs.checkout().resolve("bin/stackprint-server").toString()));
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("STACKPRINT_CONF", "/dev/null");
    builder
        .environment()
        .put(
            "STACKPRINT_SERVER_JAVA_OPTIONS",
            System.getProperty("stackprint.server.options", "-XX:TieredStopAtLevel=1"));
    return builder;
  }

  /** With no slash at its end. */
  public String address() {
    return address;
  }

  public int port() {
    return URI.create(address).getPort();
  }

  public long pid() {
    return process.pid();
  }

  public String token() {
    return Token.read(data.resolve("report.token")).secret();
  }

  public ServerClient client() {
    return ServerClient.of(Config.DEFAULTS, Map.of(), address, data.resolve("report.token"));
  }

  /** The body of a route, over a connection that is kept. Any status but 200 throws. */
  public String get(String route) {
    try (InputStream in =
        ((HttpURLConnection) URI.create(address + route).toURL().openConnection())
            .getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns once every run is diagnosed, indexed and counted. */
  public void awaitReview() throws InterruptedException {
    Instant deadline = Instant.now().plus(Duration.ofMinutes(3));
    while (!get("/metrics").contains("stackprint_unreviewed_runs 0.0")) {
      if (Instant.now().isAfter(deadline)) {
        throw new AssertionError("runs still wait for their review: " + log());
      }
      Thread.sleep(100);
    }
  }

  /** What it has written to stderr. */
  public String log() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends SIGKILL, and waits for its end. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() throws IOException {
    process.destroy();
    process.onExit().join();
    Files.deleteIfExists(log);
  }
}
