package stackprint.internal.cli;

/** The forms in which a fingerprint or a report is printed. */
enum Format {
  TEXT,
  JSON,
  MARKDOWN
}
