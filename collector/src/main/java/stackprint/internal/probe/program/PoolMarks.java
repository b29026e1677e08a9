package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.value.Version;

/**
 * How a Python program sizes its pools of workers. A pool's size is a number, "node" for all the
 * node's CPUs, or "allowed" for those that the process may run on.
 *
 * @param statements all those of the program, and of the packages that it names
 * @param sure those that are sure to run
 */
record PoolMarks(Python python, List<String> statements, List<String> sure) {
  /** These count the node's CPUs, whichever of them the process may run on. */
  private static final String COUNT =
      "(?:(?:os|mp|multiprocessing|psutil)\\.)?cpu_count\\(\\)(?: ?- ?\\d)?";

  private static final String POOL = "\\b(?:Pool|ProcessPoolExecutor)\\(";
  private static final String SIZE = "(?:(?:processes|max_workers) ?= ?)?";

  /** A forked worker has no BLAS threads until it calls BLAS. A spawned one starts them at once. */
  private static final String STARTS_BLAS =
      "\"spawn\"|\\blinalg\\.(?!norm)|\\.dot\\(|matmul\\(|[\\w)\\]] ?@ ?\\w";

  private static final Pattern ASSIGNED = Pattern.compile("(\\w+) ?= ?" + COUNT);

  Map<String, String> find() {
    Map<String, String> marks = new HashMap<>();
    String all = nodeCount();
    if (has(statements, "\\b(multiprocessing|concurrent\\.futures)\\b")
        && !has(statements, "multiprocessing\\.dummy|ThreadPool as ")) {
      processPool(all).ifPresent(size -> marks.put("process-pool", size));
      if (marks.containsKey("process-pool") && has(statements, STARTS_BLAS)) {
        marks.put("workers-start-blas", "yes");
      }
    }
    if (has(sure, "\\b(n_jobs|num_workers|n_workers|num_proc|num_cpus) ?= ?" + all + " ?[,)]")
        || has(sure, "set_num_threads\\(" + all + "\\)")) {
      marks.put("pool", "node");
    } else if (has(sure, "\\bn_jobs ?= ?-1\\b|\\bLocalCluster\\(\\)")) {
      marks.put("pool", "allowed"); // joblib and Dask ask the kernel.
    } else {
      numberAfter("(?:\\b(?:n_jobs|num_proc) ?= ?|\\bset_num_threads\\()")
          .ifPresent(size -> marks.put("pool", size));
    }
    if (startsRayForNode()) {
      marks.put("ray-for-node", "yes");
    }
    return marks;
  }

  private Optional<String> processPool(String all) {
    if (has(sure, POOL + SIZE + all + " ?[,)]")) {
      return Optional.of("node");
    }
    if (has(sure, POOL + "(" + SIZE + "None)?\\)")) {
      // From 3.13, the default is os.process_cpu_count().
      return Optional.of(python.release())
          .filter(release -> !release.isEmpty())
          .map(release -> Version.of(release).atLeast("3.13") ? "allowed" : "node");
    }
    return numberAfter(POOL + SIZE);
  }

  /** A number, written there or held by a variable that is set only once. */
  private Optional<String> numberAfter(String start) {
    return first(start + "(\\w+) ?[,)]")
        .flatMap(
            size ->
                size.matches("\\d{1,4}")
                    ? Optional.of(size)
                    : first("^" + size + " ?= ?(\\d{1,4})$").filter(number -> isSetOnce(size)));
  }

  private Optional<String> first(String pattern) {
    return sure.stream()
        .map(Pattern.compile(pattern)::matcher)
        .filter(Matcher::find)
        .map(found -> found.group(1))
        .findFirst();
  }

  /** A function's parameter of the same name may hold anything. */
  private boolean isSetOnce(String name) {
    Pattern sets = Pattern.compile("^" + name + " ?[-/]*=[^=]|^def .*\\b" + name + "\\b");
    return statements.stream().filter(sets.asPredicate()).count() == 1;
  }

  /** A pattern for the count, and for the variables that never hold anything else. */
  private String nodeCount() {
    if (has(statements, "from (joblib|loky|dask)\\S* import .*cpu_count|def cpu_count")) {
      return "(?!)";
    }
    List<String> forms = new ArrayList<>(List.of(COUNT));
    for (String text : sure) {
      Matcher assigned = ASSIGNED.matcher(text);
      if (assigned.matches() && isSetOnce(assigned.group(1))) {
        forms.add(assigned.group(1));
      }
    }
    return "(?:" + String.join("|", forms) + ")";
  }

  /** ray.init() joins a cluster that a variable names, or that ray start has left on the node. */
  private boolean startsRayForNode() {
    return has(sure, "\\bray\\.init\\(")
        && !has(
            statements, "\\bray\\.init\\((?!\\)|\\w+ ?=)|\\bray\\.init\\(.*(num_cpus|address|\\*)")
        && python.job().environment().keySet().stream()
            .noneMatch(name -> name.matches("RAY_(ADDRESS|TMPDIR|.*CPU.*)"))
        && !python.root().has("/tmp/ray/ray_current_cluster");
  }

  private static boolean has(List<String> texts, String pattern) {
    return texts.stream().anyMatch(Pattern.compile(pattern).asPredicate());
  }
}
