package stackprint.internal.probe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.StartConditions;
import stackprint.internal.model.stack.UnusablePath;
import stackprint.testing.NodeTree;

/** What a script or a program needs of its node before it starts. A ~ stands for a line end. */
class StartNeedsTest extends OnAMadeUpNode {
  private static final String JOB =
      "PATH=/usr/bin HOME=/home/ada SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_JOB_NUM_NODES=1 SLURM_SUBMIT_DIR=/proj";
  private static final String ROUTES =
      "Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 0000000A 00000000 0001 0 0 0 0000FFFF\n";
  private static final String SITE = "/usr/lib/python3.12/site-packages/";

  @BeforeEach
  void makeNode() throws IOException {
    node = new NodeTree(top, "n1").folder("/usr/bin").folder("/bin").folder("/proj/data");
    for (String name :
        List.of("bash", "dash", "srun", "java", "Rscript", "nextflow", "python3.12")) {
      Files.copy(program, node.path("/usr/bin/" + name), StandardCopyOption.COPY_ATTRIBUTES);
    }
    Files.createSymbolicLink(node.path("/bin/sh"), Path.of("../usr/bin/dash"));
    node.write("/proc/net/route", ROUTES)
        .write("/proc/net/tcp", " 0: 0100007F:177A 00000000:0000 0A")
        .write("/proc/mounts", "a /none lustre rw 0 0\nb /local lustre rw,localflock 0 0")
        .folder("/none")
        .folder("/local");
  }

  private StartConditions start(String command, String variables) {
    Map<String, String> all = new HashMap<>(Views.variables(JOB.split(" ")));
    all.putAll(Views.variables(variables.split(" ")));
    Target target = new Target.InRoot(node.top(), List.of(command.split(" ")));
    return Objects.requireNonNull(Probe.take(target, all, false).identity().start());
  }

  private Map<String, String> ofScript(String text, String variables) {
    String whole = text.startsWith("#!") ? text : "#!/bin/bash~" + text;
    node.write("/proj/job.sh", whole.replace('~', '\n'));
    return start("/proj/job.sh", variables).options();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          module load gcc                          ; A=1 ; module-command
          `#!/bin/bash -l~module load gcc`; A=1 ;
          . /etc/profile~module load gcc           ; A=1 ;
          module load gcc                          ; BASH_ENV=/etc/site.sh ;
          `#!/bin/sh~module load gcc`; MODULEPATH=/mods ; module-command
          module load gcc                          ; LMOD_CMD=/gone/lmod ; module-program
          module load gcc gcc/12 cc                ; MODULEPATH=/mods ;
          module purge~ml gcc/13                   ; MODULEPATH=/mods ; module
          module load gcc tool                     ; MODULEPATH=/mods ; module
          module load site tool                    ; MODULEPATH=/mods ;
          module use /more~module load tool        ; MODULEPATH=/mods ;
          module restore~module load tool          ; MODULEPATH=/mods ;
          module load tool || module load gcc      ; MODULEPATH=/mods ;
          module load $TOOL                        ; MODULEPATH=/mods ;
          source venv/bin/activate                 ; A=1 ; sourced-file
          source $SETUP~mpirun a                   ; A=1 ;
          [ -f a.sh ] && source ./a.sh             ; A=1 ;
          tar xf a.tar~source venv/bin/activate    ; A=1 ;
          echo A=1 > a.sh~source ./a.sh            ; A=1 ;
          `#!/bin/sh~source /etc/profile`; A=1 ; bash
          conda activate ml                        ; A=1 ; conda-function
          source $HOME/.bashrc~conda activate ml   ; A=1 ; conda-function
          conda activate ml                        ; LOADEDMODULES=miniforge/24 ;
          eval "$(conda shell.bash hook)"~conda activate ml ; CONDA_EXE=/conda/bin/conda ;
          eval "$(conda shell.bash hook)"~conda activate dl ; CONDA_EXE=/conda/bin/conda ; environment
          source /conda/bin/activate dl            ; A=1 ; environment
          source /conda/bin/activate dl            ; CONDA_ENVS_PATH=/envs ;
          cd results || exit                       ; A=1 ; folder
          cd data                                  ; A=1 ;
          mkdir -p results/1~cd results            ; A=1 ;
          mkdir -p $OUT~cd results                 ; A=1 ;
          `#SBATCH -n 1~cd /scratch/ada`            ; SLURM_JOB_ID= ;
          mpirun a                                 ; A=1 ; program
          module load gcc~mpirun a                 ; MODULEPATH=/mods ;
          mpirun() {~echo~}~mpirun a               ; A=1 ;
          srun -n 1 ./app                          ; A=1 ; program
          srun --container-image=x ./app           ; A=1 ;
          cd data~python3.12 job.py                ; A=1 ; script
          python3.12 job.py                        ; A=1 ;
          ./job.py                                 ; A=1 ; not-executable
          wget https://zenodo.org/a                ; A=1 ; route
          wget https://zenodo.org/a                ; https_proxy=http://proxy ;
          wget https://mirror.site/a               ; A=1 ;
          """)
  void aScriptLacksOnlyWhatIsSurelyNotThere(String script, String variables, String lack) {
    node.write("/mods/gcc/12.2.lua", "setenv('CC', 'gcc')")
        .write("/mods/site/1", "#%Module\nprepend-path MODULEPATH /more")
        .write("/mods/.modulerc", "#%Module\nmodule-alias cc gcc/12.2")
        .write("/more/tool/1", "#%Module")
        .write("/etc/profile", "")
        .write("/home/ada/.bashrc", "case $- in\n*i*) ;;\n*) return;;\nesac\n. /conda/conda.sh")
        .write("/conda/bin/activate", "")
        .write("/proj/job.py", "")
        .folder("/conda/conda-meta")
        .folder("/conda/envs/ml");
    assertThat(ofScript(script, variables).get("script-lacks")).isEqualTo(lack);
  }

  @Test
  void onlyTheLineOfAMissingProgramIsRecorded() {
    assertThat(ofScript("date~./secret-plan", "A=1"))
        .containsEntry("script-line", "3")
        .containsEntry("script-name", "its program");
  }

  @ParameterizedTest
  @CsvSource({
    "date~#SBATCH --gres=gpu:1, A=1, GPUs",
    "date~#SBATCH --gres=gpu:1, SLURM_JOB_GPUS=0,",
    "#SBATCH --gres=gpu:1~date, A=1,",
    "date~##SBATCH --gres=gpu:1, A=1,",
    "cat > next <<E~#SBATCH --gres=gpu:1~E, A=1,"
  })
  void slurmIgnoresARequestAfterACommand(String script, String variables, String ignored) {
    node.write(
        "/var/spool/slurmd/job00007/slurm_script", ("#!/bin/bash~" + script).replace('~', '\n'));
    assertThat(start("python3.12", variables).options().get("late-directive")).isEqualTo(ignored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          tk.Tk()                                 | DISPLAY=localhost:12.0 | stale-display | yes
          tk.Tk()                                 | DISPLAY=localhost:10.0 | stale-display |
          tk.Tk()                                 | DISPLAY=:99 | stale-display |
          plt.plot(a)                             | DISPLAY=localhost:12.0 | stale-display |
          plt.plot(a)   | MPLBACKEND=module://matplotlib_inline.backend_inline | inline-back-end | yes
          mpl.use('Agg')~plt.plot(a) | MPLBACKEND=module://matplotlib_inline.backend_inline | inline-back-end |
          M.from_pretrained('org/new')            | A=1 | uncached-model | unrouted
          M.from_pretrained('org/new')            | HF_HUB_OFFLINE=1 | uncached-model | offline
          M.from_pretrained('org/new')            | HTTPS_PROXY=http://proxy | uncached-model |
          M.from_pretrained('org/old')            | A=1 | uncached-model |
          M.from_pretrained('data/new')           | A=1 | uncached-model |
          M.from_pretrained('org/new', cache_dir=d) | A=1 | uncached-model |
          if a:~ M.from_pretrained('org/new')     | A=1 | uncached-model |
          snapshot_download('org/new', local_dir='w') | A=1 | uncached-model |
          snapshot_download('org/new-' + size)    | A=1 | uncached-model |
          os.makedirs('out/final')~M.from_pretrained('out/final') | A=1 | uncached-model |
          load_dotenv()~wandb.init()              | A=1 | reports-online |
          wandb.login(host=site)~wandb.init()     | A=1 | reports-online |
          wandb.init(project='a')                 | WANDB_CONFIG_DIR=/proj | reports-online |
          sqlite3.connect('/local/a.db')~sqlite3.connect(own).commit() | SLURM_ARRAY_TASK_ID=1 | database-locks |
          wandb.init(project='a')                 | A=1 | reports-online | yes
          wandb.init(mode='offline')              | A=1 | reports-online |
          wandb.init(project='a')                 | WANDB_MODE=offline | reports-online |
          sqlite3.connect('/none/a.db')           | A=1 | database-locks | none
          sqlite3.connect('/proj/a.db')           | A=1 | database-locks |
          sqlite3.connect('/local/a.db').commit() | SLURM_ARRAY_TASK_ID=1 | database-locks | local
          sqlite3.connect('/local/a.db').commit() | A=1 | database-locks |
          sqlite3.connect('/local/a.db')          | SLURM_ARRAY_TASK_ID=1 | database-locks |
          import transformers~M.from_pretrained('gpt2')~T.from_pretrained('gpt2') | A=1 | uncached-model | unrouted
          import transformers~M.from_pretrained('t5-base') | A=1 | uncached-model |
          import transformers~M.from_pretrained('checkpoint-500') | A=1 | uncached-model |
          import transformers~m.save('gpt2')~M.from_pretrained('gpt2') | A=1 | uncached-model |
          import transformers~M.from_pretrained('gpt2') | TRANSFORMERS_CACHE=/hashed | uncached-model |
          import paddlenlp~M.from_pretrained('gpt2') | A=1 | uncached-model |
          import sentence_transformers~SentenceTransformer('all-MiniLM-L6-v2') | A=1 | uncached-model | unrouted
          QApplication(sys.argv)                  | A=1 | needs-display | yes
          QApplication(sys.argv)                  | QT_QPA_PLATFORM=offscreen | needs-display |
          QApplication(['a', '-platform', kind])  | A=1 | needs-display |
          os.environ['QT_QPA_PLATFORM'] = kind~QApplication([]) | A=1 | needs-display |
          create_study(storage='sqlite:////none/a.db') | A=1 | database-locks | none
          create_study(storage='sqlite:////proj/a.db') | A=1 | database-locks |
          create_study(storage='sqlite:///:memory:') | PWD=/none | database-locks |
          create_study(storage='mysql://a/b') # storage='sqlite:////none/a.db') | A=1 | database-locks |
          create_study(storage='sqlite:////local/a.db') | SLURM_ARRAY_TASK_ID=1 | database-locks | local
          create_study(storage='sqlite:////local/a.db') | A=1 | database-locks |
          create_study(storage=f'sqlite:////local/{n}.db') | SLURM_ARRAY_TASK_ID=1 | database-locks |
          create_study(storage='sqlite:////local/run_1/a.db') | SLURM_ARRAY_TASK_ID=1 | database-locks |
          if a:~ jax.distributed.initialize()     | A=1 | jax-may-initialize | yes
          jax.distributed.initialize(**given)     | A=1 | jax-may-initialize |
          def f():~ mp.Manager()                  | A=1 | may-start-manager | yes
          def f():~ jobs.Manager()                | A=1 | may-start-manager |
          requests.get(url)                       | A=1 | waits-for-network | yes
          """)
  void aPythonProgramNeedsMoreThanItsPackages(
      String code, String variables, String mark, String value) {
    node.folder("/home/ada/.cache/huggingface/hub/models--org--old")
        .folder("/home/ada/.cache/huggingface/hub/models--google-t5--t5-base")
        .folder("/local/run_1")
        .write("/hashed/" + "a".repeat(64) + ".json", "")
        .write("/proj/a.py", code.replace('~', '\n'));
    assertThat(start("python3.12 /proj/a.py", variables).code().get(mark)).isEqualTo(value);
  }

  @Test
  void aModelInTheCommandCountsIfItIsLoadedAndThereIsNoRoute() {
    String command = "python3.12 /proj/a.py --model_name_or_path=org/new";
    for (String code :
        List.of(
            "client.ask(args.model) # like from_pretrained",
            "M.from_pretrained('/data/a')\nclient.ask(args.model)",
            "M.from_pretrained(os.path.join('/models', args.model))")) {
      node.write("/proj/a.py", code);
      assertThat(start(command, "A=1").code()).doesNotContainKey("uncached-model");
    }
    node.write("/proj/a.py", "M.from_pretrained(args.model)");
    assertThat(start(command, "A=1").code()).containsKey("uncached-model");
    node.write("/proc/net/route", ROUTES + "eth0 00000000 FE00000A 0003 0 0 0 00000000");
    assertThat(start(command, "A=1").code()).doesNotContainKey("uncached-model");
  }

  @ParameterizedTest
  @CsvSource({
    "2.2.2, backend : Qt5Agg, true",
    "2.2.2, backend : Agg, false",
    "3.3.4, #, true",
    "3.9.0, #, false"
  })
  void anOldMatplotlibTrustsTheDisplay(String release, String setting, boolean opens) {
    node.write(SITE + "matplotlib-" + release + ".dist-info/METADATA", "Name: matplotlib")
        .write(SITE + "matplotlib/mpl-data/matplotlibrc", setting)
        .folder(SITE + "PyQt5")
        .write("/proj/a.py", "plt.plot(a)");
    Map<String, String> marks = start("python3.12 /proj/a.py", "DISPLAY=localhost:12.0").code();
    assertThat(marks.containsKey("stale-display")).isEqualTo(opens);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          cl <- makeCluster(detectCores() - 1)                   | node
          n <- detectCores()~mclapply(a, f, mc.cores = n)        | node
          n <- detectCores()~n <- min(n, 4)~makeCluster(n)       |
          if (a) {~ makeCluster(detectCores())~}                 |
          """)
  void rCountsTheWholeNode(String code, String pool) {
    node.write("/proj/a.R", code.replace('~', '\n'));
    assertThat(start("Rscript /proj/a.R", "A=1").code().get("pool")).isEqualTo(pool);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          def main():~ plt.figure()                        | true
          mpl.use('Agg')~def main():~ plt.figure()         | false
          def main():~ if a:~  plt.figure()                | false
          def main():~ pass~def report():~ plt.figure()    | false
          """)
  void anInstalledCommandMayOpenAWindow(String code, boolean opens) {
    node.write(SITE + "matplotlib-2.2.2.dist-info/METADATA", "Name: matplotlib")
        .write(SITE + "matplotlib/mpl-data/matplotlibrc", "backend : Qt5Agg")
        .write(SITE + "tool/__init__.py", "")
        .write(SITE + "tool/cli.py", code.replace('~', '\n'))
        .write("/usr/bin/tool", "from tool.cli import main\nsys.exit(main())");
    Map<String, String> marks = start("python3.12 /usr/bin/tool", "A=1").code();
    assertThat(marks.containsKey("needs-display")).isEqualTo(opens);
  }

  @ParameterizedTest
  @CsvSource({
    "/proj/run.sh a, not-executable",
    "bash /proj/run.sh,",
    "sbatch /proj/run.sh,",
    "chmod +x /proj/*.sh~/proj/run.sh,",
    "/proj/run.sh || bash /proj/run.sh,",
    "[ -x /proj/run.sh ] && /proj/run.sh,"
  })
  void aFileMustBeExecutableOnlyIfTheJobStartsIt(String script, String obstacle) {
    node.write("/proj/run.sh", "#!/bin/sh\ndate")
        .write(
            "/var/spool/slurmd/job00007/slurm_script",
            ("#!/bin/bash~" + script).replace('~', '\n'));
    assertThat(start("/proj/run.sh", "A=1").options().get("unstartable")).isEqualTo(obstacle);
  }

  @Test
  void anRScriptShowsItsUseOfCores() {
    node.write("/proj/a.R", "sampling(model, cores = 3)").write("/proj/b.R", "f(cores = 1)");
    assertThat(start("Rscript /proj/a.R", "A=1").code()).containsKey("asks-for-cores");
    assertThat(start("Rscript /proj/b.R", "A=1").code()).doesNotContainKey("asks-for-cores");
  }

  @Test
  void blankLinesDoNotHideAPoolOfR() {
    node.write("/proj/a.R", "n <- detectCores()" + "\n".repeat(60_000) + "makeCluster(n)");
    assertThat(start("Rscript /proj/a.R", "A=1").code()).containsEntry("pool", "node");
  }

  @Test
  void aJarNeedsTheJavaOfItsMainClass() throws IOException {
    node.write("/usr/release", "JAVA_VERSION=\"1.8.0_392\"");
    try (ZipOutputStream jar =
        new ZipOutputStream(Files.newOutputStream(node.path("/proj/a.jar")))) {
      jar.putNextEntry(new ZipEntry("META-INF/MANIFEST.MF"));
      jar.write("Main-Class: a.Main\n".getBytes(UTF_8));
      jar.putNextEntry(new ZipEntry("a/Main.class"));
      jar.write(new byte[] {(byte) 0xca, (byte) 0xfe, (byte) 0xba, (byte) 0xbe, 0, 0, 0, 61});
    }
    assertThat(start("java -jar /proj/a.jar", "A=1").options())
        .containsEntry("java", "8")
        .containsEntry("java-needed", "17");
    assertThat(start("java -cp . B -jar /proj/a.jar", "A=1").options())
        .doesNotContainKey("java-needed");
    node.write("/proj/a.jar", "not a jar, though it is long enough for one");
    assertThat(start("java -jar /proj/a.jar", "A=1").options()).doesNotContainKey("java-needed");
  }

  @Test
  void javaReservesRoomForClassesUnlessToldOtherwise() {
    assertThat(start("java -Xmx3g Main", "A=1").options()).containsEntry("reserved-mib", "4096");
    assertThat(start("java -Xmx3g -XX:MaxMetaspaceSize=128m Main", "A=1").options())
        .doesNotContainKey("reserved-mib");
  }

  @Test
  void nextflowLocksAFileInItsWorkingFolder() {
    assertThat(start("nextflow run", "PWD=/none").paths())
        .map(UnusablePath::variable)
        .contains("PWD");
    assertThat(start("nextflow run", "PWD=/local").paths())
        .map(UnusablePath::variable)
        .doesNotContain("PWD");
  }
}
