package stackprint.internal.server;

import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import stackprint.internal.model.BadInput;
import stackprint.internal.model.Delivery;
import stackprint.internal.model.Json;
import stackprint.internal.sql.Arrival;
import stackprint.internal.sql.History;
import stackprint.internal.sql.Unavailable;
import stackprint.internal.web.Refusal;

/** Takes reports. An answer waits for the disk, but holds no thread meanwhile. */
final class Ingest {
  static final int MAX_BYTES = 8 << 20;

  /**
   * The most that may wait to be stored. Small reports count as a few KiB, for their connections.
   */
  private static final int ROOM_BYTES = 48 << 20;

  private static final int LEAST_BYTES = 8 << 10;
  private static final int CHUNK = 64 << 10;

  private final History history;
  private final Access access;
  private final Clock clock;
  private final Semaphore room = new Semaphore(ROOM_BYTES);

  Ingest(History history, Access access, Clock clock) {
    this.history = history;
    this.access = access;
    this.clock = clock;
  }

  void take(Context http) throws IOException {
    Consumer<byte[]> check = access.sender(http);
    AtomicInteger held = new AtomicInteger();
    CompletableFuture<Delivery.Receipt> stored;
    try {
      byte[] body = body(http, held);
      check.accept(body);
      stored = history.submit(arrival(body));
    } catch (IOException | RuntimeException e) {
      room.release(held.get());
      throw e;
    }
    CompletableFuture<Delivery.Receipt> done =
        stored.whenComplete((receipt, failure) -> room.release(held.get()));
    http.future(() -> done.thenAccept(receipt -> Answers.json(http, receipt)));
  }

  /** Takes room as the bytes come, so that a sender who only announces a large body holds none. */
  private byte[] body(Context http, AtomicInteger held) throws IOException {
    long announced = http.req().getContentLengthLong();
    if (announced > MAX_BYTES) {
      throw tooLarge();
    }
    hold(LEAST_BYTES, held);
    InputStream in = http.bodyInputStream();
    if (announced >= 0 && announced <= LEAST_BYTES) {
      return in.readNBytes((int) announced);
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (byte[] chunk = in.readNBytes(CHUNK); chunk.length > 0; chunk = in.readNBytes(CHUNK)) {
      if (body.size() + chunk.length > MAX_BYTES) {
        throw tooLarge();
      }
      hold(chunk.length, held);
      body.write(chunk);
    }
    return body.toByteArray();
  }

  private void hold(int bytes, AtomicInteger held) {
    if (!room.tryAcquire(bytes)) {
      throw new Unavailable("too many reports are waiting to be stored");
    }
    held.addAndGet(bytes);
  }

  private static Refusal tooLarge() {
    return new Refusal(
        HttpStatus.CONTENT_TOO_LARGE,
        "the report is larger than the limit of " + (MAX_BYTES >> 20) + " MiB");
  }

  private Arrival arrival(byte[] body) {
    Delivery delivery;
    try {
      delivery = Json.read(Delivery.class, body);
    } catch (BadInput e) {
      throw new Refusal(HttpStatus.BAD_REQUEST, "the report cannot be read: " + e.getMessage());
    }
    try {
      return Arrival.of(delivery, clock.instant());
    } catch (BadInput e) {
      throw new Refusal(
          HttpStatus.UNPROCESSABLE_CONTENT, "the report cannot be stored: " + e.getMessage());
    }
  }
}
