package stackprint.internal.probe.modules;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Root;

/**
 * Finds and reads modules' files.
 *
 * @param lmod whether the module system is Lmod, which alone reads Lua
 */
record ModuleFiles(Root root, boolean lmod) {
  private static final int MOST_BYTES = 1 << 16;

  /** A module's name with its version, and its file. */
  record Found(String name, String file) {}

  /** Empty if there is none, or if the choice among versions is the site's. */
  Optional<Found> find(String name, List<String> folders) {
    if (!name.matches("\\w[\\w.+-]*(/[\\w.+-]+){0,3}")) {
      return Optional.empty();
    }
    List<String> withVersions =
        folders.stream().filter(folder -> is(folder + "/" + name, true)).toList();
    if (withVersions.isEmpty()) {
      return folders.stream().flatMap(folder -> in(folder, name).stream()).findFirst();
    }
    List<String> versions =
        root.list(withVersions.get(0) + "/" + name).stream()
            .filter(file -> !file.matches("\\..*|default"))
            .toList();
    return withVersions.size() == 1 && versions.size() == 1
        ? in(withVersions.get(0), name + "/" + versions.get(0).replaceFirst("\\.lua$", ""))
        : Optional.empty();
  }

  private Optional<Found> in(String folder, String name) {
    return (lmod ? Stream.of(".lua", "") : Stream.of(""))
        .map(ending -> folder + "/" + name + ending)
        .filter(file -> is(file, false))
        .findFirst()
        .map(file -> new Found(name, file));
  }

  private boolean is(String path, boolean folder) {
    return root.find(path).filter(folder ? Entry::isFolder : Entry::isFile).isPresent();
  }

  /** Empty if the file does anything that is not understood. */
  Optional<List<ModuleStep>> steps(String file) {
    return root.text(file, MOST_BYTES)
        .filter(text -> text.length() < MOST_BYTES)
        .flatMap(file.endsWith(".lua") ? LuaModule::read : TclModule::read);
  }
}
