package stackprint.internal.probe.start;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/**
 * The releases that libraries name among their strings, and insist on at run time.
 *
 * @param files all that loads with the program
 */
record BuiltReleases(JobContext job, List<Library> files) {
  private static final String SERIES = "\\d{1,2}\\.\\d{1,2}";

  /** PyTorch keeps its build settings in libtorch_cpu. A build with its own copy needs no other. */
  Optional<String> cudnnOfTorch() {
    boolean checks =
        !job.variable("PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK").equals("1")
            && named("libtorch_cuda").anyMatch(file -> file.needs("libcudnn."));
    return checks
        ? named("libtorch_cpu.").findFirst().flatMap(file -> after("CUDNN_VERSION=", file))
        : Optional.empty();
  }

  /** The releases of HPE's MPT in the launcher and in the program, if they differ. */
  Map<String, String> ofMpt(String launcher) {
    if (!launcher.equals("mpiexec_mpt")) {
      return Map.of();
    }
    Optional<String> loaded = named("libmpi.").findFirst().flatMap(file -> after(" MPT ", file));
    Optional<String> launching =
        new Compilers(job)
            .fileOf(launcher)
            .flatMap(file -> at(Paths.parent(Paths.parent(file)) + "/lib/libxmpi.so"))
            .flatMap(file -> after(" MPT ", file));
    return loaded.isPresent() && launching.isPresent() && !loaded.equals(launching)
        ? Map.of("mpt-launcher", launching.get(), "mpt-library", loaded.get())
        : Map.of();
  }

  private Stream<Library> named(String start) {
    return files.stream().filter(file -> Paths.name(file.path()).startsWith(start));
  }

  private Optional<Library> at(String path) {
    try {
      return Library.at(job.root(), path);
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }

  private static Optional<String> after(String marker, Library file) {
    try {
      return file.rodata().match(marker, SERIES).map(Matcher::group);
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }
}
