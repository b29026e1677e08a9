package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How a Python program picks its GPU.
 *
 * @param statements all of its statements
 * @param sure those that are sure to run
 */
record DeviceMarks(List<String> statements, List<String> sure) {
  private static final String LOCAL_RANK =
      "\"(?:SLURM_LOCALID|OMPI_COMM_WORLD_LOCAL_RANK|MPI_LOCALRANKID)\"|hvd\\.local_rank\\(\\)";
  private static final String GLOBAL_RANK =
      "\"(?:SLURM_PROCID|RANK|OMPI_COMM_WORLD_RANK|PMI_RANK)\"|\\b[Gg]et_rank\\(\\)";

  /** The calls that take a GPU's number, up to that number. */
  private static final String PICKS =
      "(?:cuda\\.set_device\\(|cuda\\.Device\\(|cuda\\.select_device\\(|device\\(\"cuda\", ?"
          + "|device_ids ?= ?\\[|\\.cuda\\(|\\.to\\()";

  /** Anything with which a program may give each rank its own GPU. */
  private static final String CHOOSES =
      "(?i)\\bDataParallel\\(|set_(default_)?device|local_?(rank|id)|device_(id|index|mesh|map)|cuda_(of_|\\d)"
          + "|cuda\\.device\\(|\\.cuda\\([^)]|\"cuda\", ?\\w|\\.to\\(\\w*(rank|gpu)";

  /** {@code seenWhole} tells that no package which the program imports may pick a GPU for it. */
  Map<String, String> find(boolean seenWhole) {
    Map<String, String> marks = new HashMap<>();
    if (has(statements, "cuda\\.is_available\\(")) {
      marks.put("prefers-gpu", "yes");
    }
    number("environ\\[\"CUDA_VISIBLE_DEVICES\"\\] ?= ?\"(\\d{1,2})(?:_\\d+)*\"$")
        .ifPresent(first -> marks.put("first-of-mask", first));
    // A program that counts its GPUs, or sets its own mask, may fit itself to what it gets.
    if (has(statements, "device_count\\(|DeviceCount\\(|_VISIBLE_DEVICES\"")) {
      return marks;
    }
    if (has(statements, LOCAL_RANK) && picksBy(LOCAL_RANK, List.of("local_rank", "local_id"))) {
      marks.put("device-by-local-rank", "yes");
    }
    if (!has(statements, "(?i)local_?(rank|id)|spawn\\(|\\.Split")
        && picksBy(GLOBAL_RANK, List.of())) {
      marks.put("device-by-global-rank", "yes");
    }
    number("(?:\\.to\\(|device\\(|^device ?= ?)\"cuda_([1-9]\\d?)\"")
        .filter(
            device ->
                statements.stream().filter(text -> text.matches("device ?=[^=].*")).count() < 2)
        .or(() -> number("(?:cuda\\.set_device|\\.cuda)\\(([1-9]\\d?)\\)"))
        .ifPresent(device -> marks.put("device-number", device));
    if (seenWhole
        && has(sure, "\\.cuda\\(\\)|(\\.to\\(|device\\(|device ?= ?)\"cuda\"")
        && !has(statements, CHOOSES)) {
      marks.put("default-device", "yes");
    }
    return marks;
  }

  /** Whether a GPU's number is this rank, directly or through a variable that only holds it. */
  private boolean picksBy(String rank, List<String> usualNames) {
    String value = "(?:int\\()?[\\w.]*[\\[(]?(?:" + rank + ")(?:, ?\"?0\"?)?[\\])]*";
    List<String> names = new ArrayList<>(usualNames);
    Pattern assignment = Pattern.compile("(?:\\w+\\.)*(\\w+) ?= ?" + value);
    for (String text : statements) {
      Matcher found = assignment.matcher(text);
      if (found.matches()) {
        names.add(found.group(1));
      }
    }
    // "gpu = rank % 4" or "local_rank = 0" makes it something else.
    names.removeIf(
        name ->
            has(statements, "^(\\w+\\.)*" + name + " ?([-%]=|= ?(\\d+$|.*([-%]| if |\\bmin\\()))"));
    String holders = names.isEmpty() ? "(?!)" : "(?:" + String.join("|", names) + ")";
    return has(
            sure,
            PICKS + "(?:(?:int\\()?(?:\\w+\\.)*" + holders + "|" + value + ") ?[,)\\]](?!.*%)")
        || has(sure, "\"cuda_of_(?:(?:args|self|opt|cfg)_)?" + holders + "\"");
  }

  private Optional<String> number(String pattern) {
    return sure.stream()
        .map(Pattern.compile(pattern)::matcher)
        .filter(Matcher::find)
        .map(found -> found.group(1))
        .findFirst();
  }

  private static boolean has(List<String> texts, String pattern) {
    return texts.stream().anyMatch(Pattern.compile(pattern).asPredicate());
  }
}
