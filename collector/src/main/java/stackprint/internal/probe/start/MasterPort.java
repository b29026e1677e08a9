package stackprint.internal.probe.start;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;

/** Looks in the kernel's tables for a listener on the port that PyTorch's rank 0 will open. */
record MasterPort(JobContext job, LaunchCommand command) {
  private static final int MOST_BYTES = 1 << 20;
  private static final String LISTENING = "0A";
  private static final String USUAL = "29500";

  /** The port, if this node would open it and another process has. */
  Optional<String> taken(Map<String, String> code) {
    return port(code).filter(port -> port.matches("[1-9]\\d{0,4}")).filter(this::isListenedOn);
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

  private boolean isListenedOn(String port) {
    String end = String.format(Locale.ROOT, ":%04X", Integer.parseInt(port));
    return Stream.of("/proc/net/tcp", "/proc/net/tcp6")
        .flatMap(table -> job.kernel().text(table, MOST_BYTES).orElse("").lines())
        .map(line -> line.strip().split(" +", -1))
        .anyMatch(row -> row.length > 3 && row[1].endsWith(end) && row[3].equals(LISTENING));
  }
}
