package stackprint.internal.probe.start;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import stackprint.internal.probe.elf.Fatbin;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.Symbols;
import stackprint.internal.probe.files.Unreadable;

/** The CUDA kernels in a program's own file. Those of its libraries may never be launched. */
record ProgramKernels(Library program) {
  /** PTX 7 came with CUDA 11, and the two have counted in step since. */
  private static final int CUDA_AHEAD_OF_PTX = 4;

  /** The facts that stand beside the command's options. */
  Map<String, String> read() {
    Map<String, String> facts = new HashMap<>();
    try {
      List<Fatbin.Entry> entries = Fatbin.allEntries(program.elf());
      if (!entries.isEmpty() && hasKernels()) {
        facts.put("gpu-code", String.join(", ", Fatbin.targets(entries)));
        entries.stream()
            .filter(Fatbin.Entry::ptx)
            .min(Comparator.comparing(Fatbin.Entry::major).thenComparing(Fatbin.Entry::minor))
            .ifPresent(oldest -> facts.put("ptx-cuda", firstCuda(oldest)));
      }
      return facts;
    } catch (Unreadable e) {
      return Map.of();
    }
  }

  /** nvcc adds empty code even to a program that only calls a library such as cuBLAS. */
  private boolean hasKernels() throws Unreadable {
    if (!program.needs("libcudart")) {
      return Fatbin.namesKernel(program.elf());
    }
    List<String> calls =
        program.symbols().imports(need -> false).stream().map(Symbols.Import::name).toList();
    return calls.contains("__cudaRegisterFunction") || !calls.contains("__cudaRegisterFatBinary");
  }

  /** PTX 8.7 came with CUDA 12.8. There was no toolkit 12.7, so 8.6 counts as CUDA 12.6. */
  private static String firstCuda(Fatbin.Entry ptx) {
    int skipped = ptx.major() == 8 && ptx.minor() > 6 ? 1 : 0;
    return (ptx.major() + CUDA_AHEAD_OF_PTX) + "." + (ptx.minor() + skipped);
  }
}
