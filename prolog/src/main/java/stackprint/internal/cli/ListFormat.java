package stackprint.internal.cli;

/** The forms in which a list is printed. */
enum ListFormat {
  TEXT,
  JSON,
  MARKDOWN,
  CSV
}
