package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** Finds why Python lacked a module: an environment that was not activated, or another one. */
record MissingPackage(Scene scene, String module) {
  /** Python's venv and virtualenv write the environment's path into its activate script. */
  private static final Pattern MADE_AT =
      Pattern.compile("(?m)^\\s*+(?:export )?VIRTUAL_ENV=[\"']?(/[^\"'\\n\\x00]*+)");

  private static final int ACTIVATE_BYTES = 16 << 10;

  static Optional<Clue> in(Scene scene) throws IOException {
    if (!scene.is("no-package", "no-module", "no-command", "other-version", "syntax")) {
      return Optional.empty();
    }
    for (Command command : scene.script().named("source", ".").toList()) {
      Optional<Clue> clue = notActivated(scene, command);
      if (clue.isPresent()) {
        return clue;
      }
    }
    return scene
        .inMessage("No module named '?(\\w++)")
        .filter(module -> scene.is("no-package"))
        .flatMap(module -> new MissingPackage(scene, module).clue());
  }

  private static Optional<Clue> notActivated(Scene scene, Command source) throws IOException {
    Path file = source.arguments().stream().findFirst().flatMap(source::file).orElse(null);
    if (file == null || !source.certain() || !file.endsWith("bin/activate")) {
      return Optional.empty();
    } else if (!Files.exists(file)) {
      // After "||" the script may activate another one.
      return source.tested() && scene.script().named("source", ".").count() > 1
          ? Optional.empty()
          : new MissingPath(scene, file)
              .absent()
              .flatMap(
                  gap ->
                      Clue.of(
                          Kind.NOT_ACTIVATED,
                          "%s activates %s, but %s"
                              .formatted(
                                  source.place(),
                                  scene.shown(Disk.parent(Disk.parent(file))),
                                  gap.sentences().get(0))));
    }
    Matcher made = MADE_AT.matcher(Disk.text(file, ACTIVATE_BYTES));
    return made.find() && !Files.exists(Path.of(made.group(1))) && scene.isAsItWas(file)
        ? Clue.of(
            Kind.MOVED_ENVIRONMENT,
            "%s still points to %s, which is gone".formatted(scene.shown(file), made.group(1)))
        : Optional.empty();
  }

  private Optional<Clue> clue() {
    Command python = scene.failedCommand().orElse(null);
    if (python == null) {
      return Optional.empty();
    }
    // Python finds the package itself, but none of its compiled parts.
    if (scene.message().contains("No module named '" + module + ".")) {
      String part = scene.inMessage("No module named '([\\w.]++)").orElse("").replace('.', '/');
      return python.folders("PYTHONPATH").stream()
          .filter(folder -> isCompiled(folder.resolve(part)))
          .filter(folder -> folder.toString().matches(".*/python3\\.\\d+/.*") && has(folder))
          .findFirst()
          .flatMap(
              folder ->
                  Clue.of(
                      Kind.OTHER_PYTHONS_PACKAGES,
                      "%s puts %s in PYTHONPATH, and %s is there"
                          .formatted(
                              python.variables().get("PYTHONPATH").orElseThrow().place(),
                              folder,
                              module)));
    }
    List<Path> near = Disk.foldersBelow(scene.workDir());
    return inAnEnvironment(python, near).or(() -> ownCode(python, near));
  }

  private static boolean isCompiled(Path module) {
    return Disk.list(Disk.parent(module)).stream()
        .anyMatch(file -> Disk.name(file).startsWith(Disk.name(module) + ".cpython-"));
  }

  private Optional<Clue> inAnEnvironment(Command python, List<Path> near) {
    List<Path> folders = new ArrayList<>(near);
    for (String usual : List.of(".conda", "miniconda3", "miniforge3", "anaconda3", "micromamba")) {
      python
          .file(python.variables().expand("~/" + usual + "/envs"))
          .ifPresent(all -> folders.addAll(Disk.list(all)));
    }
    List<Path> having =
        folders.stream()
            .filter(Disk::isEnvironment)
            .filter(
                environment ->
                    Disk.list(environment.resolve("lib")).stream()
                        .filter(lib -> Disk.name(lib).startsWith("python3"))
                        .anyMatch(lib -> has(lib.resolve("site-packages"))))
            .toList();
    String used = usedEnvironment(python);
    return !having.isEmpty() && having.stream().noneMatch(one -> isUsed(one, used))
        ? Clue.of(
            Kind.IN_ANOTHER_ENVIRONMENT,
            used + "; " + module + " is installed in " + scene.shown(having.get(0)))
        : Optional.empty();
  }

  private static boolean isUsed(Path environment, String used) {
    return Pattern.compile("[ /]" + Pattern.quote(Disk.name(environment)) + "(?:/|$)")
        .matcher(used)
        .find();
  }

  /** In words, how the script chose its Python. */
  private String usedEnvironment(Command python) {
    List<Command> before =
        scene.script().commands().subList(0, scene.script().commands().indexOf(python));
    return python.words().stream()
        .filter(word -> word.matches("[^\\x00]*/python[\\d.]*"))
        .findFirst()
        .map(word -> python.place() + " runs " + word)
        .or(
            () ->
                before.stream()
                    .filter(
                        one ->
                            one.words().stream().anyMatch(word -> word.matches("(?:.*/)?activate")))
                    .reduce((earlier, later) -> later)
                    .map(
                        one ->
                            one.place()
                                + " activates "
                                + one.words()
                                    .get(one.words().size() - 1)
                                    .replace(Variables.UNKNOWN, "…")))
        .orElse(
            "the batch script activates no environment before " + python.place().split(" of ")[0]);
  }

  private Optional<Clue> ownCode(Command python, List<Path> near) {
    boolean hidden =
        python.variables().get("PYTHONPATH").filter(path -> !path.exported()).isPresent();
    return near.stream()
        .filter(this::has)
        // A module inside a package is imported by the package's name.
        .filter(folder -> !Files.exists(folder.resolve("__init__.py")))
        .findFirst()
        .flatMap(
            folder ->
                hidden && python.folders("PYTHONPATH").stream().anyMatch(this::has)
                    ? Clue.of(Kind.NOT_EXPORTED, "the batch script sets PYTHONPATH without export")
                    : Clue.of(Kind.OFF_PYTHONPATH, module + " is in " + folder));
  }

  private boolean has(Path folder) {
    return Stream.of(module + ".py", module + "/__init__.py")
        .map(folder::resolve)
        .anyMatch(file -> Files.isRegularFile(file) && scene.isAsItWas(file));
  }
}
