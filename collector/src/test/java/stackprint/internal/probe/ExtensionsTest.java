package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.View;
import stackprint.testing.Elf;
import stackprint.testing.StandIns;

/** Compiled modules. A real Python runs each script too, and shows whether it does fail. */
class ExtensionsTest {
  private static final String OLD = "_ZN3c104cuda9SetDeviceEi";
  private static final String NEW = "_ZN3c104cuda9SetDeviceEa";

  @TempDir Path top;
  private Venv venv;
  private Path c10;

  @BeforeEach
  void installPyTorch() {
    venv = new Venv(top.resolve("venv"));
    Path lib = venv.site.resolve("torch/lib");
    c10 = Elf.library("libc10.so").exports(NEW).at(lib.resolve("libc10.so"));
    Path cpu = Elf.library("libtorch_cpu.so").at(lib.resolve("libtorch_cpu.so"));
    venv.extension("torch/_C", Elf.module().needs(cpu, c10).runpath("$ORIGIN/lib"));
    venv.install("torch", "2.3.0", "import torch._C")
        .write("torch/version.py", "__version__ = '2.3.0'\ncuda = None");
  }

  private Elf calling(String function) {
    return Elf.module().needs(c10).imports(function);
  }

  private void installFlashAttention(String function) {
    venv.extension("flash_attn_2_cuda", calling(function));
    venv.install("flash_attn", "2.5.7", "from flash_attn.interface import attend")
        .write("flash_attn/interface.py", "import torch\nimport flash_attn_2_cuda as attend")
        .write("flash_attn-2.5.7.dist-info/top_level.txt", "flash_attn\nflash_attn_2_cuda");
  }

  private void isHealthy(View view, String... variables) {
    venv.run(variables).ok();
    assertThat(Venv.loud(venv.view(view, variables))).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"PREDICTED", "LOADED"})
  void oneThatWasBuiltForAnotherPyTorchIsAnError(View view) {
    installFlashAttention(OLD);
    venv.script("import torch\nfrom flash_attn import attend");
    assertThat(venv.run().err()).contains("undefined symbol: " + OLD);
    assertThat(Venv.only(venv.view(view)))
        .startsWith("ERROR link-failure")
        .contains(
            OLD, "flash-attn 2.5.7 was built for another PyTorch", "install a build of flash-attn");
    installFlashAttention(NEW);
    isHealthy(view);
  }

  @Test
  void oneThatCallsAnotherPythonsFunctionsIsNamedWithItsFolder() {
    venv.extension("old", Elf.module().imports("PyUnicodeUCS2_AsASCIIString"));
    venv.script("import old");
    assertThat(venv.run().err()).contains("undefined symbol");
    assertThat(Venv.only(venv.view(View.PREDICTED)))
        .contains(venv.site + " was built for another Python.", "off PYTHONPATH");
    venv.extension("old", Elf.module().imports("PyUnicode_AsASCIIString"));
    isHealthy(View.PREDICTED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "import torch",
        "try:~  import flash_attn~except ImportError:~  pass",
        "if False:~  import flash_attn",
        "def never():~  import flash_attn",
        "'''~import flash_attn~'''",
        "import careful~from careful import fast",
        "import sys~sys.path.insert(0, '{top}/checkout')~import flash_attn"
      })
  void oneThatTheJobDoesWithoutRaisesNothing(String script) {
    installFlashAttention(OLD);
    venv.extension("careful/fast", calling(OLD));
    venv.install("careful", "1", "try:\n  from . import fast\nexcept ImportError:\n  fast = None")
        .write(top.resolve("checkout/flash_attn.py"), "")
        .script(script.replace('~', '\n').replace("{top}", top.toString()));
    isHealthy(View.PREDICTED);
    isHealthy(View.LOADED);
  }

  @Test
  void aFileThatIsOnlyAnArgumentIsNotTakenToRun() {
    installFlashAttention(OLD);
    venv.script("import flash_attn").write(top.resolve("lint.py"), "");
    String script = " " + venv.top.resolve("work/train.py");
    assertThat(Views.here(venv.python + " " + top.resolve("lint.py") + script).links()).isEmpty();
    assertThat(Views.here(venv.python + " -m torch.distributed.run" + script).links()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"PREDICTED", "LOADED"})
  void aMissingLibraryIsAnErrorUnlessPythonCodeLoadsItFirst(View view) {
    Path solver =
        Elf.library("libsolver.so.3").exports("solve").at(top.resolve("gone/libsolver.so.3"));
    venv.extension("fast/_core", Elf.module().needs(solver).imports("solve"));
    venv.install("fast", "1", "from . import _core").script("import fast");
    assertThat(venv.run().err()).contains("libsolver.so.3: cannot open");
    assertThat(Venv.only(venv.view(view)))
        .startsWith("ERROR link-failure")
        .contains("libsolver.so.3", "imports fast", "reinstall fast");
    isHealthy(view, "LD_LIBRARY_PATH=" + solver.getParent());

    venv.install(
        "fast", "1", "import ctypes\nctypes.CDLL('%s')\nfrom . import _core".formatted(solver));
    isHealthy(view);

    Path own =
        Elf.library("libsolver.so.3")
            .exports("solve")
            .at(venv.site.resolve("solver_libs/lib/libsolver.so.3"));
    venv.install("solver_libs", "1", "import ctypes\nctypes.CDLL('%s')".formatted(own))
        .install(
            "fast",
            "1",
            "try:\n  import solver_libs\nexcept ImportError:\n  pass\nfrom . import _core");
    isHealthy(view);
  }

  @Test
  void aFrameworkThatCannotLoadIsNamed() {
    Path gone = Elf.library("libmkl.so.2").at(top.resolve("gone/libmkl.so.2"));
    venv.extension("torch/_C", Elf.module().needs(gone));
    assertThat(venv.script("import torch").run().err()).contains("libmkl.so.2: cannot open");
    assertThat(Venv.only(venv.view(View.PREDICTED)))
        .startsWith("ERROR link-failure")
        .contains("when it imports torch", "reinstall torch");
    venv.script("try:\n  import torch\nexcept ImportError:\n  pass");
    assertThat(Venv.only(venv.view(View.PREDICTED))).startsWith("WARNING link-failure");
  }

  @Test
  void whatAnExtensionBringsIsPredicted() {
    Path mpi = StandIns.mpich("3.3.2").at(venv.site.resolve("native/lib/libmpi.so.12"));
    venv.extension("native/solver", Elf.module().needs(mpi).runpath("$ORIGIN/lib"));
    venv.install("native", "1", "")
        .install("front", "1", "")
        .write("front/solver/__init__.py", "from native.solver import *")
        .script("import front.solver as solver");
    venv.run().ok();
    assertThat(
            venv.view(View.PREDICTED).stack().libraries().find(Software.MPICH).orElseThrow().path())
        .isEqualTo(mpi.toString());
  }

  @ParameterizedTest
  @EnumSource(names = {"PREDICTED", "LOADED"})
  void oneForAnotherReleaseOfPythonIsAnError(View view) {
    Elf.module().at(venv.site.resolve("numpy/_umath.cpython-36m-x86_64-linux-gnu.so"));
    venv.install("numpy", "1.19", "try:\n  import numpy._umath\nexcept ImportError:\n  raise")
        .script("import numpy");
    assertThat(venv.run().err()).contains("No module named 'numpy._umath'");
    assertThat(Venv.only(venv.view(view)))
        .startsWith(
            "ERROR wrong-python: numpy was built for Python 3.6, and the job runs Python "
                + venv.release);
    venv.write("numpy/_umath.py", "");
    isHealthy(view);
  }

  @ParameterizedTest
  @EnumSource(names = {"PREDICTED", "LOADED"})
  void aPackagesOperatorsAreChecked(View view) {
    calling(OLD).at(venv.site.resolve("torchvision/_C.so"));
    venv.install("torchvision", "0.17", "import torch").script("import torchvision");
    assertThat(Venv.only(venv.view(view)))
        .startsWith("WARNING link-failure")
        .contains("torchvision 0.17 was built for another PyTorch");
    venv.script("import torch");
    isHealthy(view);
  }

  @ParameterizedTest
  @EnumSource(names = {"PREDICTED", "LOADED"})
  void pyTorchsCacheCountsOnlyForWhatTheScriptBuilds(View view) {
    Path cache = top.resolve(".cache/torch_extensions/py" + venv.release.replace(".", "") + "_cpu");
    calling(OLD).at(cache.resolve("fused_adam/fused_adam.so"));
    calling(NEW).at(cache.resolve("other/other.so"));
    String home = "HOME=" + top;
    String build =
        "from torch.utils.cpp_extension import load\nops = load(\n  sources=['a.cu'], name='%s')";
    assertThat(Venv.only(venv.script(build.formatted("fused_adam")).view(view, home)))
        .startsWith("WARNING link-failure")
        .contains("delete " + cache.resolve("fused_adam"));
    assertThat(Venv.loud(venv.view(view, home, "TORCH_EXTENSIONS_DIR=" + top))).isEmpty();
    assertThat(Venv.loud(venv.script(build.formatted("other")).view(view, home))).isEmpty();
    venv.script("import torch\nfrom deepspeed.ops.adam import FusedAdam");
    assertThat(Venv.only(venv.view(view, home))).contains("fused_adam.so");
    venv.write(
        cache.resolve("fused_adam/build.ninja"),
        "cflags = -isystem /old/site-packages/torch/include");
    assertThat(Venv.loud(venv.view(view, home))).isEmpty();
  }

  @Test
  void theOrderOfImportsDecidesWhichCopyOfALibraryBothGet() {
    Path lib = venv.site.resolve("torch/lib");
    Path old = Elf.library("libruntime.so.1").exports("first").at(lib.resolve("libruntime.so.1"));
    venv.extension("torch/_C", Elf.module().needs(c10, old).runpath("$ORIGIN/lib"));
    Path recent =
        Elf.library("libruntime.so.1")
            .exports("first", "second")
            .at(venv.site.resolve("chem.libs/libruntime.so.1"));
    venv.extension(
        "chem/_core", Elf.module().needs(recent).imports("second").runpath("$ORIGIN/../chem.libs"));
    venv.install("chem", "1.0", "import chem._core");

    venv.script("import torch\nimport chem");
    assertThat(venv.run().err()).contains("undefined symbol: second");
    assertThat(Venv.only(venv.view(View.PREDICTED))).startsWith("ERROR link-failure");
    venv.script("import chem\nimport torch");
    isHealthy(View.PREDICTED);
    isHealthy(View.LOADED);
  }
}
