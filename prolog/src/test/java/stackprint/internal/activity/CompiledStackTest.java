package stackprint.internal.activity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.activity.unwind.CompiledStack;
import stackprint.internal.job.ProcFiles;
import stackprint.testing.Conda;
import stackprint.testing.Needs;
import stackprint.testing.Shell;

/** Real MPI ranks, which have made other calls before. eu-stack says where they truly are. */
class CompiledStackTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "openmpi, c, -g -O0, send, MPI_Send, edges (calls.c:24)",
    "openmpi, c, -g -O2, allreduce, MPI_Allreduce, total_mass (calls.c:30)",
    "openmpi, c, -O2 -no-pie -fno-plt, xchange, MPI_Sendrecv, main",
    "openmpi, c, -O2 -s -fcf-protection -z ibtplt, receive, MPI_Recv,",
    "openmpi, c, -g -O2, finalize, MPI_Finalize, main (calls.c:60)",
    "openmpi, mpi, -g -O0, send, MPI_Send, edges (calls.f90:9)",
    "openmpi, mpi_f08, -O2, allreduce, MPI_Allreduce, the main program",
    "mpich, c, -g -O2, send, MPI_Send, edges (calls.c:24)",
    "mpich, c, -g -O0, receive, MPI_Recv, main (calls.c:55)",
    "mpich, mpi, -g -O2, send, MPI_Send, edges (calls.f90:9)",
  })
  void aRanksCallAndItsCallerAreNamed(
      String mpi, String language, String flags, String scene, String call, String caller)
      throws IOException {
    run(
        mpi,
        language,
        flags,
        scene,
        rank -> {
          awaitTrueStack(rank, call);
          CompiledStack.Position seen =
              Eventually.get(() -> position(rank), one -> one.mpiCall() != null);
          assertThat(seen.mpiCall()).isEqualTo(call);
          assertThat(seen.place() == null ? null : seen.place().words()).isEqualTo(caller);
        });
  }

  /** Whole stacks of finished calls lie below these ranks' stack pointers, or in their arrays. */
  @ParameterizedTest
  @CsvSource({
    "openmpi, -O2, loop, main,",
    "openmpi, -O0, compute, compute, compute",
    "mpich, -O2, pause, pause, main",
  })
  void aRankThatHasLeftMpiIsInNoCall(
      String mpi, String flags, String scene, String innermost, String place) throws IOException {
    run(
        mpi,
        "c",
        flags,
        scene,
        rank -> {
          awaitTrueStack(rank, innermost);
          for (int i = 0; i < 2; i++) {
            CompiledStack.Position seen = position(rank);
            assertThat(seen.mpiCall()).isNull();
            assertThat(seen.place() == null ? null : seen.place().function())
                .isIn(null, place, "main");
          }
        });
  }

  private static CompiledStack.Position position(ProcFiles rank) {
    CodeNames names = new Tools("").codeNames();
    return CompiledStack.read(rank).sharedWith(CompiledStack.read(rank)).position(rank, names);
  }

  private static void awaitTrueStack(ProcFiles rank, String function) {
    List<String> tool = NativeStack.command(Needs.program("eu-stack").toString());
    // MPI_Finalize jumps to a function of Open MPI's own, and leaves no frame.
    String wanted = "(?:p|ompi_|__libc_)?" + function.toLowerCase(Locale.ROOT) + "\\b.*";
    Eventually.get(
        () -> NativeStack.read(tool, rank).map(NativeStack::functions).orElse(List.of("")),
        stack ->
            stack.stream()
                .limit(function.equals("main") ? 1 : stack.size())
                .anyMatch(frame -> frame.toLowerCase(Locale.ROOT).matches(wanted)));
  }

  private void run(
      String mpi, String language, String flags, String scene, Consumer<ProcFiles> check)
      throws IOException {
    assumeTrue(System.getProperty("os.arch").equals("amd64"));
    String name = language.equals("c") ? "calls.c" : "calls.f90";
    try (InputStream in = getClass().getResourceAsStream("/hangs/" + name)) {
      String source = new String(in.readAllBytes(), UTF_8).replace("MODULE", language);
      Files.writeString(folder.resolve(name), source);
    }
    boolean fortran = !language.equals("c");
    String compiler = fortran ? Needs.program("gfortran-12").toString() : "gcc";
    // Debian's mpich package has no headers. All releases of MPICH share one binary interface.
    String build =
        mpi.equals("openmpi")
            ? Needs.program(fortran ? "mpif90.openmpi" : "mpicc.openmpi") + " " + name
            : "%s %s -I%s/include -l:libmpichfort.so.12 -l:libmpich.so.12"
                .formatted(compiler, name, Conda.alone("mpich=4.2.3=h1a8bee6_104"));
    ProcessBuilder compile = new ProcessBuilder((build + " -o calls " + flags).split(" "));
    compile.environment().put("OMPI_FC", compiler);
    Shell.run(compile.directory(folder.toFile())).ok();
    String options = mpi.equals("openmpi") ? " --allow-run-as-root --oversubscribe" : "";
    ProcessBuilder launch =
        new ProcessBuilder(("mpirun." + mpi + options + " -np 2 ./calls " + scene).split(" "));
    launch.environment().put("TMPDIR", folder.toString());
    launch.environment().put("OMPI_MCA_btl_vader_backing_directory", folder.toString());
    Process job = launch.directory(folder.toFile()).redirectErrorStream(true).start();
    try {
      String pid =
          job.inputReader(UTF_8)
              .lines()
              .filter(line -> line.matches("\\d+"))
              .findFirst()
              .orElseThrow();
      check.accept(ProcFiles.of(Long.parseLong(pid)));
    } finally {
      Eventually.end(job);
    }
  }
}
