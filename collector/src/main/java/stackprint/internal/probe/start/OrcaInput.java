package stackprint.internal.probe.start;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.program.MpirunCommand;
import stackprint.internal.probe.settings.JobContext;

/** ORCA starts mpirun itself, with the number of ranks that its input file names. */
record OrcaInput(JobContext job) {
  private static final Pattern RANKS =
      Pattern.compile("(?im)^ *%pal\\s+nprocs[ =]+(\\d{1,4})\\b|^ *!.*\\bPAL(\\d{1,2})\\b");

  /** The fact orca-ranks, if Open MPI will hold that number against Slurm's slots. */
  Map<String, String> read(List<String> command) {
    // A second argument holds options for mpirun, and a file NAME.nodes holds its hosts.
    if (command.size() != 2
        || !Paths.name(command.get(0)).equals("orca")
        || job.root().has(job.path(command.get(1).replaceFirst("\\.\\w+$", "") + ".nodes"))
        || !countsSlots()) {
      return Map.of();
    }
    String input = BatchScript.text(job, job.path(command.get(1))).orElse("");
    List<String> counts =
        RANKS
            .matcher(input.replaceAll("#.*", ""))
            .results()
            .map(found -> found.group(found.group(1) != null ? 1 : 2))
            .distinct()
            .toList();
    return counts.size() == 1 ? Map.of("orca-ranks", counts.get(0)) : Map.of();
  }

  private boolean countsSlots() {
    return new Compilers(job)
        .fileOf("mpirun")
        .filter(file -> MpirunCommand.isOfOpenMpi(file, job))
        .map(file -> OpenMpiSetup.of(job, file).parameters().keySet())
        .filter(
            names ->
                Stream.concat(names.stream(), job.environment().keySet().stream())
                    .noneMatch(name -> name.matches("(\\w+_MCA_)?(rmaps|ras).*")))
        .isPresent();
  }
}
