package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import stackprint.internal.clues.Clue.Kind;

/** Finds the file or folder on a path whose mode shut the job out. */
final class DeniedPath {
  private DeniedPath() {}

  static Optional<Clue> in(Scene scene) throws IOException {
    Path file =
        scene.is("denied", "shell-denied", "not-executable")
            ? scene.inMessage(MissingPath.PATH_IN_ERROR).flatMap(scene::fileInError).orElse(null)
            : null;
    if (file == null) {
      return Optional.empty();
    }
    Path part = Disk.existingPart(file);
    if (!Files.exists(part)) {
      return Optional.empty();
    }
    boolean folder = Files.isDirectory(part);
    String refusal = null;
    Kind kind = Kind.NO_ACCESS;
    if (folder && !Files.isExecutable(part)) {
      refusal = "enter the folder ";
    } else if (!part.equals(file)) {
      refusal = Files.isWritable(part) ? null : "create anything in ";
    } else if (!Files.isReadable(part)) {
      refusal = "read ";
    } else if (!folder && isRun(scene, file) && !Files.isExecutable(part)) {
      refusal = "run ";
      kind = Kind.NO_EXECUTE_BIT;
    } else if (!Files.isWritable(part)) {
      refusal = "write to ";
    }
    if (!scene.sharesWithFailedNodes(part)) {
      return refusal == null
          ? Clue.of(
              null,
              "on %s you may use %s, so the node that failed has other permissions there"
                  .formatted(scene.here(), part))
          : Optional.empty();
    } else if (refusal == null) {
      return Optional.empty();
    }
    PosixFileAttributes facts = Files.readAttributes(part, PosixFileAttributes.class);
    return Clue.of(
        kind,
        "you may not %s%s: its mode is %s, its owner %s and its group %s"
            .formatted(
                refusal,
                scene.shown(part),
                PosixFilePermissions.toString(facts.permissions()),
                facts.owner().getName(),
                facts.group().getName()));
  }

  private static boolean isRun(Scene scene, Path file) {
    return scene.message().contains("execve")
        || scene.script().named(Disk.name(file)).findAny().isPresent();
  }
}
