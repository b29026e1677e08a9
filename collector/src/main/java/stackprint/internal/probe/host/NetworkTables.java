package stackprint.internal.probe.host;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobContext;

/** What the kernel's tables of sockets and routes show. Nothing is sent. */
public record NetworkTables(JobContext job) {
  private static final int MOST_BYTES = 1 << 20;
  private static final String LISTENING = "0A";

  public boolean hasListener(int port) {
    String end = String.format(Locale.ROOT, ":%04X", port);
    return Stream.of("tcp", "tcp6")
        .flatMap(this::rows)
        .anyMatch(row -> row.length > 3 && row[1].endsWith(end) && row[3].equals(LISTENING));
  }

  /** Whether the node has no default route, and the job no proxy. A firewall cannot be seen. */
  public boolean hasNoWayOut() {
    List<String[]> routes = rows("route").filter(row -> row.length > 7).toList();
    // A VPN covers all addresses with two halves. The loopback's default route for IPv6 rejects.
    return routes.size() > 1
        && job.environment().keySet().stream()
            .noneMatch(name -> name.matches("(?i)(https?|all)_proxy"))
        && routes.stream().noneMatch(row -> row[7].matches("000000[08]0"))
        && rows("ipv6_route")
            .noneMatch(row -> row.length > 9 && row[1].matches("0[0-3]") && !row[9].equals("lo"));
  }

  private Stream<String[]> rows(String table) {
    return job.kernel()
        .text("/proc/net/" + table, MOST_BYTES)
        .orElse("")
        .lines()
        .map(line -> line.strip().split("\\s+", -1));
  }
}
