package stackprint.internal.sql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.concurrent.atomic.AtomicInteger;
import org.jdbi.v3.core.Handle;
import stackprint.internal.model.Hardware;
import stackprint.internal.model.Json;
import stackprint.internal.model.Libraries;
import stackprint.internal.model.Settings;
import stackprint.internal.model.Stack;

/** Reads stacks by id. They never change, so they are kept in memory. */
final class Stacks {
  private static final int CACHED_CHARACTERS = 16 << 20;

  private record Weighed<T>(T value, int characters) {}

  private record Row(long hardware, long libraries, long settings) {}

  private final Database database;
  private final Cache<Long, Weighed<Stack>> stacks = cache();
  private final Cache<Long, Weighed<Record>> parts = cache();
  private final AtomicInteger failures = new AtomicInteger();

  Stacks(Database database) {
    this.database = database;
  }

  private static <T> Cache<Long, Weighed<T>> cache() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumWeight(CACHED_CHARACTERS)
        .<Long, Weighed<T>>weigher((id, entry) -> entry.characters())
        .build();
  }

  Stack get(Handle handle, long id) {
    int now = database.failures();
    if (failures.getAndSet(now) != now) {
      stacks.invalidateAll();
      parts.invalidateAll();
    }
    return stacks.get(id, absent -> load(handle, id)).value();
  }

  private Weighed<Stack> load(Handle handle, long id) {
    Row row =
        Sql.first(
                handle,
                "SELECT hardware, libraries, settings FROM stack WHERE id = ?",
                found -> new Row(found.getLong(1), found.getLong(2), found.getLong(3)),
                id)
            .orElseThrow(() -> new Unavailable("stack " + id + " has just expired"));
    Weighed<Record> hardware = part(handle, row.hardware(), Hardware.class);
    Weighed<Record> libraries = part(handle, row.libraries(), Libraries.class);
    Weighed<Record> settings = part(handle, row.settings(), Settings.class);
    return new Weighed<>(
        new Stack(
            (Hardware) hardware.value(),
            (Libraries) libraries.value(),
            (Settings) settings.value()),
        hardware.characters() + libraries.characters() + settings.characters());
  }

  private Weighed<Record> part(Handle handle, long id, Class<? extends Record> type) {
    return parts.get(
        id,
        absent -> {
          String json =
              Sql.first(handle, "SELECT body FROM part WHERE id = ?", row -> row.getString(1), id)
                  .orElseThrow();
          return new Weighed<>(Json.read(type, json), json.length());
        });
  }
}
