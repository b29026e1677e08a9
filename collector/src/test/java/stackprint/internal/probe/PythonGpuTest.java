package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.internal.probe.Views.found;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;
import stackprint.testing.StandIns;

/** Whether a Python program can use the node's GPUs. */
class PythonGpuTest {
  private static final String SITE = "/usr/lib/python3.12/site-packages/";
  private static final String GIVEN = "CUDA_VISIBLE_DEVICES=0";
  private static final String LACKS = "framework-lacks-gpu";

  @TempDir Path top;
  private NodeTree node;
  private String arguments = "";

  @BeforeEach
  void makeNode() {
    node = new NodeTree(top, "n1").gpus(2, "NVIDIA H100 PCIe").driver("570.86.15", true);
    node.driverLibraries("570.86.15");
    Elf.program("").at(node.path("/usr/bin/python3.12"));
  }

  private void install(String name, String version) {
    String folder = SITE + name.replace('-', '_');
    node.write(folder + "/__init__.py", "")
        .write(folder + "-" + version + ".dist-info/METADATA", "");
  }

  private void installCupy(String wheel, String version) {
    node.write(SITE + "cupy/__init__.py", "")
        .write(SITE + wheel + "-" + version + ".dist-info/top_level.txt", "cupy");
  }

  private void installPytorchForCpus() {
    install("torch", "2.5.1");
    node.write(SITE + "torch/version.py", "__version__ = '2.5.1+cpu'\ncuda = None");
    Elf.library("libtorch_cpu.so").at(node.path(SITE + "torch/lib/libtorch_cpu.so"));
  }

  private void libraries(String folder, String names) {
    for (String name : names.split(" ")) {
      Elf.library("lib" + name).at(node.path(folder + "/lib" + name));
    }
  }

  private Fingerprint view(String code, String... variables) {
    node.write("/work/train.py", code.replace('~', '\n'));
    List<String> command = List.of(("/usr/bin/python3.12 /work/train.py " + arguments).split(" "));
    return Probe.take(new Target.InRoot(node.top(), command), Views.variables(variables), false);
  }

  private static String only(String rule, Fingerprint view) {
    List<String> messages = found(rule, view);
    assertThat(messages).hasSize(1);
    return messages.get(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          pass                                                    | --lr 1             | 0
          pass                                                    | --device cuda:0    | 1
          pass                                                    | trainer.num_gpus=2 | 1
          pass                                                    | --use-gpu          | 1
          pass                                                    | --use-gpu False    | 0
          pass                                                    | --gpu off          | 0
          pass                                                    | --cuda 0           | 0
          import numba                                            | --gpu              | 0
          d = 'cuda' if torch.cuda.is_available() else 'cpu'      | --gpu_ids -1       | 0
          pass                                                    | --out cuda         | 0
          import ctranslate2                                      | --device=cuda      | 0
          d = 'cuda' if torch.cuda.is_available() else 'cpu'      | --cpu 8            | 1
          d = 'cuda' if torch.cuda.is_available() else 'cpu'      | --no-cuda          | 0
          d = 'cuda' if torch.cuda.is_available() else 'cpu'      | --device=cpu       | 0
          if torch.cuda.is_available():~  torch.cuda.manual_seed(1) | --lr 1           | 0
          os.environ['CUDA_VISIBLE_DEVICES'] = '-1'~if torch.cuda.is_available():~  m.cuda() | -v | 0
          """)
  void aBuildForCpusIsAWarningIfTheProgramWantsAGpu(String code, String options, int findings) {
    installPytorchForCpus();
    install("numba", "0.60.0");
    arguments = options;
    assertThat(found(LACKS, view("import torch~" + code))).hasSize(findings);
    assertThat(found(LACKS, view("import torch~" + code, "CUDA_VISIBLE_DEVICES="))).isEmpty();
  }

  @Test
  void jaxNeedsThePluginOfTheNodesGpus() {
    install("jaxlib", "0.5.0");
    install("jax", "0.5.0");
    assertThat(found(LACKS, view("import jax", GIVEN))).hasSize(1);
    assertThat(found(LACKS, view("import jax"))).isEmpty();
    assertThat(found(LACKS, view("import jax", GIVEN, "JAX_PLATFORMS=cpu"))).isEmpty();
    install("jax-cuda12-plugin", "0.5.0");
    assertThat(only(LACKS, view("import jax"))).contains("opens libcudart.so.12 and libcudnn.so.9");
    assertThat(found(LACKS, view("import jax", "JAX_PLATFORMS=cpu"))).isEmpty();
    assertThat(found(LACKS, view("import jax", "JAX_PLATFORM_NAME=cpu"))).isEmpty();
    String[] step = {
      "SLURM_JOB_ID=7",
      "SLURM_PROCID=0",
      "SLURM_STEP_ID=0",
      "SLURM_STEP_NUM_TASKS=1",
      "SLURM_STEP_NUM_NODES=1"
    };
    assertThat(found(LACKS, view("import jax", step))).isEmpty();
    assertThat(found(LACKS, view("import jax~numpyro.set_platform('cpu')"))).isEmpty();
    arguments = "1.".repeat(5000);
    libraries(SITE + "nvidia/cuda_runtime/lib", "cudart.so.12");
    libraries(SITE + "nvidia/cudnn/lib", "cudnn.so.9");
    assertThat(found(LACKS, view("import jax", GIVEN))).isEmpty();
  }

  @Test
  void aPytorchForCpusIsFineBesideAJaxForGpus() {
    installPytorchForCpus();
    assertThat(found(LACKS, view("import torch", GIVEN)))
        .singleElement()
        .asString()
        .contains("CPUs only");
    Stream.of("jax", "jaxlib", "jax-cuda12-plugin").forEach(name -> install(name, "0.5.0"));
    libraries("/usr/lib", "cudart.so.12 cudnn.so.9");
    assertThat(found(LACKS, view("import torch, jax", GIVEN))).isEmpty();
  }

  @Test
  void tensorflowNeedsTheCudaOfItsRelease() {
    install("tensorflow", "2.12.0");
    libraries("/usr/lib", "cudart.so.11.0 cublas.so.11 cufft.so.10 cusolver.so.11 cusparse.so.11");
    assertThat(found(LACKS, view("import tensorflow", GIVEN)))
        .singleElement()
        .asString()
        .contains("opens libcudnn.so.8,");
    Elf.library("libcudnn.so.8").at(node.lib().resolve("libcudnn.so.8.1.0"));
    node.link("/usr/lib/libcudnn.so.8", "libcudnn.so.8.1.0");
    Fingerprint old = view("import tensorflow", GIVEN);
    assertThat(found(LACKS, old)).isEmpty();
    assertThat(found("requirement-unmet", old))
        .singleElement()
        .asString()
        .contains("cuDNN>=8.6", "8.1.0");
  }

  @Test
  void anOldTensorflowHasAnotherPackageForGpus() {
    install("tensorflow", "2.0.0");
    assertThat(found(LACKS, view("import tensorflow", GIVEN)))
        .singleElement()
        .asString()
        .contains("for CPUs only");
    install("tensorflow_gpu", "2.0.0");
    assertThat(found(LACKS, view("import tensorflow", GIVEN)))
        .singleElement()
        .asString()
        .contains("opens libcudart.so.10.0");
    libraries(
        "/usr/lib", "cudart.so.10.0 cublas.so.10.0 cufft.so.10.0 cusparse.so.10.0 cudnn.so.7");
    assertThat(only(LACKS, view("import tensorflow", GIVEN)))
        .contains("opens libcusolver.so.10.0,");
    libraries("/usr/lib", "cusolver.so.10.0");
    assertThat(found(LACKS, view("import tensorflow", GIVEN))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"False, False, CPUs only", "False, True, ROCm"})
  void tensorflowSaysWhatItWasBuiltFor(String cuda, String rocm, String builtFor) {
    install("tensorflow", "2.17.0");
    node.write(
        SITE + "tensorflow/python/platform/build_info.py",
        "build_info = OrderedDict([('is_cuda_build', %s), ('is_rocm_build', %s)])"
            .formatted(cuda, rocm));
    assertThat(only(LACKS, view("import tensorflow as tf~tf.config.list_physical_devices('GPU')")))
        .startsWith("TensorFlow was built for " + builtFor);
    assertThat(found(LACKS, view("import tensorflow"))).isEmpty();
  }

  @Test
  void tensorflowFindsNvidiasWheelsOnlyThroughItsOwnSearchPath() {
    install("tensorflow", "2.16.1");
    String wheels = SITE + "nvidia/all/lib";
    libraries(
        wheels, "cudart.so.12 cublas.so.12 cufft.so.11 cusolver.so.11 cusparse.so.12 cudnn.so.8");
    String framework = "libtensorflow_framework.so.2";
    Elf.library(framework).runpath("$ORIGIN").at(node.path(SITE + "tensorflow/" + framework));
    assertThat(only(LACKS, view("import tensorflow", GIVEN))).contains("opens libcudart.so.12");
    assertThat(found(LACKS, view("import tensorflow", GIVEN, "LD_LIBRARY_PATH=" + wheels)))
        .isEmpty();
    assertThat(found(LACKS, view("import ctypes~ctypes.CDLL(a)~import tensorflow", GIVEN)))
        .isEmpty();
    Elf.library(framework)
        .runpath("$ORIGIN/../nvidia/all/lib")
        .at(node.path(SITE + "tensorflow/" + framework));
    assertThat(found(LACKS, view("import tensorflow", GIVEN))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          jaxlib | 0.3.22+cuda11.cudnn805 | import jax                       | 1
          jaxlib | 0.1.70+cuda111         | import jax                       | 1
          jaxlib | 0.3.22                 | import jax                       | 0
          numba  | 0.60.0                 | from numba import cuda, njit     | 1
          numba  | 0.60.0                 | from numba import njit           | 0
          pycuda | 2024.1                 | import pycuda.autoinit           | 1
          cuda   | 12.8.0                 | from cuda.bindings import driver | 1
          cuda   | 12.8.0                 | from cuda.bindings import nvrtc  | 0
          cupy   | 13.4.1                 | import cupy                      | 1
          cupy   | 13.4.1                 | try:~ import cupy~except:~ pass  | 0
          """)
  void aPackageThatOpensTheDriverByNameNeedsItToWork(
      String name, String version, String code, int findings) {
    install("jax", "0.3.22");
    install(name, version);
    libraries("/usr/lib", "cudart.so.11.0 cudnn.so.8");
    assertThat(found("driver-mismatch", view(code))).isEmpty();
    node.driver("565.57.01", true);
    assertThat(found("driver-mismatch", view(code))).hasSize(findings);
  }

  @Test
  void numbaTakesTheToolkitsStubForTheDriver() {
    install("numba", "0.60.0");
    StandIns.libcudaStub().at(node.path("/cuda/stubs/libcuda.so"));
    String stubs = "LD_LIBRARY_PATH=/cuda/stubs";
    assertThat(found("stub-library", view("import numba.cuda", stubs))).hasSize(1);
    assertThat(found("stub-library", view("import numba.cuda", stubs, "NUMBA_ENABLE_CUDASIM=1")))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"cupy_cuda13x, 1", "cupy_cuda12x, 0"})
  void cupysWheelNamesTheCudaThatTheDriverMustSupport(String wheel, int findings) {
    installCupy(wheel, "14.0.0");
    assertThat(found("cuda-too-new", view("import cupy"))).hasSize(findings);
  }

  @Test
  void cupyNeedsNvrtc() {
    installCupy("cupy_cuda12x", "13.4.1");
    assertThat(only(LACKS, view("import cupy"))).contains("opens libnvrtc.so.12");
    libraries("/usr/lib", "nvrtc.so.12");
    assertThat(found(LACKS, view("import cupy"))).isEmpty();
  }
}
