package stackprint.internal.probe.start;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.Rodata;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.host.FileSystems;
import stackprint.internal.probe.settings.JobContext;

/** Whether the working folder has the file locks that HDF5 and MPI-IO take. */
record Hdf5Locks(JobContext job) {
  private static final String SWITCH = "HDF5_USE_FILE_LOCKING";

  private String folder() {
    String named = job.path(job.variable("PWD"));
    return job.root().find(named).map(Entry::path).orElse(named);
  }

  /** For ranks that may share a file, whichever release of HDF5 they have. */
  boolean areRefusedToRanks(@Nullable Library executable, Set<String> readers) {
    boolean ofHdf5 =
        readers.contains("h5py")
            || readers.contains("netCDF4")
            || (executable != null
                && Stream.of("libhdf5", "libnetcdf", "libpnetcdf").anyMatch(executable::needs));
    return job.variable("ROMIO_HINTS").isEmpty()
        && !new FileSystems(job).mayLock(folder())
        && (ofHdf5
            ? job.variable(SWITCH).isEmpty()
            : executable != null && new ProgramLinks(executable, List.of()).writesByMpiIo());
  }

  /** The name of the file system, if an HDF5 among the files would fail to lock in it. */
  Optional<String> refusedBy(Library executable, List<Library> files, List<String> command) {
    FileSystems mounts = new FileSystems(job);
    if (!job.variable(SWITCH).matches("|TRUE|1") || mounts.mayFlock(folder())) {
      return Optional.empty();
    }
    boolean lustre = mounts.isOnLustre(folder());
    boolean fails =
        Stream.concat(
                Stream.of(executable),
                files.stream().filter(file -> Paths.name(file.path()).startsWith("libhdf5")))
            .anyMatch(file -> insistsOnLocks(file, lustre));
    return fails && command.stream().noneMatch(this::setsSwitch)
        ? Optional.of(lustre ? "Lustre" : "DVS")
        : Optional.empty();
  }

  /** Whether an argument names an HDF5 or netCDF file on a mount that has no flock. */
  boolean isNeededBy(List<String> command) {
    return command.stream()
        .filter(word -> word.matches("(?i).*\\.(h5|hdf5?|he5|nc4)"))
        .map(word -> Paths.parent(job.path(word.substring(word.indexOf('=') + 1))))
        .flatMap(folder -> job.root().find(folder).stream())
        .anyMatch(folder -> !new FileSystems(job).mayFlock(folder.path()));
  }

  /** The releases that know BEST_EFFORT pass over Lustre's ENOSYS, but not over DVS's error 524. */
  private boolean insistsOnLocks(Library file, boolean lustre) {
    try {
      Rodata strings = file.rodata();
      return strings.contains(SWITCH)
          && strings.contains("HDF5 library version")
          && !(lustre && job.variable(SWITCH).isEmpty() && strings.contains("BEST_EFFORT"));
    } catch (Unreadable e) {
      return false;
    }
  }

  private boolean setsSwitch(String word) {
    return word.endsWith(".py")
        && BatchScript.text(job, job.path(word))
            .filter(text -> text.contains(SWITCH) || text.contains("locking="))
            .isPresent();
  }
}
