package stackprint.internal.config;

/** The keys of the diagnosis. */
public enum DiagnosisKey implements Key {
  /** The recommended variables to hold jobs against. */
  PROFILE("");

  private final String fallback;

  DiagnosisKey(String fallback) {
    this.fallback = fallback;
  }

  @Override
  public String fallback() {
    return fallback;
  }
}
