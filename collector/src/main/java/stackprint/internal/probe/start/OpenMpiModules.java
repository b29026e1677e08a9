package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/** What the modules beside an Open MPI's library show that it can do. */
record OpenMpiModules(JobContext job, String library) {
  /**
   * A component that a variable or a file demands, and that is not among the library's modules. One
   * such name in a list is enough to stop MPI_Init, though in that of mtl only with the PML cm.
   */
  Optional<String> absentComponent() {
    List<String> modules =
        Stream.of("/openmpi", "/openmpi/lib/openmpi3")
            .flatMap(folder -> job.root().list(Paths.parent(library) + folder).stream())
            .toList();
    Map<String, String> parameters = new HashMap<>(OpenMpiSetup.of(job, library).parameters());
    job.environment()
        .forEach(
            (name, value) -> {
              if (name.startsWith("OMPI_MCA_")) {
                parameters.put(name.substring("OMPI_MCA_".length()), value);
              }
            });
    if (!modules.contains("mca_btl_self.so")
        || parameters.keySet().stream()
            .anyMatch(name -> name.matches(".*(component_path|param_files)"))
        || job.root().has(job.variable("HOME") + "/.openmpi/components")) {
      return Optional.empty();
    }
    return Stream.of("btl", "pml", "osc", "coll", "mtl")
        // A list that begins with ^ only excludes.
        .filter(kind -> parameters.getOrDefault(kind, "").matches("[\\w,]{1,64}"))
        .flatMap(
            kind ->
                Stream.of(parameters.getOrDefault(kind, "").split(","))
                    .filter(name -> !name.isEmpty())
                    .map(name -> kind + "_" + name))
        // The PML v is always linked into the library.
        .filter(name -> !name.equals("pml_v") && !modules.contains("mca_" + name + ".so"))
        // A build may link all the components of one kind into the library.
        .filter(name -> name.matches("(btl|mtl).*") || hasKindOf(name, modules))
        .findFirst();
  }

  private static boolean hasKindOf(String component, List<String> modules) {
    String start = "mca_" + component.substring(0, component.indexOf('_') + 1);
    return modules.stream().anyMatch(name -> name.startsWith(start));
  }

  /** Before 5, Open MPI takes any process that has SLURM_STEP_ID for one that srun started. */
  boolean awaitsPmix() {
    if (job.variable("SLURM_STEP_ID").isEmpty()
        || job.environment().keySet().stream()
            .anyMatch(name -> name.matches("OMPI_MCA_(ess|schizo|pmix).*"))) {
      return false;
    }
    List<String> modules =
        Stream.of("/openmpi", "/openmpi/lib/openmpi3")
            .flatMap(folder -> job.root().list(Paths.parent(library) + folder).stream())
            .toList();
    return modules.contains("mca_schizo_slurm.so")
        && modules.stream().noneMatch(name -> name.matches("mca_pmix_(s[12]|cray)\\.so"));
  }

  /** Whether a node has Omni-Path's driver, and this Open MPI has no module for it. */
  boolean lacksPsm2() {
    List<String> modules = job.root().list(Paths.parent(library) + "/openmpi");
    return job.kernel().list("/sys/class/infiniband").stream()
            .anyMatch(name -> name.matches("(hfi|opa).*"))
        && modules.contains("mca_btl_self.so")
        && !modules.contains("mca_mtl_psm2.so")
        && job.variable("OMPI_MCA_mca_base_component_path").isEmpty();
  }
}
