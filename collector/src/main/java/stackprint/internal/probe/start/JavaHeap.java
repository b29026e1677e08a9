package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/** How much memory a command lets its JVM take. A size that is not known is 0. */
record JavaHeap(JobContext job, List<String> command) {
  private static final Pattern HEAP = Pattern.compile("-Xmx(\\d{1,12})([kKmMgG]?)");

  /** These scripts pass an -Xmx among their own arguments on to java. */
  private static final String SCRIPTS =
      "gatk|picard|snpEff|SnpSift|trimmomatic|fgbio|pilon|beagle|bb(map|duk|merge|norm)\\.sh";

  private boolean isPlain() {
    return !command.isEmpty() && Paths.name(command.get(0)).equals("java");
  }

  boolean isOfJava() {
    return isPlain() || (!command.isEmpty() && Paths.name(command.get(0)).matches(SCRIPTS));
  }

  /** A later option replaces an earlier one. A script's own default beats JAVA_TOOL_OPTIONS. */
  long mebibytes() {
    List<String> options = new ArrayList<>();
    if (isPlain() && command.stream().noneMatch(word -> word.startsWith("@"))) {
      options.add(job.variable("JAVA_TOOL_OPTIONS"));
    }
    command.stream().takeWhile(word -> !word.equals("-jar")).forEach(options::add);
    options.add(job.variable("_JAVA_OPTIONS"));
    return Stream.of(String.join(" ", options).split("[\\s=]+"))
        .map(HEAP::matcher)
        .filter(Matcher::matches)
        .mapToLong(JavaHeap::sizeOf)
        .reduce(0, (earlier, later) -> later);
  }

  private static long sizeOf(Matcher option) {
    long count = Long.parseLong(option.group(1));
    return switch (option.group(2).toLowerCase(Locale.ROOT)) {
      case "g" -> count << 10;
      case "m" -> count;
      case "k" -> count >> 10;
      default -> count >> 20;
    };
  }

  /** HotSpot reserves 1 GiB for classes beside a heap of under 32 GiB, unless options say less. */
  long reservedMebibytes() {
    boolean usual =
        isPlain()
            && mebibytes() < 32 << 10
            && command.stream()
                .noneMatch(word -> word.matches("@.*|-XX:.*(Compressed|Metaspace).*"))
            && Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
                .allMatch(name -> job.variable(name).isEmpty());
    return usual ? mebibytes() + 1024 : 0;
  }
}
