package stackprint.internal.probe.files;

import java.util.Optional;

/** Numbers as the kernel prints them. */
public final class Numbers {
  private Numbers() {}

  /** Decimal, or hexadecimal after 0x. Empty for anything else. */
  public static Optional<Long> parse(String text) {
    try {
      return Optional.of(
          text.startsWith("0x") ? Long.parseLong(text.substring(2), 16) : Long.parseLong(text));
    } catch (NumberFormatException e) {
      return Optional.empty();
    }
  }

  /** The number that is the first word of a file, as in "400 Gb/sec (4X NDR)". */
  public static Optional<Integer> in(Root root, String path) {
    return root.value(path).flatMap(text -> parse(text.split(" ")[0])).map(Long::intValue);
  }
}
