package stackprint.internal.probe.modules;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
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
    List<String> having =
        folders.stream()
            .distinct()
            .filter(folder -> root.has(folder + "/" + name) || in(folder, name).isPresent())
            .toList();
    if (having.size() != 1 || folders.stream().anyMatch(folder -> mayRename(folder, name))) {
      return Optional.empty();
    }
    String folder = having.get(0);
    if (!is(folder + "/" + name, true)) {
      return in(folder, name);
    }
    List<String> versions =
        root.list(folder + "/" + name).stream()
            .filter(file -> !file.matches("default|\\.version|\\.modulerc.*"))
            .toList();
    return versions.size() == 1
        ? in(folder, name + "/" + versions.get(0).replaceFirst("\\.lua$", ""))
        : Optional.empty();
  }

  private boolean mayRename(String folder, String name) {
    String software = softwareOf(name);
    return Stream.of(folder, folder + "/" + software)
        .flatMap(place -> Stream.of(place + "/.modulerc", place + "/.modulerc.lua"))
        .flatMap(file -> root.lines(file).stream())
        .anyMatch(Pattern.compile("(alias|virtual)\\W++" + Pattern.quote(software)).asPredicate());
  }

  /** Whether a folder has any version of a module. */
  boolean offers(String folder, String name) {
    return root.has(folder + "/" + softwareOf(name)) || in(folder, softwareOf(name)).isPresent();
  }

  static String softwareOf(String name) {
    return name.split("/", -1)[0];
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
        .map(text -> text.replace("\r\n", "\n"))
        // Only Lmod takes a lone carriage return for the end of a line.
        .filter(text -> !text.contains("\r"))
        .flatMap(file.endsWith(".lua") ? LuaModule::read : TclModule::read);
  }
}
