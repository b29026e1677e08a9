package stackprint.internal.watch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import stackprint.internal.exchange.Gathered;
import stackprint.internal.exchange.Question;
import stackprint.internal.job.Crew;
import stackprint.internal.launch.Installation;
import stackprint.internal.launch.Owner;
import stackprint.internal.model.Hostlist;
import stackprint.internal.slurm.Allocation;

/** Starts an exchange in a job on the watcher's behalf, and logs how it went. */
record Initiator(Ticket ticket, Site site) {
  /** After MPI has failed, this node's exchanges do without it for a while, and so do not wait. */
  private static final Duration MPI_REST = Duration.ofMinutes(10);

  /**
   * On the crew's nodes, or on all the job's where those are not known.
   *
   * @throws BadInput if Slurm does not tell a heterogeneous job's components
   */
  Gathered exchange(Crew crew, @Nullable String joinAs, Owner owner) {
    Allocation job = new Allocation(ticket.leader(), ticket.run().user(), owner, components());
    Hostlist nodes = job.nodes().intersect(Objects.requireNonNullElse(crew.nodes(), job.nodes()));
    Path failed = Installation.runFolder(System.getenv()).resolve(Installation.MPI_FAILED);
    boolean tryMpi =
        System.currentTimeMillis() - failed.toFile().lastModified() > MPI_REST.toMillis();
    long start = Sighting.now();
    Gathered gathered =
        site.exchange().run(job, nodes, new Question(job.job(), crew.key(), joinAs, true), tryMpi);
    String coverage = gathered.heard().size() + " of " + nodes.size() + " nodes, ";
    String cost =
        Sighting.now()
            - start
            + " ms"
            + (gathered.byMpi() ? ", at most " + gathered.sent() + " bytes a rank" : "");
    String trouble = gathered.trouble().map(why -> " (" + why + ")").orElse("");
    Log.say(
        ticket,
        "exchange for step "
            + crew.key()
            + " by "
            + gathered.route()
            + ", "
            + coverage
            + cost
            + trouble);
    try {
      if (gathered.byMpi()) {
        Files.deleteIfExists(failed);
      } else if (tryMpi && gathered.trouble().isPresent() && gathered.heard().equals(nodes)) {
        Files.writeString(failed, gathered.trouble().get());
      }
    } catch (IOException e) {
      Log.say(failed, e);
    }
    return gathered;
  }

  private List<Hostlist> components() {
    return ticket.heterogeneous()
        ? Allocation.of(site.slurm(), Long.toString(ticket.leader())).components()
        : List.of(ticket.run().nodes());
  }
}
