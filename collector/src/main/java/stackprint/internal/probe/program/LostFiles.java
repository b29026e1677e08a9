package stackprint.internal.probe.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.PythonImport.Need;
import stackprint.internal.model.value.Paths;

/**
 * Finds a module that the program always imports, and whose file is gone although its package's
 * RECORD lists it. A purge of scratch space leaves that behind, and so does removing one of two
 * packages that share files.
 */
final class LostFiles {
  private static final int MOST_RECORDS = 16;
  private static final int MOST_BYTES = 1 << 19;

  private final Python python;
  private final Distributions distributions;
  private final Imports imports;
  private final ModuleFinder finder;
  private final Map<String, String> records = new HashMap<>();

  LostFiles(Python python, Distributions distributions, Imports imports) {
    this.python = python;
    this.distributions = distributions;
    this.imports = imports;
    finder = new ModuleFinder(python);
  }

  /** The facts about the first such module; empty if there is none. */
  Map<String, String> find() {
    for (Imports.Module module : imports.modules()) {
      List<String> absent =
          module.names().stream()
              .filter(name -> module.needOf(name) == Need.ALWAYS && isAbsent(module, name))
              .toList();
      Distributions.Installed owner = absent.isEmpty() ? null : owner(module).orElse(null);
      for (String name : absent) {
        if (owner != null && isLost(owner, name)) {
          return Map.of("lost-module", name, "lost-from", owner.name());
        }
      }
    }
    return Map.of();
  }

  /** Whether no file has this dotted name. That is so for a function or a class too. */
  private boolean isAbsent(Imports.Module module, String name) {
    if (module.folder == null) {
      return !imports.anyChangesPath();
    }
    String path = module.folder + "/" + name.replace('.', '/');
    return module.installed && finder.in(Paths.parent(path), Paths.name(path)) == null;
  }

  private Optional<Distributions.Installed> owner(Imports.Module module) {
    Optional<String> name =
        module.folder == null
            ? Optional.of(PackageList.normalName(module.name))
            : distributions.of(module.name, module.folder);
    // With two metadata folders the version is empty, and the RECORD may be an older release's.
    return name.flatMap(found -> distributions.copies(found).stream().findFirst())
        .filter(one -> !one.version().isEmpty())
        .filter(one -> module.folder == null || Paths.parent(one.metadata()).equals(module.folder));
  }

  private boolean isLost(Distributions.Installed owner, String name) {
    if (records.size() < MOST_RECORDS) {
      records.computeIfAbsent(
          owner.metadata(),
          folder -> python.root().text(folder + "/RECORD", MOST_BYTES).orElse(""));
    }
    String endings = "(?:/__init__\\.py|\\.py|(?:\\.cpython-[\\w-]+|\\.abi3)?\\.so)";
    Matcher line =
        Pattern.compile("(?m)^(" + Pattern.quote(name.replace('.', '/')) + endings + "),")
            .matcher(records.getOrDefault(owner.metadata(), ""));
    return line.find() && !python.root().has(Paths.parent(owner.metadata()) + "/" + line.group(1));
  }
}
