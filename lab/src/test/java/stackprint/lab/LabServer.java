package stackprint.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import stackprint.testing.Needs;

/** A server on the lab's head node, which takes the nodes' reports by MUNGE. */
final class LabServer implements AutoCloseable {
  private final Lab lab;
  private final int port;
  private final Path data;

  /** Not yet started. Its port on the head node has the same number as its relay here. */
  LabServer(Lab lab) {
    this.lab = lab;
    try {
      try (ServerSocket unused = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        port = unused.getLocalPort();
      }
      lab.relay(port, port);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    data = lab.folder.resolve("server-" + port);
  }

  LabServer start() {
    Path log = Path.of(data + ".log");
    lab.as(
            "root",
            "'%s' --listen 0.0.0.0 --port %d --data %s >%s 2>&1 & echo $! >%3$s.pid"
                .formatted(Needs.checkout().resolve("bin/stackprint-server"), port, data, log))
        .ok();
    Await.text("Stackprint is at", () -> Lab.read(log));
    return this;
  }

  @Override
  public void close() {
    lab.as(
        "root",
        "pid=$(<%s.pid) && rm %1$s.pid && kill $pid && tail --pid=$pid -s 0.1 -f /dev/null"
            .formatted(data));
  }

  /** The line that sends a node's reports here. */
  String setting() {
    return "Server=http://head:" + port;
  }

  /** As a browser on this machine reaches it. */
  String address() {
    return "http://127.0.0.1:" + port;
  }

  /** The body of an answer, whatever its status. */
  String get(String route) {
    try {
      HttpURLConnection http =
          (HttpURLConnection) URI.create(address() + route).toURL().openConnection();
      try (InputStream in =
          http.getResponseCode() < 400 ? http.getInputStream() : http.getErrorStream()) {
        return new String(in.readAllBytes(), UTF_8);
      }
    } catch (IOException e) {
      return e.toString();
    }
  }

  /** A job in the API, once it holds this text. */
  String awaitJob(Job job, String wanted) {
    return Await.text(wanted, () -> get("/api/v1/jobs/lab/" + job.id()));
  }
}
