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

  /** PTX 6 came with CUDA 9. */
  private static final int OLDEST_PTX = 6;

  private static final Comparator<Fatbin.Entry> BY_RELEASE =
      Comparator.comparing(Fatbin.Entry::major).thenComparing(Fatbin.Entry::minor);

  /** The facts that stand beside the command's options. */
  Map<String, String> read() {
    Map<String, String> facts = new HashMap<>();
    try {
      List<Fatbin.Entry> entries = Fatbin.allEntries(program.elf());
      List<Fatbin.Entry> ptx =
          entries.stream().filter(one -> one.ptx() && one.major() >= OLDEST_PTX).toList();
      if (!entries.isEmpty() && hasKernels()) {
        facts.put("gpu-code", String.join(", ", Fatbin.targets(entries)));
        ptx.stream().min(BY_RELEASE).ifPresent(oldest -> facts.put("ptx-cuda", firstCuda(oldest)));
      }
      // nvcc links its own runtime in, which is at least as new as any code that it compiled.
      if (!program.needs("libcudart")) {
        ptx.stream().max(BY_RELEASE).ifPresent(last -> facts.put("linked-cuda", firstCuda(last)));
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

  /** PTX 6.3 came with CUDA 10.0, and 8.7 with 12.8. With no toolkit 12.7, 8.6 counts as 12.6. */
  private static String firstCuda(Fatbin.Entry ptx) {
    if (ptx.major() == OLDEST_PTX) {
      return ptx.minor() < 3 ? "9." + ptx.minor() : "10." + (ptx.minor() - 3);
    }
    int skipped = ptx.major() == 8 && ptx.minor() > 6 ? 1 : 0;
    return (ptx.major() + CUDA_AHEAD_OF_PTX) + "." + (ptx.minor() + skipped);
  }
}
