package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.testing.Elf;
import stackprint.testing.Shell;

/** A real program whose libraries are damaged or gone. */
class LostLibrariesTest {
  @TempDir Path top;
  private Path solver;
  private Path mesh;
  private Path program;

  @BeforeEach
  void build() {
    solver = Elf.library("libsolver.so.1").at(top.resolve("libsolver.so.1"));
    mesh = Elf.library("libmesh.so.2").at(top.resolve("libmesh.so.2"));
    program = Elf.program("").needs(solver, mesh).runpath(top.toString()).at(top.resolve("app"));
  }

  private List<String> loud(Map<String, String> variables) {
    return Views.loud(Probe.take(new Target.Here(List.of(program.toString())), variables, false));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 40, 4096})
  void aLibraryThatIsCutShortStopsTheProgram(int size) throws IOException {
    Files.write(solver, Arrays.copyOf(Files.readAllBytes(solver), size));
    assertThat(Shell.run(program).exit()).isNotZero();
    assertThat(loud(Map.of()))
        .singleElement()
        .asString()
        .startsWith("ERROR link-failure: app needs " + solver + ", which is empty, cut short");
  }

  @Test
  void aDamagedFileThatTheLoaderPassesByDoesNoHarm() throws IOException {
    Path empty = Files.createFile(top.resolve("libsolver.so"));
    assertThat(loud(Map.of("LD_PRELOAD", empty.toString()))).isEmpty();
    Files.write(solver, new byte[0]);
    Path good = Elf.library("libsolver.so.1").at(top.resolve("good/libsolver.so.1"));
    Shell.run("env", "LD_LIBRARY_PATH=" + good.getParent(), program).ok();
    assertThat(loud(Map.of("LD_LIBRARY_PATH", good.getParent().toString()))).isEmpty();
  }

  @Test
  void oneFilesMissingLibrariesAreOneFinding() throws IOException {
    Files.delete(solver);
    Files.delete(mesh);
    assertThat(loud(Map.of()))
        .singleElement()
        .asString()
        .contains("app needs libsolver.so.1 and libmesh.so.2, which the loader does not find");
  }
}
