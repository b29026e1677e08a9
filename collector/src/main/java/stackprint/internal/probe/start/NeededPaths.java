package stackprint.internal.probe.start;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.stack.UnusablePath;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.host.FileSystems;
import stackprint.internal.probe.settings.JobContext;

/** Tries the files and folders of needed-paths.tsv. */
record NeededPaths(JobContext job, JobUser user) {
  /** For a job that has these modules and components. Each variable comes at most once. */
  List<UnusablePath> unusable(Set<String> readers) {
    Map<String, UnusablePath> found = new LinkedHashMap<>();
    for (Table.Row row : Table.read(NeededPaths.class, "needed-paths.tsv")) {
      String reader = row.get("reader").equals("*") ? null : row.get("reader");
      String variable =
          Stream.of(row.get("variables").split(","))
              .filter(name -> name.startsWith("/") || !job.variable(name).isEmpty())
              .findFirst()
              .orElse(null);
      if (variable != null && (reader == null || readers.contains(reader))) {
        String need = row.get("need");
        String value = variable.startsWith("/") ? variable : job.variable(variable);
        Integer longest = need.matches("\\d+") ? Integer.valueOf(need) : null;
        UnusablePath.Problem problem =
            longest == null
                ? problem(need, variable, value)
                : value.length() > longest ? UnusablePath.Problem.TOO_LONG : null;
        if (problem != null) {
          found.putIfAbsent(variable, new UnusablePath(variable, problem, reader, longest));
        }
      }
    }
    return List.copyOf(found.values());
  }

  private UnusablePath.@Nullable Problem problem(String need, String variable, String value) {
    Root root = job.root();
    if (need.equals("exists")) {
      boolean missing = Stream.of(value.split("[: ]")).allMatch(this::isMissing);
      return missing ? UnusablePath.Problem.MISSING : null;
    }
    if (!value.startsWith("/")) {
      return null;
    }
    if (need.equals("folder") && !root.has(value)) {
      // A capture need not have /tmp itself.
      return variable.startsWith("/") ? null : UnusablePath.Problem.MISSING;
    }
    String folder = value;
    while (!root.has(folder) && !folder.equals("/")) {
      folder = Paths.parent(folder);
    }
    // Docker gives a user whom it does not know the home "/".
    boolean homeless = value.equals("/") && !List.of("", "0").contains(user.uid());
    String real = root.find(folder).map(Entry::path).orElse(folder);
    if (need.matches("locks|flock")) {
      FileSystems mounts = new FileSystems(job);
      boolean locks = need.equals("flock") ? mounts.mayFlock(real) : mounts.mayLock(real);
      return locks ? null : UnusablePath.Problem.NO_LOCKS;
    }
    if (homeless || !user.mayWrite(real)) {
      return UnusablePath.Problem.READ_ONLY;
    }
    return !job.captured() && root.isFull(folder) ? UnusablePath.Problem.FULL : null;
  }

  /** A bare name is looked for elsewhere. */
  private boolean isMissing(String path) {
    return path.startsWith("/") && job.root().isMissing(path);
  }
}
