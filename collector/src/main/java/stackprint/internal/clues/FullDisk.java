package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds which of the file systems that a job names is full, since the error rarely says. */
final class FullDisk {
  private static final int MOST_TRIED = 50;
  private static final long NO_ROOM = 1 << 20;

  private FullDisk() {}

  static Optional<Clue> in(Scene scene) throws IOException {
    if (!scene.is("disk-full")) {
      return Optional.empty();
    }
    List<String> names = new ArrayList<>(Inputs.literalsIn(scene.quoted()));
    scene.failedCommand().ifPresent(command -> names.addAll(command.variables().folders("TMPDIR")));
    names.addAll(List.of(".", "/tmp"));
    names.addAll(scene.script().knownWords().toList());
    names.addAll(Inputs.literalsIn(Inputs.source(scene)));
    for (Path folder :
        names.stream()
            .flatMap(name -> scene.file(name).stream())
            .distinct()
            .limit(MOST_TRIED)
            .map(Disk::existingPart)
            .map(part -> Files.isDirectory(part) ? part : Disk.parent(part))
            .distinct()
            // A read-only file system, such as an image, has no room either.
            .filter(one -> Files.isWritable(one) && scene.sharesWithFailedNodes(one))
            .toList()) {
      FileStore store = Files.getFileStore(folder);
      if (store.getTotalSpace() > 0 && store.getUsableSpace() < NO_ROOM) {
        return Clue.of(null, "the file system of " + folder.normalize() + " has no room left");
      }
    }
    return Optional.empty();
  }
}
