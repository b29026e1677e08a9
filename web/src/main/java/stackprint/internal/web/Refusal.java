package stackprint.internal.web;

import io.javalin.http.HttpStatus;
import org.jspecify.annotations.Nullable;
import stackprint.internal.api.Problem;

/** A request that is not answered as asked. The message is one line, fit to show. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final HttpStatus status;
  private final @Nullable String field;

  public Refusal(HttpStatus status, String message) {
    this(status, message, null);
  }

  Refusal(HttpStatus status, String message, @Nullable String field) {
    super(message, null, false, false);
    this.status = status;
    this.field = field;
  }

  /** The same words whether it does not exist or is another user's. */
  public static Refusal notFound(String what) {
    return new Refusal(HttpStatus.NOT_FOUND, "there is no such " + what);
  }

  public HttpStatus status() {
    return status;
  }

  public Problem problem() {
    return new Problem(String.valueOf(getMessage()), field);
  }
}
