package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.elf.CpuNeeds;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.X86Extension;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/** Looks among a command's files for one that was built for a newer CPU than the node's. */
final class CpuFit {
  private static final int MOST_FILES = 256;

  /** Spack's linux-OS-TARGET or linux-TARGET, and EESSI's x86_64/VENDOR/TARGET. */
  private static final Pattern TARGET =
      Pattern.compile("/(?:linux-(?:[^/]*-)?|x86_64/(?:intel|amd)/)(\\w+)/");

  /** The newest extension of each of archspec's targets. */
  private static final Map<X86Extension, String> TARGETS =
      Map.of(
          X86Extension.AVX, "sandybridge|ivybridge",
          X86Extension.AVX2, "x86_64_v3|haswell|broadwell|skylake|zen[23]?",
          X86Extension.AVX512, "x86_64_v4|skylake_avx512|cascadelake",
          X86Extension.AVX512_VBMI, "icelake|zen[45]",
          X86Extension.AVX512_FP16, "sapphirerapids");

  private final JobContext job;
  private final Set<X86Extension> lacking = EnumSet.noneOf(X86Extension.class);

  CpuFit(JobContext job) {
    this.job = job;
    // Only x86 has a line of flags.
    List<String> flags =
        List.of(job.kernel().match("/proc/cpuinfo", "^flags\\s*:(.*)").orElse("").split(" "));
    for (X86Extension extension : X86Extension.values()) {
      if (flags.stream().anyMatch(flag -> flag.startsWith("sse"))
          && !flags.contains(extension.flag())) {
        lacking.add(extension);
      }
    }
    // These came with AVX2 or before it, and a hypervisor that hides their flags still runs them.
    if (flags.contains(X86Extension.AVX2.flag())) {
      lacking.removeAll(List.of(X86Extension.SSE4_2, X86Extension.FMA, X86Extension.BMI2));
    }
  }

  /** The facts that stand beside the command's options: the first such file, and what it needs. */
  Map<String, String> read(LaunchCommand command, List<Library> loaded) {
    Map<String, String> facts = new HashMap<>();
    if (lacking.isEmpty()) {
      return facts;
    }
    List<Library> files = new ArrayList<>(loaded.subList(0, Math.min(MOST_FILES, loaded.size())));
    coreOfR(command).ifPresent(files::add);
    for (Library file : files) {
      Optional<String> target = newerTarget(file.path());
      Optional<X86Extension> needed = needs(file, target.orElse(null));
      if (needed.isPresent()) {
        return Map.of("cpu-file", Paths.name(file.path()), "cpu-lacks", needed.get().title());
      }
      target.ifPresent(name -> facts.putIfAbsent("cpu-target", name));
    }
    return facts;
  }

  private Optional<X86Extension> needs(Library file, @Nullable String target) {
    if (file.elf().arch() != Arch.X86_64) {
      return Optional.empty();
    }
    try {
      CpuNeeds needs = new CpuNeeds(file, lacking);
      Optional<X86Extension> noted = needs.byNote();
      if (noted.isPresent()) {
        return noted;
      }
      return target == null
          ? needs.byCode(false)
          : new CpuNeeds(file, lackingOf(target)).byCode(true);
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }

  /** Code for a CPU beyond the build's target is there only behind a test of the CPU. */
  private Set<X86Extension> lackingOf(String target) {
    Set<X86Extension> ofTarget = EnumSet.noneOf(X86Extension.class);
    TARGETS.forEach(
        (newest, names) -> {
          if (target.matches(names)) {
            X86Extension last = newest == X86Extension.AVX2 ? X86Extension.BMI2 : newest;
            ofTarget.addAll(EnumSet.range(X86Extension.SSE4_2, last));
          }
        });
    ofTarget.remove(X86Extension.FMA4);
    ofTarget.retainAll(lacking);
    return ofTarget;
  }

  private Optional<String> newerTarget(String path) {
    for (Matcher folder = TARGET.matcher(path); folder.find(); ) {
      String name = folder.group(1);
      if (lacking.stream().anyMatch(one -> name.matches(TARGETS.getOrDefault(one, "")))) {
        return Optional.of(name);
      }
    }
    return Optional.empty();
  }

  /** R and Rscript only start the interpreter, through a shell script that is not followed. */
  private Optional<Library> coreOfR(LaunchCommand command) {
    String word = command.launcherWord();
    if (!Paths.name(word).matches("R|Rscript") || command.container().isPresent()) {
      return Optional.empty();
    }
    String prefix =
        new Compilers(job).fileOf(word).map(Paths::parent).map(Paths::parent).orElse(null);
    try {
      for (String home : List.of("/lib64/R", "/lib/R", "")) {
        if (prefix != null && job.root().has(prefix + home + "/lib/libR.so")) {
          return Library.at(job.root(), prefix + home + "/lib/libR.so");
        }
      }
      return Optional.empty();
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }
}
