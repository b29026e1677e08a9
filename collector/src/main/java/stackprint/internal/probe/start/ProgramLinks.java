package stackprint.internal.probe.start;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Fatbin;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.Symbols;
import stackprint.internal.probe.files.Unreadable;

/**
 * What a program's links show about how it uses GPUs and files. A file that cannot be read shows
 * nothing.
 *
 * @param files all that loads with the program
 */
record ProgramLinks(Library program, List<Library> files) {
  /** The calls of MPI-IO, HDF5, NetCDF and PnetCDF with which ranks share a file. */
  private static final String SHARED_FILE_CALLS =
      "(?i)mpi_file_(read|write)(_at)?_all.*|.*h5pset_fapl_mpio.*|(nc|nf)_(create|open)_par_*"
          + "|(nc|nf)mpi_(create|open)_*";

  /** A GPU runtime that only an MPI or another library brings in does not count. */
  boolean usesGpu() {
    return program.needs("libcudart.") || program.needs("libamdhip64.") || hasStaticCudaRuntime();
  }

  /** nvcc links the runtime statically unless it is told not to. */
  boolean hasStaticCudaRuntime() {
    try {
      return !program.needs("libcudart") && Fatbin.in(program.elf());
    } catch (Unreadable e) {
      return false;
    }
  }

  /** Intel's Fortran compilers put automatic arrays and temporary copies there by default. */
  boolean keepsArraysOnStack() {
    try {
      // Intel's runtime is often linked statically, and then only its messages show.
      return program.needs("libifcore")
          || (!program.needs("libgfortran") && program.rodata().contains("forrtl: "));
    } catch (Unreadable e) {
      return false;
    }
  }

  /** Whether it links the libraries with which weather and ocean models pass whole fields. */
  boolean handlesGrids() {
    return Stream.of("libnetcdff", "libpnetcdf", "libpiof", "libesmf", "libfms", "libxios")
        .anyMatch(program::needs);
  }

  /** The MPI for which MKL's BLACS was built, if only one such library loads. */
  Optional<String> blacs() {
    String pattern = "libmkl_blacs_(intelmpi|openmpi)_i?lp64\\.so.*";
    List<String> kinds =
        files.stream()
            .map(file -> Paths.name(file.path()))
            .filter(name -> name.matches(pattern))
            .map(name -> name.replaceFirst(pattern, "$1"))
            .distinct()
            .toList();
    return kinds.size() == 1 ? Optional.of(kinds.get(0)) : Optional.empty();
  }

  long copiesOfOpenBlas() {
    return files.stream()
        .filter(file -> Paths.name(file.path()).matches("lib(scipy_)?openblas.*"))
        .count();
  }

  /** Whether it may choose its own number of OpenMP threads, as LAMMPS does. */
  boolean setsThreads() {
    return calls("omp_set_num_threads_?");
  }

  boolean registersHipKernels() {
    return calls("__hipRegisterFunction");
  }

  boolean spawnsRanks() {
    return calls("(?i)p?mpi_comm_spawn.*");
  }

  boolean callsAllToAll() {
    return calls("(?i)p?mpi_i?alltoall(_f08)?_*|mpi_alltoallv_*");
  }

  /** A program that can also call MPI_Init may never open a session. */
  boolean startsOnlySessions() {
    return calls("(?i)mpi_comm_create_from_group.*") && !calls("(?i)p?mpi_init(_thread)?(_f08)?_*");
  }

  boolean writesByMpiIo() {
    return calls("(?i)mpi_file_i?write.*");
  }

  boolean callsParallelIo() {
    return calls(SHARED_FILE_CALLS);
  }

  private boolean calls(String functions) {
    try {
      return program.symbols().imports(need -> false).stream()
          .map(Symbols.Import::name)
          .anyMatch(Pattern.compile(functions).asMatchPredicate());
    } catch (Unreadable e) {
      return false;
    }
  }

  /** The release of the HDF5 that loads, if that was built with MPI. */
  Optional<String> parallelHdf5() {
    try {
      for (Library file : files) {
        if (Paths.name(file.path()).startsWith("libhdf5")
            && file.symbols().exports("H5Pset_fapl_mpio")) {
          return file.symbols()
              .text("H5_lib_vers_info_g")
              .map(Pattern.compile("\\d{1,2}\\.\\d{1,2}\\.\\d{1,2}")::matcher)
              .filter(Matcher::find)
              .map(Matcher::group);
        }
      }
      return Optional.empty();
    } catch (Unreadable e) {
      return Optional.empty();
    }
  }
}
