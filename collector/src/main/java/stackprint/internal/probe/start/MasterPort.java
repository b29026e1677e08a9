package stackprint.internal.probe.start;

import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.host.NetworkTables;
import stackprint.internal.probe.settings.JobContext;

/** Looks in the kernel's tables for a listener on the port that PyTorch's rank 0 will open. */
record MasterPort(JobContext job, LaunchCommand command) {
  private static final String USUAL = "29500";

  /** The port, if this node would open it and another process has. */
  Optional<String> taken(Map<String, String> code) {
    return port(code)
        .filter(port -> port.matches("[1-9]\\d{0,4}"))
        .filter(port -> new NetworkTables(job).hasListener(Integer.parseInt(port)));
  }

  private Optional<String> port(Map<String, String> code) {
    Map<String, String> options = command.options();
    // Under a launcher, or on a later node, the listener may be the job's own.
    if (!job.variable("SLURM_NODEID").matches("0?")
        || !job.variable("SLURM_PROCID").matches("0?")
        || !job.variable("RANK").matches("0?")
        || !options.getOrDefault("node-rank", "0").equals("0")
        || job.environment().keySet().stream()
            .anyMatch(name -> name.matches("(PET|TORCHELASTIC)_.*|OMPI_COMM_WORLD_.*"))) {
      return Optional.empty();
    }
    if ("torchrun".equals(command.launcher())) {
      boolean fixed =
          Stream.of("standalone", "rdzv-endpoint").noneMatch(options::containsKey)
              && options.getOrDefault("rdzv-backend", "static").equals("static");
      return fixed ? Optional.of(command.masterPort().orElse(USUAL)) : Optional.empty();
    }
    if (command.launcher() != null) {
      return command.masterPort();
    }
    return code.containsKey("joins-by-variables")
        ? Optional.of(job.variable("MASTER_PORT"))
        : Optional.empty();
  }
}
