package stackprint.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import stackprint.internal.model.Json;
import stackprint.internal.sql.Unavailable;
import stackprint.internal.text.Escape;
import stackprint.internal.web.Pages;
import stackprint.internal.web.Refusal;

/** Writes JSON, and turns each kind of failure into its status and one line. */
final class Answers {
  private static final Logger LOG = LoggerFactory.getLogger(Answers.class);
  private static final String RETRY_SECONDS = "5";
  private static final Pattern FOR_PROGRAMS = Pattern.compile("/(api/.*|healthz|metrics)");

  private Answers() {}

  static void json(Context http, Object value) {
    http.contentType("application/json").result(Json.write(value).getBytes(UTF_8));
  }

  static void text(Context http, String type, String text) {
    http.contentType(type + "; charset=utf-8").result(text.getBytes(UTF_8));
  }

  static void handleFailures(RoutesConfig routes) {
    routes.exception(Refusal.class, (refusal, http) -> refuse(http, refusal));
    routes.exception(
        Unavailable.class,
        (e, http) ->
            refuse(
                http.header("Retry-After", RETRY_SECONDS),
                new Refusal(HttpStatus.SERVICE_UNAVAILABLE, String.valueOf(e.getMessage()))));
    routes.exception(
        HttpResponseException.class,
        (e, http) ->
            refuse(
                http,
                e.getStatus() == 404
                    ? Refusal.notFound("page")
                    : new Refusal(
                        HttpStatus.forStatus(e.getStatus()), String.valueOf(e.getMessage()))));
    routes.exception(
        IOException.class,
        (e, http) ->
            refuse(
                http, new Refusal(HttpStatus.REQUEST_TIMEOUT, "the request did not arrive whole")));
    routes.exception(
        Exception.class,
        (e, http) -> {
          LOG.error("{} {} failed", http.method(), Escape.terminal(http.path()), e);
          refuse(
              http,
              new Refusal(
                  HttpStatus.INTERNAL_SERVER_ERROR,
                  "the server met a fault of its own; its log has the details"));
        });
  }

  private static void refuse(Context http, Refusal refusal) {
    if (refusal.status() == HttpStatus.UNAUTHORIZED) {
      http.header("WWW-Authenticate", "Bearer, MUNGE");
    }
    if (FOR_PROGRAMS.matcher(http.path().substring(http.contextPath().length())).matches()) {
      json(http.status(refusal.status()), refusal.problem());
    } else {
      Pages.refuse(http, refusal);
    }
  }
}
