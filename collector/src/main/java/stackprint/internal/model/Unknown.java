package stackprint.internal.model;

/**
 * Something that could not be read. It is not absent.
 *
 * @param subject a component's name where one is affected, otherwise a path or a kind of fact
 */
public record Unknown(String subject, String reason) {
  public Unknown {
    Fields.required(subject, "subject");
    Fields.required(reason, "reason");
  }
}
