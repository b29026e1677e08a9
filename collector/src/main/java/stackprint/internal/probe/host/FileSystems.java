package stackprint.internal.probe.host;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;

/** What /proc/mounts says of the file system that holds a folder. */
public record FileSystems(JobContext job) {
  private static final Map<String, String> SHARED =
      Map.of("nfs", "NFS", "nfs4", "NFS", "lustre", "Lustre", "gpfs", "GPFS", "beegfs", "BeeGFS");

  public boolean isReadOnly(String folder) {
    return mountOf(folder).contains("ro");
  }

  /** Whether it is shared, and a lock in it holds only against this node's processes. */
  public boolean locksOnlyLocally(String folder) {
    return mountOf(folder).stream()
        .anyMatch(word -> word.matches("localflock|local_lock=(all|posix)"));
  }

  /** The same for flock, which NFS can keep local apart from other locks. */
  public boolean flocksOnlyLocally(String folder) {
    return mountOf(folder).stream()
        .anyMatch(word -> word.matches("localflock|local_lock=(all|flock)"));
  }

  /** The name of the folder's file system, if it is one that nodes share. */
  public Optional<String> sharedKind(String folder) {
    return mountOf(folder).stream()
        .limit(1)
        .flatMap(type -> Stream.ofNullable(SHARED.get(type)))
        .findFirst();
  }

  /** Lustre lists flock or localflock among its options if it has locks. */
  public boolean mayLock(String folder) {
    List<String> mount = mountOf(folder);
    return !mount.contains("lustre") || mount.contains("flock") || mount.contains("localflock");
  }

  /** Cray's DVS, which forwards another file system to compute nodes, has no flock. */
  public boolean mayFlock(String folder) {
    return mayLock(folder) && !mountOf(folder).contains("dvs");
  }

  public boolean isOnLustre(String folder) {
    return mountOf(folder).contains("lustre");
  }

  /** The type and the options of the file system that holds a folder. */
  private List<String> mountOf(String folder) {
    String top = "";
    List<String> words = List.of();
    for (String line : job.kernel().lines("/proc/mounts")) {
      String[] fields = line.split(" ", -1);
      if (fields.length > 3
          && fields[1].length() >= top.length()
          && (fields[1].equals("/") || (folder + "/").startsWith(fields[1] + "/"))) {
        top = fields[1];
        words = List.of((fields[2] + "," + fields[3]).split(","));
      }
    }
    return words;
  }
}
