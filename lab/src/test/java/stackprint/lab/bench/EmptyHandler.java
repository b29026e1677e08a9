package stackprint.lab.bench;

import io.javalin.Javalin;
import java.io.IOException;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.ServerConnector;

/** The baseline for ingest: Javalin, answering each post with nothing. It prints its port. */
public final class EmptyHandler {
  private EmptyHandler() {}

  public static void main(String[] args) {
    Javalin app =
        Javalin.start(
            config -> {
              config.jetty.addConnector(
                  (jetty, settings) -> {
                    ServerConnector connector =
                        new ServerConnector(jetty, new HttpConnectionFactory(settings));
                    connector.setHost("127.0.0.1");
                    connector.setAcceptQueueSize(16_384);
                    return connector;
                  });
              config.routes.post("/api/v1/reports", http -> {});
            });
    System.out.println(app.port());
  }

  static Process start() throws IOException {
    return new ProcessBuilder(
            System.getProperty("java.home") + "/bin/java",
            "-Xmx512m",
            "-cp",
            System.getProperty("java.class.path"),
            EmptyHandler.class.getName())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }
}
