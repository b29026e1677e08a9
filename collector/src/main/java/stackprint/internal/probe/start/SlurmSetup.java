package stackprint.internal.probe.start;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.config.Config;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/** The release and the settings of the Slurm on this node. */
record SlurmSetup(JobContext job) {
  private static final List<String> PLUGIN_FOLDERS =
      List.of(
          "/lib64/slurm",
          "/lib/slurm",
          "/lib/x86_64-linux-gnu/slurm-wlm",
          "/lib/aarch64-linux-gnu/slurm-wlm");

  /** Such as 23.02, from the library of the srun on PATH. Empty if it is not known. */
  String release() {
    String prefix =
        new Compilers(job).fileOf("srun").map(Paths::parent).map(Paths::parent).orElse("/usr");
    try {
      for (String folder : PLUGIN_FOLDERS) {
        Library library = Library.at(job.root(), prefix + folder + "/libslurmfull.so").orElse(null);
        if (library != null) {
          List<String> series =
              library.rodata().bare("[12]\\d\\.(02|05|08|11)\\.\\d{1,2}(-\\d)?").stream()
                  .map(release -> release.substring(0, 5))
                  .distinct()
                  .toList();
          return series.size() == 1 ? series.get(0) : "";
        }
      }
      return "";
    } catch (Unreadable e) {
      return "";
    }
  }

  Optional<String> file() {
    return Config.slurmConfs(job.environment()).stream()
        .map(job::path)
        .filter(job.root()::has)
        .findFirst();
  }

  /** Empty if slurm.conf itself does not have it. */
  String setting(String key) {
    return file()
        .flatMap(conf -> job.root().match(conf, "(?i)^\\s*" + key + "\\s*=\\s*(\\S+)"))
        .orElse("");
  }

  /** The words of each line that names a SPANK plugin, in plugstack.conf and what it includes. */
  List<List<String>> spankPlugins() {
    String named = setting("PlugStackConfig");
    return file().stream()
        .filter(conf -> !mayIncludeSetting(conf, "PlugStackConfig"))
        .map(conf -> named.startsWith("/") ? named : Paths.parent(conf) + "/plugstack.conf")
        .flatMap(this::lines)
        .flatMap(line -> line.get(0).equals("include") ? included(line.get(1)) : Stream.of(line))
        .toList();
  }

  private boolean mayIncludeSetting(String conf, String key) {
    return lines(conf)
        .filter(line -> line.get(0).equalsIgnoreCase("include"))
        .map(line -> line.get(1))
        .map(file -> file.startsWith("/") ? file : Paths.parent(conf) + "/" + file)
        .anyMatch(
            file ->
                !job.root().has(file)
                    || job.root().match(file, "(?i)^\\s*(" + key + "|include)\\b").isPresent());
  }

  private Stream<List<String>> included(String pattern) {
    String folder = Paths.parent(pattern);
    String names = "(?!\\.)\\Q" + Paths.name(pattern).replace("*", "\\E.*\\Q") + "\\E";
    return pattern.matches("/[\\w./*-]+")
        ? job.root().list(folder).stream()
            .filter(name -> name.matches(names))
            .flatMap(name -> lines(folder + "/" + name))
        : Stream.empty();
  }

  private Stream<List<String>> lines(String file) {
    return job.root().lines(file).stream()
        .map(line -> List.of(line.replaceFirst("#.*", "").strip().split("\\s+")))
        .filter(words -> words.size() > 1);
  }
}
