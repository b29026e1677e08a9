package stackprint.internal.config;

/** The keys of the hooks, the watcher and the exchange. */
public enum NodeKey implements Key {
  /** on, or off to compare nodes on the server alone. */
  EXCHANGE("on");

  private final String fallback;

  NodeKey(String fallback) {
    this.fallback = fallback;
  }

  @Override
  public String fallback() {
    return fallback;
  }
}
