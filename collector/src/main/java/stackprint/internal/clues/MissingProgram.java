package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** Finds where a command or a shared library is, which the job did not find. */
record MissingProgram(Scene scene, Command command, String name) {
  private static final String COMMAND =
      "([\\w.+-]++): (?:command )?not found|execve\\(\\): ([\\w.+-]++): No such";

  static Optional<Clue> in(Scene scene) throws IOException {
    boolean library = scene.is("no-library");
    String name =
        library
            ? scene.inMessage("(?<![\\w/.+-])([\\w.+-]++): cannot open shared").orElse(null)
            : scene.is("no-command") ? scene.inMessage(COMMAND).orElse(null) : null;
    Command command =
        name == null ? null : scene.commandNaming(name).or(scene::failedCommand).orElse(null);
    if (name == null || command == null) {
      return Optional.empty();
    }
    MissingProgram missing = new MissingProgram(scene, command, name);
    return library ? missing.library() : missing.program();
  }

  private Optional<Path> among(List<Path> folders) {
    return folders.stream()
        .map(folder -> folder.resolve(name))
        .filter(file -> Files.isRegularFile(file) && scene.isAsItWas(file))
        .findFirst();
  }

  private Optional<Clue> program() throws IOException {
    Optional<Path> onPath = among(command.folders("PATH"));
    if (onPath.isPresent()) {
      return MissingPath.present(scene, onPath.get());
    }
    Variables.Variable path = command.variables().get("PATH").orElse(null);
    if (path != null
        && Variables.isKnown(path.value())
        && Files.exists(Path.of("/usr/bin", name))) {
      return Clue.of(
          Kind.PATH_REPLACED, path.place() + " replaces PATH, so /usr/bin is no longer in it");
    }
    Optional<Path> near = among(Disk.foldersBelow(scene.workDir())).filter(Files::isExecutable);
    return near.isPresent()
        ? Clue.of(Kind.OFF_PATH, name + " is in " + Disk.parent(near.get()))
        : missingFolder("PATH");
  }

  private Optional<Clue> library() throws IOException {
    Variables.Variable path = command.variables().get("LD_LIBRARY_PATH").orElse(null);
    Optional<Path> onPath = among(command.folders("LD_LIBRARY_PATH"));
    if (path != null && onPath.isPresent()) {
      return path.exported()
          ? MissingPath.present(scene, onPath.get())
          : Clue.of(Kind.NOT_EXPORTED, path.place() + " sets LD_LIBRARY_PATH without export");
    }
    for (String other : command.variables().byName().keySet().stream().sorted().toList()) {
      Optional<Path> found =
          other.endsWith("PATH") ? among(command.folders(other)) : Optional.empty();
      if (found.isPresent()) {
        return Clue.of(
            Kind.OFF_LIBRARY_PATH,
            "%s is in %s, which the script puts in %s and not in LD_LIBRARY_PATH"
                .formatted(name, Disk.parent(found.get()), other));
      }
    }
    Optional<Path> near =
        among(
            Disk.foldersBelow(scene.workDir()).stream()
                .flatMap(
                    folder ->
                        Stream.of(Disk.isEnvironment(folder) ? folder.resolve("lib") : folder))
                .toList());
    Optional<Clue> misspelt = missingFolder("LD_LIBRARY_PATH");
    return near.isEmpty()
        ? misspelt
        : Clue.of(
            Kind.OFF_LIBRARY_PATH,
            Stream.concat(
                    Stream.of(name + " is in " + Disk.parent(near.get())),
                    misspelt.stream().map(clue -> clue.sentences().get(0)))
                .toArray(String[]::new));
  }

  /** A folder that the script adds to a search path, and that does not exist. */
  private Optional<Clue> missingFolder(String variable) throws IOException {
    for (Path folder : command.folders(variable)) {
      Optional<Clue> gap = new MissingPath(scene, folder).absent();
      if (gap.isPresent()) {
        return Clue.of(
            null,
            "the script puts %s in %s, but %s"
                .formatted(scene.shown(folder), variable, gap.get().sentences().get(0)));
      }
    }
    return Optional.empty();
  }
}
