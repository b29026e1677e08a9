package stackprint.internal.probe;

import java.util.List;
import java.util.Map;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.loader.LinkMap;
import stackprint.internal.probe.loader.Lookup;
import stackprint.internal.probe.program.JuliaPackages;
import stackprint.internal.probe.program.RPackages;
import stackprint.internal.probe.settings.JobContext;

/** Finds a library that a package of R or Julia needs, and that the node lacks. */
record PackageLibraries(JobContext job, Arch arch) {
  /** The facts that stand beside the command's options. */
  Map<String, String> read(String program, List<String> command) {
    return switch (Paths.name(program)) {
      case "julia" -> ofJulia(command);
      case "R", "Rscript" ->
          RPackages.of(program, job).map(packages -> ofR(packages, command)).orElse(Map.of());
      default -> Map.of();
    };
  }

  private Map<String, String> ofJulia(List<String> command) {
    return new JuliaPackages(job)
        .libraries(command).entrySet().stream()
            .filter(library -> job.root().isMissing(library.getValue()))
            .findFirst()
            .map(library -> facts("Julia", library.getKey(), library.getValue()))
            .orElse(Map.of());
  }

  private Map<String, String> ofR(RPackages packages, List<String> command) {
    Library interpreter;
    try {
      interpreter = Library.at(job.root(), packages.home() + "/bin/exec/R").orElse(null);
    } catch (Unreadable e) {
      return Map.of();
    }
    JobContext started = packages.started();
    LinkMap map = new ViewBuilder(started, arch, interpreter).tracker().map();
    map.start(started.environment());
    for (Map.Entry<String, String> code : packages.libraries(command).entrySet()) {
      for (LinkMap.Failure failure : map.open(code.getValue(), null, null).failures()) {
        String name = failure.request().name();
        // rJava and RcppParallel open Java's and TBB's libraries by their paths first.
        if (failure.why() instanceof Lookup.Missing && !name.matches("/.*|lib(jvm|tbb).*")) {
          return facts("R", code.getKey(), name);
        }
      }
    }
    return Map.of();
  }

  private static Map<String, String> facts(String language, String name, String library) {
    return Map.of("package-language", language, "package-name", name, "package-lacks", library);
  }
}
