package stackprint.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;

/** A real munged, with a key and a socket of its own. */
public final class Munged implements AutoCloseable {
  private final Path folder;

  private Munged(Path folder) {
    this.folder = folder;
  }

  /** Returns once it listens. Other users can reach it if they can enter {@code folder}. */
  public static Munged start(Path folder) throws IOException {
    Path program = Needs.program("munged");
    Path key = Files.createDirectories(folder).resolve("key");
    Files.writeString(key, UUID.randomUUID().toString());
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------"));
    Munged munged = new Munged(folder);
    Shell.run(
            program,
            "--force",
            "--key-file=" + key,
            "--socket=" + munged.socket(),
            "--pid-file=" + folder.resolve("pid"),
            "--seed-file=" + folder.resolve("seed"),
            "--log-file=" + folder.resolve("log"))
        .ok();
    return munged;
  }

  public Path socket() {
    return folder.resolve("socket");
  }

  @Override
  public void close() {
    Shell.run(Needs.program("munged"), "--stop", "--socket=" + socket()).ok();
  }
}
