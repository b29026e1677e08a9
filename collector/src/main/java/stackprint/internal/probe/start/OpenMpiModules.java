package stackprint.internal.probe.start;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.settings.JobContext;

/** What the modules beside an Open MPI's library show that it can do. */
record OpenMpiModules(JobContext job, String library) {
  /** A transport that a variable demands, and that is not among the library's modules. */
  Optional<String> absentComponent() {
    List<String> modules = job.root().list(Paths.parent(library) + "/openmpi");
    if (!modules.contains("mca_btl_self.so")
        || !job.variable("OMPI_MCA_mca_base_component_path").isEmpty()) {
      return Optional.empty();
    }
    // Only these well-known names are recorded. A list that begins with ^ only excludes.
    return Stream.of("btl_openib", "btl_uct", "btl_smcuda", "mtl_ofi", "mtl_psm2", "mtl_mxm")
        .filter(name -> !modules.contains("mca_" + name + ".so"))
        .filter(
            name ->
                job.variable("OMPI_MCA_" + name.substring(0, 3))
                    .matches("(\\w+,)*" + name.substring(4) + "(,.*)?"))
        .findFirst();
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
