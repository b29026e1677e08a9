package stackprint.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** Loader caches. */
public final class Caches {
  private Caches() {}

  /** The form that glibc wrote until 2.32. ldconfig 2.36 can corrupt its heap when asked for it. */
  public static byte[] afterAnOldOne(byte[] cache) {
    return ByteBuffer.allocate(16 + cache.length)
        .put("ld.so-1.7.0".getBytes(UTF_8))
        .put(16, cache)
        .array();
  }
}
