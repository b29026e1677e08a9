package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.host.FileSystems;
import stackprint.internal.probe.settings.JobContext;

/** Which of a Python job's folders are on a file system that all its nodes share. */
record SharedFolders(JobContext job) {
  /** The facts that stand beside the command's options. */
  Map<String, String> read(Libraries libraries, Set<String> modules) {
    Map<String, String> facts = new HashMap<>();
    if (libraries.imports() == null) {
      return facts;
    }
    FileSystems mounts = new FileSystems(job);
    Fields.list(libraries.imports()).stream()
        .filter(one -> one.distribution() != null && one.need() != PythonImport.Need.OPTIONAL)
        .flatMap(one -> Stream.ofNullable(one.folder()))
        .distinct()
        .flatMap(folder -> mounts.sharedKind(real(folder)).stream())
        .findFirst()
        .ifPresent(kind -> facts.put("packages-on", kind));
    for (Table.Row row : Table.read(SharedFolders.class, "kernel-caches.tsv")) {
      String cache = folderOf(row);
      if (Stream.of(row.get("modules").split(",")).anyMatch(modules::contains)
          && cache.startsWith("/")
          && job.root().list(cache).isEmpty()
          && mounts.flocksOnlyLocally(real(cache))) {
        facts.put("racing-" + row.get("cache"), "yes");
      }
    }
    return facts;
  }

  private String folderOf(Table.Row row) {
    String named = job.variable(row.get("variable"));
    return named.isEmpty()
        ? job.variable("HOME") + "/" + row.get("at home")
        : Paths.join(named, row.get("below"));
  }

  /** The nearest folder that exists, with its symlinks resolved. */
  private String real(String path) {
    String folder = path;
    while (!job.root().has(folder) && folder.length() > 1) {
      folder = Paths.parent(folder);
    }
    return job.root().find(folder).map(Entry::path).orElse(folder);
  }
}
