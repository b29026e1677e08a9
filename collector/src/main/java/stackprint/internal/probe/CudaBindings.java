package stackprint.internal.probe;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.stack.Software;
import stackprint.internal.probe.loader.Loaded;
import stackprint.internal.probe.program.PythonEnvironment;
import stackprint.internal.probe.settings.JobContext;

/** Opens the driver for CuPy, Numba, PyCUDA and cuda-python, which may link nothing of CUDA's. */
record CudaBindings(
    LoadTracker tracker, PythonEnvironment python, JobContext job, Loaded interpreter) {
  private static final List<String> DRIVER = List.of("libcuda.so.1");

  /** Returns the libraries that CuPy would not find. */
  List<UnmetRequirement> open() {
    if (python.ownCodeImports("numba.cuda")
        && job.variable("NUMBA_ENABLE_CUDASIM").matches("0?")
        && job.variable("NUMBA_DISABLE_CUDA").matches("0?")) {
      openDriver(numbasNames());
    }
    boolean cupy = python.imports("cupy");
    if (Stream.of("cuda.cuda", "cuda.cudart", "cuda.bindings.driver", "cuda.bindings.runtime")
            .anyMatch(python::ownCodeImports)
        || python.imports("pycuda")
        || cupy) {
      openDriver(DRIVER);
    }
    return cupy ? lackingCompiler().stream().toList() : List.of();
  }

  private void openDriver(List<String> names) {
    tracker.openFirst(Software.CUDA_DRIVER, names, interpreter, null);
  }

  /** Numba's driver.py tries the linker's name first, which the toolkit's stub has too. */
  private List<String> numbasNames() {
    String chosen = job.variable("NUMBA_CUDA_DRIVER");
    if (!chosen.isEmpty()) {
      return List.of(job.path(chosen));
    }
    return python.packages().versions().containsKey("numba-cuda")
        ? DRIVER
        : List.of("libcuda.so", "libcuda.so.1");
  }

  /**
   * CuPy compiles its kernels as it runs. Release 13 opens NVRTC by name, and its wheels do not
   * bring it.
   */
  private Optional<UnmetRequirement> lackingCompiler() {
    Map<String, String> versions = python.packages().versions();
    for (String major : List.of("11", "12")) {
      String wheel = "cupy-cuda" + major + "x";
      String soname = "libnvrtc.so." + major.replace("11", "11.2");
      if (versions.getOrDefault(wheel, "").startsWith("13.") && !python.loads().areByHand()) {
        return tracker.finds(soname, interpreter)
            ? Optional.empty()
            : Optional.of(
                new UnmetRequirement(wheel + " " + versions.get(wheel), soname, null, null));
      }
    }
    return Optional.empty();
  }
}
