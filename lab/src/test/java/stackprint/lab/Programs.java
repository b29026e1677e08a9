package stackprint.lab;

import java.nio.file.Path;
import java.util.List;
import stackprint.testing.Elf;
import stackprint.testing.Shell;
import stackprint.testing.StandIns;

/**
 * What the lab's jobs run, in /opt/bin, and the folders of libraries that they choose among.
 *
 * <p>{@code train} opens NCCL and runs until the test ends the job. {@code torchrun} forks two of
 * it, with a rendezvous that only they are given. {@code hold} waits as it does, and opens nothing.
 */
final class Programs {
  static final String USUAL = "2.27.3";
  static final String ODD = "2.22.3";

  /** It waits for the files that WAIT_FOR and GATE name, before and after it opens NCCL. */
  private static final String TRAIN =
      """
      while (getenv("WAIT_FOR") && access(getenv("WAIT_FOR"), F_OK)) usleep(200000);
      if (!dlopen("libnccl.so.2", RTLD_LAZY)) { puts(dlerror()); return 1; }
      while (access(getenv("GATE"), F_OK)) usleep(200000);
      """;

  /** Like the real one, it has NCCL mapped itself. */
  private static final String TORCHRUN =
      """
      dlopen("libnccl.so.2", RTLD_LAZY);
      for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
          execlp("env", "env", argv[1], "MASTER_PORT=29500", "WORLD_SIZE=6", "LOCAL_WORLD_SIZE=2", "train", NULL);
        }
      }
      while (wait(NULL) > 0) {}
      """;

  private static Path built;

  private Programs() {}

  /** A folder with bin, and with a stand-in for each of the two NCCL releases under its version. */
  static synchronized Path folder(Lab lab) {
    if (built == null) {
      Path folder = lab.folder.resolve("programs");
      Elf.program(TRAIN).at(folder.resolve("bin/train"));
      Elf.program("while (access(getenv(\"GATE\"), F_OK)) usleep(200000);")
          .at(folder.resolve("bin/hold"));
      Elf.program(TORCHRUN).at(folder.resolve("bin/torchrun"));
      for (String version : List.of(USUAL, ODD)) {
        StandIns.install(StandIns.nccl(version), folder.resolve(version), "libnccl.so.2", version);
      }
      Shell.run("chmod", "-R", "a+rX", folder).ok();
      built = folder;
    }
    return built;
  }
}
