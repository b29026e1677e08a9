package stackprint.internal.probe.start;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.probe.host.FileSystems;
import stackprint.internal.probe.settings.JobContext;

/** The job's user, and what that user may open. */
final class JobUser {
  private static final int READ = 4;
  private static final int WRITE = 2;
  private static final int ANY_WRITE = 0b010_010_010;

  private final JobContext job;
  private final List<String> status;

  JobUser(JobContext job) {
    this.job = job;
    status = job.kernel().lines(job.proc() + "/status");
  }

  /** A line of /proc/PID/status; empty if there is none. */
  String field(String name) {
    for (String line : status) {
      if (line.startsWith(name + ":")) {
        return line.substring(name.length() + 1).strip();
      }
    }
    return "";
  }

  /** Empty if it is not known. */
  String uid() {
    return field("Uid").split("\t", -1)[0];
  }

  /** Python's getpass tries these variables, and then the password database. */
  boolean isNameless() {
    String sources = job.root().match("/etc/nsswitch.conf", "^passwd:(.*)").orElse("");
    List<String> users = job.root().lines("/etc/passwd");
    return !uid().isEmpty()
        && Stream.of("LOGNAME", "USER", "LNAME", "USERNAME")
            .allMatch(name -> job.variable(name).isEmpty())
        && sources.matches("(\\s|files|systemd)*")
        && !users.isEmpty()
        && users.stream()
            .noneMatch(line -> line.matches("[^:]*:[^:]*:" + Pattern.quote(uid()) + ":.*"));
  }

  /**
   * In a capture, a device is copied as a plain file that few may write, so only read permission is
   * checked.
   */
  boolean isDenied(String device) {
    if (!job.captured()) {
      return !job.root().mayWrite(device);
    }
    return lacks(READ, device);
  }

  private boolean lacks(int permission, String path) {
    Map<String, Object> file = job.root().ownership(path);
    if (!(file.get("mode") instanceof Integer mode) || uid().isEmpty() || uid().equals("0")) {
      return false;
    }
    List<String> groups = List.of((field("Gid") + " " + field("Groups")).split("\\s+"));
    int shift =
        uid().equals(String.valueOf(file.get("uid")))
            ? 6
            : groups.contains(String.valueOf(file.get("gid"))) ? 3 : 0;
    return ((mode >> shift) & permission) == 0;
  }

  /**
   * A capture seldom keeps its files' owners, so there a folder counts as unwritable only if no
   * user could write to it, or if the user's home shows that the owners were kept.
   */
  boolean mayWrite(String folder) {
    if (!job.captured()) {
      return job.root().mayWrite(folder);
    }
    return !new FileSystems(job).isReadOnly(folder)
        && !(keepsOwners() && lacks(WRITE, folder))
        && !(job.root().ownership(folder).get("mode") instanceof Integer mode
            && (mode & ANY_WRITE) == 0);
  }

  private boolean keepsOwners() {
    return job.variable("HOME").startsWith("/")
        && uid().equals(String.valueOf(job.root().ownership(job.variable("HOME")).get("uid")));
  }

  /** Null if it is not known. */
  @Nullable Integer cpus() {
    int count = 0;
    for (char digit : field("Cpus_allowed").toCharArray()) {
      count += Integer.bitCount(Math.max(0, Character.digit(digit, 16)));
    }
    return count == 0 ? null : count;
  }
}
