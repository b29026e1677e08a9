package stackprint.internal.probe.start;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.OffloadBundles;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/**
 * Finds a part of a ROCm job that has code for none of the job's GPUs.
 *
 * @param files all that loads with the program
 */
record RocmCode(JobContext job, Library program, List<Library> files) {
  private static final Pattern TARGET = Pattern.compile("gfx(\\d+(-\\d)?-generic|[0-9a-f]{3,4})");

  /** The HIP of Debian, Ubuntu and Nix is patched to run the code of a GPU's near relatives. */
  private static final String LENIENT_HIP = "/usr/lib/\\w+-linux-gnu|/nix/store/\\w+-clr-.*";

  /** The facts that stand beside the command's options. */
  Map<String, String> read(List<String> command) {
    Library hip = named("libamdhip64.").orElse(null);
    List<String> gpus = hip == null ? List.of() : new AmdTargets(job).ofVisibleGpus();
    if (hip == null || gpus.isEmpty()) {
      return Map.of();
    }
    boolean lenient = hip.folder().matches(LENIENT_HIP);
    Predicate<String> fits =
        code ->
            gpus.stream()
                .anyMatch(gpu -> AmdTargets.runsOn(code, gpu) || (lenient && areKin(code, gpu)));
    try {
      for (String part : List.of("The program", "PyTorch", "ggml", "rocBLAS", "RCCL")) {
        Set<String> code = unfitCode(part, fits);
        if (!code.isEmpty() && !setsOverride(command)) {
          return Map.of(
              "rocm-part", part,
              "rocm-code", String.join(", ", code),
              "rocm-target", String.join(" or ", gpus));
        }
      }
      return Map.of();
    } catch (Unreadable e) {
      return Map.of();
    }
  }

  private static boolean areKin(String code, String gpu) {
    return code.length() == gpu.length() && code.regionMatches(0, gpu, 0, gpu.length() - 1);
  }

  private Set<String> unfitCode(String part, Predicate<String> fits) throws Unreadable {
    Optional<Library> file =
        switch (part) {
          case "PyTorch" -> named("libtorch_hip.");
          case "ggml" -> named("libggml-hip.");
          case "rocBLAS" -> named("librocblas.").filter(blas -> isRocblasCalled());
          case "RCCL" -> named("librccl.");
          default -> Optional.of(program).filter(own -> links().registersHipKernels());
        };
    if (file.isEmpty()) {
      return Set.of();
    }
    if (!part.equals("rocBLAS")) {
      return OffloadBundles.targetsUnless(file.get().elf(), fits);
    }
    Set<String> code = tensileTargets(file.get().folder());
    return code.stream().anyMatch(fits) ? Set.of() : code;
  }

  private ProgramLinks links() {
    return new ProgramLinks(program, files);
  }

  /** A library such as PETSc links rocBLAS even for programs that stay on the CPU. */
  private boolean isRocblasCalled() {
    return Stream.of("librocblas.", "libhipblas.").anyMatch(program::needs)
        || Stream.of("libtorch_hip.", "libggml-hip.", "xla_rocm_plugin.")
            .anyMatch(name -> named(name).isPresent());
  }

  /**
   * rocBLAS keeps its matrix products in files such as TensileLibrary_lazy_gfx90a.dat. Its
   * tensile_host.cpp looks in these folders, and then in a subfolder with the target's name.
   */
  private Set<String> tensileTargets(String beside) {
    String chosen = job.variable("ROCBLAS_TENSILE_LIBPATH");
    Stream<String> folders =
        chosen.isEmpty()
            ? Stream.of("/library", "/../rocblas/library", "/rocblas/library").map(beside::concat)
            : Stream.of(job.path(chosen));
    Set<String> targets = new TreeSet<>();
    folders
        .flatMap(folder -> job.root().list(folder).stream())
        .flatMap(name -> TARGET.matcher(name).results())
        .map(MatchResult::group)
        .forEach(targets::add);
    return targets;
  }

  /** Scripts for Radeon cards often set the override themselves, before they import anything. */
  private boolean setsOverride(List<String> command) throws Unreadable {
    return program.rodata().contains(AmdTargets.OVERRIDE)
        || command.stream()
            .filter(word -> word.endsWith(".py"))
            .flatMap(script -> BatchScript.text(job, job.path(script)).stream())
            .anyMatch(text -> text.contains(AmdTargets.OVERRIDE));
  }

  private Optional<Library> named(String start) {
    return files.stream().filter(file -> Paths.name(file.path()).startsWith(start)).findFirst();
  }
}
