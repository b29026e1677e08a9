package stackprint.internal.probe.host;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.probe.files.Root;

/** Finds a node's services among its processes. */
final class Daemons {
  private Daemons() {}

  /**
   * Null if it cannot be determined: a container, or /proc with hidepid, hides a running daemon. If
   * the kernel thread kthreadd is visible, so is every other process.
   *
   * @param name as the kernel has it, cut to 15 characters
   */
  static @Nullable Boolean isRunning(String name, Root kernel, boolean captured) {
    boolean wholeCapture = captured && !isContainer(kernel);
    boolean allVisible = false;
    for (String pid : kernel.list("/proc")) {
      String command =
          Character.isDigit(pid.charAt(0)) ? kernel.value("/proc/" + pid + "/comm").orElse("") : "";
      if (command.startsWith(name)) {
        return true;
      }
      allVisible |= wholeCapture ? !command.isEmpty() : command.equals("kthreadd");
    }
    return allVisible ? false : null;
  }

  /** By the files that Docker, Podman, Apptainer, Enroot and Kubernetes put in a container. */
  static boolean isContainer(Root root) {
    return Stream.of(
            "/.dockerenv",
            "/run/.containerenv",
            "/.singularity.d",
            "/etc/rc",
            "/run/secrets/kubernetes.io",
            "/var/run/secrets/kubernetes.io")
        .anyMatch(root::has);
  }
}
