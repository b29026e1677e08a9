package stackprint.internal.cli;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A fault from a public bug report, as its nodes were before the job ran. The records are
 * model-labelled from the threads, with made-up host names and paths.
 *
 * @param source the thread, on github.com
 * @param rule empty for a healthy set-up that looks like a fault
 * @param words what the finding must say of the cause
 */
record Incident(
    String name,
    String source,
    List<String> hosts,
    Builder builder,
    String rule,
    List<String> words) {
  /** Builds one node, with its fault or with the cause mended. */
  interface Builder {
    void build(Capture node, int index, boolean mended);
  }

  static Incident on(int nodes, String name, String source, Builder builder) {
    return new Incident(
        name,
        source,
        IntStream.rangeClosed(1, nodes).mapToObj("gpu%02d"::formatted).toList(),
        builder,
        "",
        List.of());
  }

  Incident hosts(String... names) {
    return new Incident(name, source, List.of(names), builder, rule, words);
  }

  Incident finds(String found, String... cause) {
    return new Incident(name, source, hosts, builder, found, List.of(cause));
  }

  @Override
  public String toString() {
    return name + " (" + source + ")";
  }
}
