package stackprint.internal.model;

import org.jspecify.annotations.Nullable;

/**
 * Soft limits and the size of /dev/shm, in bytes. Null is unknown.
 *
 * @param memlock may be {@link #UNLIMITED}, as may {@code stack}
 */
public record Limits(@Nullable Long memlock, @Nullable Long stack, @Nullable Long shm) {
  public static final long UNLIMITED = -1;
  public static final Limits UNKNOWN = new Limits(null, null, null);
}
