package stackprint.internal.config;

/** The keys of the server, and of those who call it. */
public enum ServerKey implements Key {
  /** The server's address. */
  SERVER(""),
  /** The file that holds the report token. */
  TOKEN_FILE("");

  private final String fallback;

  ServerKey(String fallback) {
    this.fallback = fallback;
  }

  @Override
  public String fallback() {
    return fallback;
  }
}
