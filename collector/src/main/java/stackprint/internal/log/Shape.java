package stackprint.internal.log;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One kind of message that NCCL or a plugin logs.
 *
 * @param clue words that every match has. Looking for them is far quicker than the pattern.
 */
record Shape(String clue, Pattern pattern) {
  static final Shape BANNER =
      of(
          "CCL version ",
          "([NR])CCL version (?:: )?(\\d+\\.\\d+\\.\\d+)[\\w.-]*+(?:\\+cuda(\\d+\\.\\d+))?");
  static final Shape AWS =
      of("aws-ofi-nccl ", "NET/OFI (?:Initializing|Using) aws-ofi-nccl (\\S+)");
  static final Shape LIBFABRIC =
      of("Libfabric version", "NET/OFI Using Libfabric version (\\d\\S*)");
  static final Shape DRIVER =
      of("river", "(?:cudaDriverVersion|Using CUDA driver version) (\\d{4,5})\\b");
  static final Shape PLUGIN =
      of("plugin ", "Loaded net plugin (.+?) \\(v(\\d{1,2})\\)|^P2P plugin (?:v\\d+ )?(\\S+)");
  static final Shape NETWORK =
      of("", "^(?:Using (?:internal )?[Nn]etwork|Assigned NET plugin) (AWS Libfabric|[\\w-]+)");
  static final Shape BOOTSTRAP =
      of(
          " Using ",
          "^(?:Bootstrap ?: Using|NET : Using interface) (?:\\[0])?([\\w.@-]+):([^<\\s]+)<");
  static final Shape VARIABLE = of(" set ", "^([NR]CCL_\\w+) set (?:by environment )?to (.*)");
  static final Shape REFUSED =
      of("Invalid value", "^Invalid value (.*) for (NCCL_\\w+), using default");
  static final Shape CHANNEL = of(" via NET/", " via NET/([\\w -]+)/");
  static final Shape NODES = of(" nNodes ", " nNodes (\\d{1,6})\\b");
  static final Shape SOUGHT =
      of("", "\\(([^()\\s]*\\.so[^()\\s]*)\\)|Could not find:? ([^\\s,]+?)\\.?(?:\\s|$)");

  /** The variables that aws-ofi-nccl sets, and NCCL then reports as the environment's. */
  static final Shape SET_BY_PLUGIN =
      of("NCCL_", "NET/OFI (?:.* )?(?:[Ss]etting|Adding) (NCCL_\\w+)");

  private static Shape of(String clue, String regex) {
    return new Shape(clue, Pattern.compile(regex));
  }

  Optional<Matcher> in(String text) {
    return text.contains(clue)
        ? Optional.of(pattern.matcher(text)).filter(Matcher::find)
        : Optional.empty();
  }
}
