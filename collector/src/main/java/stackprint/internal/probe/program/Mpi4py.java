package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.program.ModuleFinder.Form;

/**
 * The files that an installed mpi4py opens. From 4.1, a wheel has one module for Open MPI and one
 * for the MPICH family. Its _mpiabi.py opens an MPI library by name, and picks the module that
 * fits.
 */
public final class Mpi4py {
  private static final List<String> NAMES = List.of("libmpi.so", "libmpi.so.12", "libmpi.so.40");

  private final Python python;
  private final String folder;

  Mpi4py(Python python, String site) {
    this.python = python;
    folder = site + "/mpi4py";
  }

  /** The paths and names that a wheel tries, in order. Empty if it does not look for a library. */
  public List<String> libraries() {
    if (!python.root().has(folder + "/_mpiabi.py") || !chosenAbi().isEmpty()) {
      return List.of();
    }
    String chosen = python.job().variable("MPI4PY_LIBMPI");
    Stream<String> usual =
        Stream.concat(python.prefixes().stream().map(prefix -> prefix + "/lib"), Stream.of(""));
    List<String> tried = new ArrayList<>();
    for (String entry : chosen.isEmpty() ? usual.toList() : List.of(chosen.split(":", -1))) {
      if (entry.isEmpty()) {
        tried.addAll(NAMES);
      } else if (python.root().find(python.job().path(entry)).filter(Entry::isFolder).isPresent()) {
        NAMES.forEach(name -> tried.add(python.job().path(entry) + "/" + name));
      } else {
        tried.add(entry);
      }
    }
    return tried;
  }

  /** The module of a build for one MPI. Such a build links its library in the usual way. */
  public Optional<String> module() {
    return module("MPI");
  }

  /** The module of a wheel, given which library it has opened. */
  public Optional<String> moduleFor(boolean openMpi) {
    String abi = chosenAbi().isEmpty() ? (openMpi ? "openmpi" : "mpich") : chosenAbi();
    return module("MPI." + abi);
  }

  private String chosenAbi() {
    String abi =
        python.job().variable("MPI4PY_MPIABI").replaceAll("[ _-]", "").toLowerCase(Locale.ROOT);
    return abi.equals("impi") ? "mpich" : abi;
  }

  private Optional<String> module(String name) {
    return Optional.ofNullable(new ModuleFinder(python).in(folder, name))
        .filter(found -> found.form() == Form.EXTENSION || found.form() == Form.FOREIGN)
        .map(ModuleFinder.Found::path);
  }
}
