package stackprint.internal.probe.host;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.settings.Limits;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.probe.components.GpuSupport;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.probe.settings.JobSettings;

/** Looks for what a job needs of its node, among the files that the job itself sees. */
public final class JobAccess {
  private static final long FEW = 4096;

  private JobAccess() {}

  /** Null where nothing is lacking. */
  public static @Nullable Access read(JobContext job, Libraries libraries) {
    List<Access.Facility> missing = new ArrayList<>();
    // A capture of a node's regular files has no devices at all.
    if (job.root().has("/dev/null")) {
      addGpuDevices(job, missing);
      addNetworkDevices(job.root(), missing);
    }
    if (hasLoopbackName(job.root())) {
      missing.add(Access.Facility.HOST_ADDRESS);
    }
    missing.addAll(GpuSupport.lacking(job, libraries));
    List<String> limits = job.limits();
    Long files = below(FEW, JobSettings.softLimit(limits, "Max open files"));
    Long processes = below(FEW, JobSettings.softLimit(limits, "Max processes"));
    Long space = below(Long.MAX_VALUE, JobSettings.softLimit(limits, "Max address space"));
    return missing.isEmpty() && files == null && processes == null && space == null
        ? null
        : new Access(missing, files, processes, space);
  }

  private static @Nullable Long below(long most, @Nullable Long limit) {
    return limit != null && limit != Limits.UNLIMITED && limit <= most ? limit : null;
  }

  private static void addGpuDevices(JobContext job, List<Access.Facility> missing) {
    Root root = job.root();
    if (root.has("/sys/class/kfd/kfd") && !root.has("/dev/kfd")) {
      missing.add(Access.Facility.KFD);
    }
    if (!Nvidia.isLoaded(root)) {
      return;
    }
    // libcuda runs this setuid program to make the files that it does not find.
    if (!root.has("/usr/bin/nvidia-modprobe")) {
      if (!root.has("/dev/nvidiactl")) {
        missing.add(Access.Facility.NVIDIA_CONTROL);
      } else if (!root.has("/dev/nvidia-uvm")) {
        missing.add(Access.Facility.NVIDIA_UVM);
      }
    }
    // Slurm's switch/nvidia_imex mounts a folder of the job's own here.
    if (root.list("/dev/nvidia-caps-imex-channels").isEmpty()) {
      missing.add(Access.Facility.IMEX_CHANNEL);
    } else if (Boolean.FALSE.equals(Daemons.isRunning("nvidia-imex", root, job.captured()))) {
      missing.add(Access.Facility.IMEX_DAEMON);
    }
  }

  private static void addNetworkDevices(Root root, List<Access.Facility> missing) {
    if (!root.list("/sys/class/infiniband").isEmpty()) {
      if (root.list("/dev/infiniband").stream().noneMatch(name -> name.startsWith("uverbs"))) {
        missing.add(Access.Facility.UVERBS);
      } else if (root.list("/etc/libibverbs.d").isEmpty()) {
        missing.add(Access.Facility.VERBS_PROVIDERS);
      }
    }
    List<String> cards = root.list("/sys/class/cxi");
    if (!cards.isEmpty() && cards.stream().noneMatch(card -> root.has("/dev/" + card))) {
      missing.add(Access.Facility.CXI);
    }
  }

  /** Debian's installer writes such a line, with 127.0.1.1. */
  private static boolean hasLoopbackName(Root root) {
    List<String> addresses = new HostsFile(root).addressesOfThisHost();
    return !addresses.isEmpty()
        && addresses.stream()
            .allMatch(address -> address.startsWith("127.") || address.equals("::1"));
  }
}
