package stackprint.internal.sql;

/** What the index finds runs by. A constant's name is part of each key, and must never change. */
enum Term {
  CLUSTER,
  USER,
  UID,
  ACCOUNT,
  PARTITION,
  NAME,
  STATE,
  VERDICT,
  ARRAY,
  NODE,
  SUBJECT;

  String is(Object value) {
    return name() + "=" + value;
  }
}
