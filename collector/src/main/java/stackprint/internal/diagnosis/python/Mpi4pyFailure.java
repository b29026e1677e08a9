package stackprint.internal.diagnosis.python;

import java.util.Optional;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.python.PythonImport.Need;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.value.Paths;

/** The link-failure finding for mpi4py's module, which many programs can do without. */
record Mpi4pyFailure(NodeGroup node, LinkFault link) {
  private static final String REBUILD =
      "rebuild mpi4py with the job's MPI: pip install --force-reinstall --no-cache-dir --no-binary mpi4py mpi4py";

  /** The arguments are those of {@link ExtensionFailure#of}. */
  Fault fault(String cause, String usualFix) {
    String why = cause;
    String fix = usualFix;
    if (link.neededBy().equals(link.module()) && link.name().matches("(?i)(lib|o|p)?mpi.*")) {
      boolean wheel = Paths.name(link.neededBy()).matches("MPI\\.(mpich|openmpi)\\..*");
      if (wheel && node.mpi().isEmpty()) {
        why =
            "mpi4py's wheel brings no MPI, and cannot find libmpi.so, libmpi.so.12 or libmpi.so.40.";
        fix = "load an MPI module, or name the library in MPI4PY_LIBMPI";
      } else if (wheel && link.kind() == LinkFault.Kind.LIBRARY) {
        why +=
            " mpi4py's wheel expects that name, and the job's MPI is "
                + node.mpi().orElseThrow().path()
                + ".";
        fix = REBUILD;
      } else {
        why +=
            node.mpi()
                .map(mpi -> " mpi4py was built for another MPI than " + Words.named(mpi) + ".")
                .orElse(" mpi4py cannot find the MPI that it was built with.");
        fix = "load the MPI that it was built with, or " + REBUILD;
      }
    }
    Optional<Need> need = NodePackages.ofModule(node, "mpi4py").map(PythonImport::need);
    if (need.filter(one -> one != Need.OPTIONAL).isPresent()) {
      return Fault.error(why + " The job will stop when it imports mpi4py.", fix);
    }
    if (node.ranks().inAll() > 1) {
      return Fault.warning(
          why + " The import of mpi4py will fail, so the ranks will stop, or each will run alone.",
          fix);
    }
    // With no import to go by, mpi4py was loaded because an imported package requires it.
    return Fault.of(
        need.isEmpty() ? Severity.WARNING : Severity.NOTE,
        why + " Any import of mpi4py will fail.",
        fix);
  }
}
