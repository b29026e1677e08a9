package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.internal.probe.Views.found;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Version;
import stackprint.internal.probe.start.LaunchCommand;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** How a command would start, from a node's files to the findings. */
class StartConditionsTest {
  private static final String SITE = "/usr/lib/python3.12/site-packages/";

  @TempDir Path top;
  private NodeTree node;

  @BeforeEach
  void makeNode() {
    node =
        new NodeTree(top.resolve("node"), "n1")
            .gpus(2, "NVIDIA H100 PCIe")
            .driver("570.86.15", true);
    node.driverLibraries("570.86.15")
        .write("/proc/self/status", "Uid:\t4321\t4321\nGid:\t4321\t4321");
    Elf.program("").at(node.path("/usr/bin/python3.12"));
  }

  private void install(String name, String version, String... requires) {
    String folder = SITE + name.replace('-', '_');
    node.write(folder + "/__init__.py", "")
        .write(
            folder + "-" + version + ".dist-info/METADATA",
            "Name: " + name + "\nRequires-Dist: " + String.join("\nRequires-Dist: ", requires));
  }

  private Fingerprint view(String code, String... variables) {
    node.write("/work/train.py", code);
    List<String> command = List.of("/usr/bin/python3.12", "/work/train.py");
    return Probe.take(new Target.InRoot(node.top(), command), Views.variables(variables), false);
  }

  @Test
  void theBoundOnDeepspeedCountsOnlyIfTheJobImportsIt() {
    install("transformers", "4.31.0", "deepspeed (>=0.9.3) ; extra == 'deepspeed'");
    install("deepspeed", "0.8.3");
    assertThat(found("requirement-unmet", view("import transformers"))).isEmpty();
    assertThat(found("requirement-unmet", view("import transformers, deepspeed")))
        .singleElement()
        .asString()
        .contains("needs deepspeed>=0.9.3");
  }

  @Test
  void aModuleIsMissingWhereRealPythonSaysSo() {
    Venv venv = new Venv(top.resolve("venv")).script("import os, absent_module");
    assertThat(venv.run().exit()).isNotZero();
    assertThat(found("module-missing", venv.view(View.PREDICTED)))
        .singleElement()
        .asString()
        .contains("absent_module");

    venv.write("hook.pth", "import sys; sys.modules['absent_module'] = sys");
    venv.run().ok();
    assertThat(found("module-missing", venv.view(View.PREDICTED))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sys.path.append('/proj')                                                      | true
          sys.path.insert(0, '/proj')                                                   | true
          sys.path.append('/lib/mine')                                                  | false
          sys.path.append('/proj/all.zip')                                              | false
          sys.path.append('/proj/' + name)                                              | false
          sys.path.append(f'/proj/{name}')                                              | false
          sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))                | true
          sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))                | false
          sys.path.append(str(Path(__file__).resolve().parents[1]))                     | false
          sys.path.append(os.path.join(os.path.dirname(__file__), '..'))                | false
          sys.path.append(os.path.join(os.path.dirname(__file__), 'src'))               | false
          """)
  void aModuleIsMissingIfTheFoldersThatTheScriptAddsLackItToo(String addition, boolean missing) {
    node.write("/lib/mine/a.py", "").write("/a.py", "");
    assertThat(found("module-missing", view("import sys\n" + addition + "\nimport a")))
        .hasSize(missing ? 1 : 0);
  }

  @ParameterizedTest
  @CsvSource({
    "from tool import part, tool.part",
    "import tool.part, tool.part",
    "import gone, gone"
  })
  void aFileThatRecordListsIsLostWhereRealPythonSaysSo(String code, String module) {
    Venv venv = new Venv(top.resolve("venv")).install("tool", "1.0", "def run(): pass");
    venv.write("tool-1.0.dist-info/RECORD", "tool/__init__.py,,\ntool/part.py,,\ntool/unused.py,,")
        .write("gone-2.0.dist-info/RECORD", "gone/__init__.py,,");
    assertThat(venv.script(code).run().exit()).isNotZero();
    assertThat(found("module-missing", venv.view(View.PREDICTED)))
        .singleElement()
        .asString()
        .contains("imports " + module + ", whose file is missing");

    venv.script("from tool import run\ntry:\n  " + code + "\nexcept ImportError:\n  pass")
        .run()
        .ok();
    assertThat(found("module-missing", venv.view(View.PREDICTED))).isEmpty();
  }

  @Test
  void anImportThatMayNotRunOrMayBeElsewhereIsNotMissing() {
    assertThat(found("module-missing", view("try:\n  import a\nexcept ImportError:\n  pass")))
        .isEmpty();
    assertThat(found("module-missing", view("import sys\nsys.path.append('x')\nimport a")))
        .isEmpty();
    node.write(SITE + "sitecustomize.py", "");
    assertThat(found("module-missing", view("import a"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          torch           | 2.5.1 | torch==2.4.0                        | 1
          torch           | 2.4.1 | torch (==2.4.0)                     | 0
          torch           | 2.3.0 | torch>=2.4; extra == "gpu"          | 0
          torch           | 2.6.0 | torch~=2.1                          | 0
          numpy           | 2.1.0 | numpy<2.0.0,>=1.23                  | 1
          numpy           | 2.2.0 | numpy<2.1.0,>=1.26                  | 0
          numpy           | 1.26  | numpy<2                             | 0
          numpy           | 1.19  | numpy>=1.22; sys_platform == "linux" | 1
          tokenizers      | 0.20  | tokenizers<0.20,>=0.19              | 1
          huggingface-hub | 1.0.1 | huggingface_hub<1.0,>=0.23          | 1
          nvidia-nccl-cu12 | 2.27 | nvidia-nccl-cu12==2.21.5            | 0
          fsspec          | 2025.1 | fsspec[http]<=2024.6               | 0
          """)
  void onlyBoundsThatMatterCount(String name, String version, String requires, int findings) {
    install("tool", "1.0", requires);
    install(name, version);
    assertThat(found("requirement-unmet", view("import tool"))).hasSize(findings);
    assertThat(found("requirement-unmet", view("import os"))).isEmpty();
  }

  @Test
  void theUsersSiteHidesAContainersPackage() {
    install("numpy", "1.26.4");
    String own = "/home/ada/.local/lib/python3.12/site-packages/numpy";
    node.write(own + "/__init__.py", "").write(own + "-2.1.0.dist-info/METADATA", "");
    assertThat(found("requirement-unmet", view("import numpy", "HOME=/home/ada"))).isEmpty();
    node.folder("/.singularity.d");
    assertThat(found("requirement-unmet", view("import numpy", "HOME=/home/ada")))
        .singleElement()
        .asString()
        .contains("numpy 1.26.4");
  }

  @Test
  void aCacheCountsOnlyForThePackageThatKeepsIt() {
    install("triton", "3.1.0");
    node.folder("/home/ada")
        .folder("/scratch")
        .write("/proc/mounts", "a / ext4 rw 0 0\nb /home nfs ro,hard 0 0");
    assertThat(found("path-unusable", view("import triton", "HOME=/home/ada")))
        .singleElement()
        .asString()
        .contains("HOME", "triton");
    assertThat(found("path-unusable", view("import os", "HOME=/home/ada"))).isEmpty();
    assertThat(
            found(
                "path-unusable",
                view("import triton", "HOME=/home/ada", "TRITON_CACHE_DIR=/scratch/new")))
        .isEmpty();
    assertThat(found("path-unusable", view("import triton", "CC=/sw/gcc"))).hasSize(1);
    assertThat(found("path-unusable", view("import os", "TMPDIR=/gone"))).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"noflock, 1", "flock, 0", "localflock, 0"})
  void aCacheOfDataSetsNeedsLocks(String option, int findings) {
    install("datasets", "3.0.0");
    node.folder("/scratch").write("/proc/mounts", "a /scratch lustre rw," + option + " 0 0");
    assertThat(found("path-unusable", view("import datasets", "HF_HOME=/scratch/hf")))
        .hasSize(findings);
  }

  @Test
  void aTemporaryFolderIsTooLongWhereRealPythonFails() throws IOException {
    Venv venv =
        new Venv(top.resolve("v")).script("import multiprocessing\nmultiprocessing.Manager()");
    for (int length : new int[] {75, 76}) {
      Path folder =
          Files.createDirectory(top.resolve("t".repeat(length - top.toString().length() - 1)));
      assertThat(found("path-unusable", venv.view(View.PREDICTED, "TMPDIR=" + folder)))
          .hasSize(length - 75);
      // From 3.13.4, Python falls back to /tmp.
      if (Version.of(venv.release).before("3.13")) {
        assertThat(venv.run("TMPDIR=" + folder).exit()).isEqualTo(length - 75);
      }
    }
  }

  @Test
  void theUserIsHeldAgainstDevicesAndThePasswordFile() throws IOException {
    node.devices("kfd").write("/etc/passwd", "root:x:0:0::/root:/bin/sh");
    assertThat(view("", "USER=ada").identity().start().circumstances())
        .doesNotContain(Circumstance.AMD_DEVICES_DENIED, Circumstance.NAMELESS_USER);
    Files.setPosixFilePermissions(
        node.path("/dev/kfd"), PosixFilePermissions.fromString("rw-rw----"));
    assertThat(view("").identity().start().circumstances())
        .contains(Circumstance.AMD_DEVICES_DENIED, Circumstance.NAMELESS_USER);
    node.write("/etc/nsswitch.conf", "passwd: files sss");
    assertThat(view("").identity().start().has(Circumstance.NAMELESS_USER)).isFalse();
  }

  @Test
  void theCapabilityToLockMemoryLiftsTheLimitButNotInAUserNamespace() {
    node.rdma("mlx5_0", "InfiniBand", "ACTIVE", 400, "28.39.1002").memlock("65536");
    Elf.library("libibverbs.so.1").at(node.lib().resolve("libibverbs.so.1"));
    assertThat(memlockFindings()).isOne();
    node.write("/proc/self/status", "CapEff:\t0000000000004000");
    assertThat(memlockFindings()).isZero();
    node.write("/proc/self/uid_map", "0 4321 1");
    assertThat(memlockFindings()).isOne();
  }

  private long memlockFindings() {
    Fingerprint view = Probe.take(new Target.InRoot(node.top(), List.of()), Map.of(), false);
    return Diagnosis.configured(Config.DEFAULTS)
        .of(Step.of(List.of(view)).asMultiNode())
        .findings()
        .stream()
        .filter(finding -> finding.rule().equals("memlock-low"))
        .count();
  }

  @ParameterizedTest
  @EnumSource(names = {"PREDICTED", "LOADED"})
  void theScriptsMarksAreThoseUnderNoCondition(View view) {
    Venv venv =
        new Venv(top.resolve("venv"))
            .script(
                """
                def main():
                    trainer = L.Trainer(accelerator='gpu',
                                        devices=4, num_nodes=2)  # num_workers=9,
                    torch.cuda.set_device(local_rank % count)
                    if gpu:
                        dist.init_process_group('nccl')
                """);
    assertThat(venv.view(view).identity().start().code())
        .isEqualTo(
            Map.of(
                "trainer",
                "yes",
                "joins-group",
                "yes",
                "devices",
                "4",
                "num-nodes",
                "2",
                "sets-nodes",
                "yes",
                "cuda",
                "yes"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          torchrun --nnodes 2 --rdzv_endpoint=secret:1 a.py --nnodes=9 | {nnodes=2, rdzv-endpoint=yes}
          python3 -m torch.distributed.run --nnodes=1:4 a.py --num_workers 8 | {nnodes=yes, workers=8}
          mpirun ./all_reduce_perf -n 20 | {}
          mpirun --hostfile /h -np 8 ./a | {own-slots=yes, processes=8}
          python3 train.py torchrun --nnodes=2 | {}
          apptainer exec -B /a --nv a.sif torchrun --nnodes 2 a.py | {nnodes=2}
          snakemake -j48 | {workers=48}
          """)
  void onlyCountsAreKeptOfACommand(String command, String options) {
    assertThat(new TreeMap<>(new LaunchCommand(List.of(command.split(" "))).options()))
        .hasToString(options);
  }
}
