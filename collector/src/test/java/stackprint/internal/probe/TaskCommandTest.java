package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.StartConditions;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** What a command in a batch script would start, and what it would have there. */
class TaskCommandTest extends OnAMadeUpNode {
  private static final String JOB =
      "PATH=/opt/bin:/usr/bin SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_JOB_NUM_NODES=2 SLURM_NTASKS=8"
          + " SLURM_JOB_CPUS_PER_NODE=16(x2) CUDA_VISIBLE_DEVICES=0,1,2,3";

  @BeforeEach
  void makeNode() throws IOException {
    node = new NodeTree(top, "n1").folder("/usr/bin").folder("/bin").folder("/opt/bin");
    for (String name :
        "srun mpirun bash stdbuf taskset torchrun java bwa python3.12 numactl nice"
            .split(" ", -1)) {
      Files.copy(program, node.path("/usr/bin/" + name), StandardCopyOption.COPY_ATTRIBUTES);
    }
    for (String file : List.of("/bin/sh", "/opt/bin/app")) {
      Files.copy(program, node.path(file), StandardCopyOption.COPY_ATTRIBUTES);
    }
    node.write("/proc/self/status", "Cpus_allowed:\tffff");
  }

  /** A ~ in a word stands for a space. */
  private Fingerprint take(String command, String variables) {
    Map<String, String> all = new HashMap<>(Views.variables(JOB.split(" ")));
    all.putAll(Views.variables(variables.split(" ")));
    List<String> words = Stream.of(command.split(" ")).map(word -> word.replace('~', ' ')).toList();
    return Probe.take(new Target.InRoot(node.top(), words), all, false);
  }

  private StartConditions start(String command, String variables) {
    return Objects.requireNonNull(take(command, variables).identity().start());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          srun app                           | A=1 | true
          time -v srun -l -n 4 --mpi pmi2 app | A=1 | true
          srun taskset -c 0-3 app            | A=1 | true
          timeout 2h stdbuf -oL app          | A=1 | true
          bash -c A=1~exec~app~"$A"          | A=1 | true
          bash -c app~$UNSET                 | A=1 | false
          bash -c cd~/x;~app                 | A=1 | false
          bash -c app~$(date)                | A=1 | false
          srun --container-image=x app       | A=1 | false
          srun --export=NONE app             | A=1 | false
          srun app : app                     | A=1 | false
          srun -N 1 app                      | A=1 | true
          srun --gpu-bind=closest app        | A=1 | true
          srun -N 1 torchrun app             | A=1 | false
          env A=2 nice -n 5 numactl -N 0 app | A=1 | true
          nsys profile -o out --stats=true app | A=1 | true
          gdb -batch -ex run --args app      | A=1 | true
          stdbuf --unheard-of app            | A=1 | false
          ibrun -n 4 app                     | A=1 | true
          aprun -n 8 -N 4 -cc depth app      | A=1 | true
          jsrun -n6 -g 1 app                 | A=1 | true
          charmrun +p8 ++local app           | A=1 | true
          flux run -N2 -n 8 app              | A=1 | true
          srun app                           | SLURM_PROCID= | false
          srun app                           | SLURM_PROCID= SLURM_JOB_NODELIST=n[1-2] | true
          srun app                           | SLURM_PROCID= SLURM_JOB_NODELIST=n[2-3] | false
          srun app                           | SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=1 | true
          srun app                           | SLURM_STEP_ID=0 | false
          srun app                           | PYXIS_CONTAINER_IMAGE=x | false
          """)
  void aLayerComesOffOnlyIfWhatItStartsIsCertain(String command, String variables, boolean off) {
    assertThat(
            "/opt/bin/app".equals(take(command, variables).stack().settings().launch().program()))
        .isEqualTo(off);
  }

  @ParameterizedTest
  @CsvSource({
    "app, SLURM_STEP_NUM_TASKS, 8",
    "-n 1 app, SLURM_STEP_NUM_NODES, 1",
    "--ntasks-per-node=1 app, SLURM_STEP_NUM_TASKS, 2",
    "--gpus-per-task=1 app, CUDA_VISIBLE_DEVICES, 0",
    "--gpus-per-task=1 --gpu-bind=none app, CUDA_VISIBLE_DEVICES, '0,1,2,3'",
    "--gres=gpu:a100:2 app, CUDA_VISIBLE_DEVICES, '0,1'"
  })
  void theTasksGetTheStepsVariables(String arguments, String name, String value) {
    assertThat(take("srun " + arguments, "A=1").identity().variables()).containsEntry(name, value);
  }

  @ParameterizedTest
  @CsvSource({
    "app, ClusterName=a, none",
    "app, Include more.conf,",
    "app, MpiDefault=pmix, pmix",
    "--mpi=pmi2 app, MpiDefault=pmix, pmi2"
  })
  void srunOffersThePmiOfItsOptionOrOfSlurmConf(String arguments, String conf, String pmi) {
    node.write("/etc/slurm/slurm.conf", conf);
    assertThat(take("srun " + arguments, "A=1").stack().settings().launch().pmi()).isEqualTo(pmi);
  }

  @Test
  void theInteractiveStepIsNotTheStepOfTheTasks() {
    Fingerprint task =
        take("srun app", "SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=1 SLURM_PTY_PORT=9");
    assertThat(task.identity().variables()).containsEntry("SLURM_STEP_NUM_TASKS", "8");
    assertThat(task.identity().start().has(Circumstance.STEP_SHELL)).isFalse();
  }

  @Test
  void sallocsShellDoesNotShowWhichGpusTheTasksGet() {
    node.write("/etc/slurm/slurm.conf", "GresTypes=gpu");
    Target target = new Target.InRoot(node.top(), List.of("srun", "app"));
    Map<String, String> shell =
        Views.variables(
            "PATH=/opt/bin:/usr/bin SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=1 SLURM_JOB_NODELIST=n1"
                .split(" "));
    assertThat(Probe.take(target, shell, false).identity().variables())
        .containsKey("SLURM_STEP_NUM_TASKS");
    node.folder("/proc/driver/nvidia");
    Fingerprint withGpus = Probe.take(target, shell, false);
    assertThat(withGpus.identity().variables()).doesNotContainKey("SLURM_STEP_NUM_TASKS");
    assertThat(withGpus.stack().settings().launch().program()).endsWith("app");
  }

  @Test
  void aTaskHasItsShareOfTheCpusAndItsOwnNodeRank() {
    assertThat(start("srun app", "A=1").cpus()).isEqualTo(4);
    assertThat(start("srun -c 2 app", "A=1").cpus()).isEqualTo(2);
    assertThat(start("srun bash -c torchrun~--node_rank=$SLURM_NODEID~a.py", "A=1").options())
        .containsEntry("node-rank", "1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          srun taskset -c 0,1 app          | A=1 | same-cpus | 2
          srun --gres=gpu:a100:2 app       | SLURM_JOB_NUM_NODES=1 | step-gpus | 2
          srun --gres=lscratch:100 app     | SLURM_JOB_NUM_NODES=1 | step-gpus |
          srun bash -c taskset~-c~$SLURM_LOCALID~app | A=1 | same-cpus |
          srun gone                        | A=1 | unstartable | missing
          srun ./elsewhere                 | A=1 | unstartable |
          srun app                         | A=1 | unstartable |
          srun app                         | SLURM_CPU_BIND=quiet,mask_cpu:0xF0000 | mask-outside | yes
          srun app                         | SLURM_CPU_BIND=quiet,mask_cpu:0x000F0 | mask-outside |
          srun --cpu-bind=none app         | SLURM_CPU_BIND=quiet,mask_cpu:0xF0000 | mask-outside |
          srun app                         | SLURM_EXPORT_ENV=A=1 | path-lost | yes
          srun --export=A=1 app            | A=1 | path-lost | yes
          srun --export=ALL,A=1 app        | A=1 | path-lost |
          srun --export=NONE bwa           | A=1 | path-lost |
          java -Xmx8g -jar a.jar           | A=1 | heap-mib | 8192
          java -jar a.jar -Xmx8g           | A=1 | heap-mib |
          java -jar a.jar                  | SLURM_MEM_PER_CPU=100 | given-mib | 1600
          bwa mem -t 32                    | A=1 | workers | 32
          app -t 32                        | A=1 | workers |
          app                              | SLURM_NTASKS= SLURM_TASKS_PER_NODE=1(x2) | slurm-slots | 2
          app                              | SLURM_TASKS_PER_NODE=4(x2) | slurm-slots |
          torchrun a.py                    | A=1 | port-taken | 29500
          torchrun --master_port=29501 a.py | A=1 | port-taken |
          torchrun --standalone a.py       | A=1 | port-taken |
          torchrun a.py                    | SLURM_NODEID=1 | port-taken |
          """)
  void theCommandIsSetBesideItsJob(String command, String variables, String fact, String value) {
    node.write("/proc/net/tcp", " 0: 00000000:733C 00000000:0000 0A\n 1: 0100007F:733D 0:0 06");
    assertThat(start(command, variables).options().get(fact)).isEqualTo(value);
  }

  @Test
  void aLimitOnCpuTimeIsSetBesideTheJobsTime() {
    assertThat(start("app", "A=1").options()).doesNotContainKey("cpu-minutes");
    node.write("/proc/self/limits", "Max cpu time              1800     1800     seconds");
    assertThat(start("app", "SLURM_JOB_START_TIME=100 SLURM_JOB_END_TIME=7300").options())
        .containsEntry("cpu-minutes", "30")
        .containsEntry("job-minutes", "120");
  }

  @ParameterizedTest
  @CsvSource({
    "#!/bin/sh, true,",
    "#!/bin/sh, false, not-executable",
    "#!/bin/sh~, true, dos-line-ends",
    "#!/moved/bin/python, true, no-interpreter"
  })
  void theKernelMustBeAbleToStartAScript(String line, boolean executable, String obstacle) {
    node.write("/opt/run", line.replace('~', '\r') + "\ntrue");
    assertThat(node.path("/opt/run").toFile().setExecutable(executable, false)).isTrue();
    assertThat(start("srun /opt/run", "A=1").options().get("unstartable")).isEqualTo(obstacle);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          app        | module load x~app in                           | SCRIPT_STARTS_NO_STEP | true
          app        | # srun app~app in > log 2>&1                   | SCRIPT_STARTS_NO_STEP | true
          app        | ssh n2 app &~app                               | SCRIPT_STARTS_NO_STEP | false
          app        | $LAUNCH app                                    | SCRIPT_STARTS_NO_STEP | false
          app        | bash others.sh~app                             | SCRIPT_STARTS_NO_STEP | false
          app        | other                                          | SCRIPT_STARTS_NO_STEP | false
          app        | stackprint check -- app && A=1 time -p /opt/bin/app | SCRIPT_STARTS_NO_STEP | true
          app        | mpprun /opt/bin/app                            | SCRIPT_STARTS_NO_STEP | false
          app        | APP=/opt/bin/app~stackprint check -- app~./Allrun | SCRIPT_STARTS_NO_STEP | false
          mpirun app | mpirun --bind-to core a &~mpirun --bind-to core b | MPIRUNS_OVERLAP | true
          mpirun app | for i in 1 2; do~mpirun --bind-to core a &~done   | MPIRUNS_OVERLAP | true
          mpirun app | for i in 1 2; do~mpirun --bind-to core a &~wait~done | MPIRUNS_OVERLAP | false
          mpirun app | mpirun --bind-to core a~mpirun --bind-to core b   | MPIRUNS_OVERLAP | false
          mpirun app | mpirun --bind-to none a &~mpirun --bind-to none b | MPIRUNS_OVERLAP | false
          mpirun app | mpirun --bind-to core a &~mpirun --cpu-set 8 --bind-to core b | MPIRUNS_OVERLAP | false
          srun app   | srun -n1 a &~srun -n1 b &~wait                 | SRUNS_QUEUE_UP | true
          srun app   | srun --exact -n1 a &~srun --exact -n1 b &~wait | SRUNS_QUEUE_UP | false
          srun app   | srun $OPTIONS a &~srun $OPTIONS b &~wait       | SRUNS_QUEUE_UP | false
          srun app   | srun a 2>&1 ! tee log &~srun b                 | SRUNS_QUEUE_UP | true
          srun app   | if a; then srun a & else srun b; fi            | SRUNS_QUEUE_UP | false
          srun app   | cat <<E~srun a &~srun b &~E                    | SRUNS_QUEUE_UP | false
          srun app   | srun a &~wait~srun b                           | SRUNS_QUEUE_UP | false
          srun app   | srun a &~pid=$!; wait $pid~srun b              | SRUNS_QUEUE_UP | false
          """)
  void theBatchScriptShowsWhatRunsBeside(
      String command, String script, Circumstance circumstance, boolean holds) {
    node.write(
        "/var/spool/slurmd/job00007/slurm_script",
        "#!/bin/bash\n" + script.replace('~', '\n').replace(" ! ", " | "));
    assertThat(start(command, "SLURM_JOB_NUM_NODES=1 SLURM_JOB_START_TIME=1").has(circumstance))
        .isEqualTo(holds);
  }

  @ParameterizedTest
  @CsvSource({"libslurm.so.36, true", "libslurm.so.35, false", "libslurmfull.so, false"})
  void stepsQueueUpOnlyInASlurmThatIsKnownToBeRecent(String library, boolean queue) {
    node.write("/var/spool/slurmd/job00007/slurm_script", "#!/bin/bash\nsrun a &\nsrun b &\nwait")
        .write("/usr/lib64/" + library, "");
    assertThat(start("srun app", "SLURM_JOB_NUM_NODES=1").has(Circumstance.SRUNS_QUEUE_UP))
        .isEqualTo(queue);
  }

  @Test
  void aStepOnOneNodeGetsItsTasksAsANumber() {
    node.write("/work/a.py", "int(os.environ['SLURM_TASKS_PER_NODE'])");
    String list = "SLURM_TASKS_PER_NODE=4(x2)";
    assertThat(start("srun python3.12 /work/a.py", list).code()).containsKey("list-as-number");
    assertThat(start("srun -n1 python3.12 /work/a.py", list).code()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"libifcoremt.so.5, true", "libgfortran.so.5, false"})
  void intelsFortranKeepsArraysOnTheStack(String runtime, boolean onStack) {
    Path[] libraries =
        Stream.of(runtime, "libnetcdff.so.7")
            .map(name -> Elf.library(name).at(node.path("/opt/lib/" + name)))
            .toArray(Path[]::new);
    Elf.program("").needs(libraries).at(node.path("/opt/bin/model"));
    assertThat(start("model", "A=1").has(Circumstance.GRIDDED_DATA)).isEqualTo(onStack);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          with mp.Pool() as p:~ pass                          | A=1 | process-pool | node
          n = os.cpu_count() - 1~mp.Pool(processes=n)         | A=1 | process-pool | node
          n = os.cpu_count()~n = min(n, 4)~mp.Pool(n)         | A=1 | process-pool |
          mp.Pool(len(os.sched_getaffinity(0)))               | A=1 | process-pool |
          from joblib import cpu_count~mp.Pool(cpu_count())   | A=1 | process-pool |
          N = 16~mp.Pool(N)                                   | A=1 | process-pool | 16
          N = 16~def f(N):~ mp.Pool(N)~f(2)                   | A=1 | process-pool |
          from multiprocessing.dummy import Pool~Pool(64)     | A=1 | process-pool |
          if many:~ mp.Pool()                                 | A=1 | process-pool |
          mp.Pool().map(len, files)                           | A=1 | workers-start-blas |
          mp.Pool().map(lambda a: a @ a, all)~mp.Pool()       | A=1 | workers-start-blas | yes
          mp.get_context('spawn').Pool()                      | A=1 | workers-start-blas | yes
          if many:~ mp.get_context('spawn').Pool()            | A=1 | workers-start-blas |
          np.linalg.svd(a)                                    | A=1 | linear-algebra | yes
          np.linalg.norm(a)                                   | A=1 | linear-algebra |
          Parallel(n_jobs=-1)                                 | A=1 | pool | allowed
          subprocess.run(['srun', x])                         | A=1 | starts-programs | yes
          DataLoader(d, num_workers=os.cpu_count())           | A=1 | pool | node
          torch.set_num_threads(32)                           | A=1 | pool | 32
          ray.init(include_dashboard=False)                   | A=1 | ray-for-node | yes
          from tiles import make~make.run()                   | A=1 | ray-for-node | yes
          from tiles import make                              | A=1 | ray-for-node |
          ray.init(num_cpus=2)~from tiles import make~make.run() | A=1 | ray-for-node |
          ray.init('auto')                                    | A=1 | ray-for-node |
          ray.init()                                          | RAY_ADDRESS=n1:6379 | ray-for-node |
          int(os.getenv('SLURM_CPUS_PER_TASK'))               | A=1 | unset-of-slurm | SLURM_CPUS_PER_TASK
          int(os.getenv('SLURM_CPUS_PER_TASK', 1))            | A=1 | unset-of-slurm |
          if 'SLURM_JOB_ID' in os.environ:~ os.environ['SLURM_GPUS'] | A=1 | unset-of-slurm | SLURM_GPUS
          if 'PBS_JOBID' in os.environ:~ os.environ['SLURM_GPUS']    | A=1 | unset-of-slurm |
          if a:~ os.environ['SLURM_GPUS']                     | A=1 | may-read-of-slurm | SLURM_GPUS
          try:~ os.environ['SLURM_GPUS']~except KeyError:~ pass | A=1 | may-read-of-slurm |
          int(os.environ['SLURM_JOB_CPUS_PER_NODE'])          | A=1 | list-as-number | SLURM_JOB_CPUS_PER_NODE
          int(os.environ['SLURM_JOB_CPUS_PER_NODE'])          | SLURM_JOB_CPUS_PER_NODE=4 | list-as-number |
          int(os.environ['SLURM_JOB_CPUS_PER_NODE'].split('(')[0]) | A=1 | list-as-number |
          matplotlib.use('TkAgg')~plt.plot(a)                 | A=1 | needs-display | yes
          matplotlib.use('TkAgg')~plt.plot(a)                 | DISPLAY=:0 | needs-display |
          matplotlib.use('Agg')                               | A=1 | needs-display |
          matplotlib.use('TkAgg')~if show:~ plt.plot(a)       | A=1 | needs-display |
          import tensorflow                                   | A=1 | tensorflow-alone | yes
          import tensorflow, horovod                          | A=1 | tensorflow-alone |
          import jax~jax.distributed.initialize()             | A=1 | jax-alone |
          dist.init_process_group('nccl')                     | A=1 | joins-by-variables | yes
          dist.init_process_group('nccl', store=s)            | A=1 | joins-by-variables |
          pass                                                | PYTHONHOME=/old | wrong-python-home | yes
          pass                                                | PYTHONHOME=/usr | wrong-python-home |
          pass                                                | PYTHONPATH=/old/lib/python2.7 | library-of-python | 2.7
          pass                                                | PYTHONPATH=/old/lib/python2.7/site-packages | library-of-python |
          pass                                                | A=1 | script-missing |
          """)
  void theScriptIsSetBesideItsJob(String code, String variables, String mark, String value) {
    String site = "/usr/lib/python3.12/site-packages/";
    node.write("/old/lib/python2.7/os.py", "")
        .write(site + "tiles-1.dist-info/METADATA", "Name: tiles")
        .write(site + "tiles/__init__.py", "")
        .write(site + "tiles/make.py", "def run():\n  ray.init()")
        .write("/work/a.py", "import multiprocessing as mp\n" + code.replace('~', '\n'));
    assertThat(start("python3.12 /work/a.py", variables).code().get(mark)).isEqualTo(value);
  }

  @Test
  void srunMayYetSetTheVariablesOfItsPmi() {
    node.write("/work/a.py", "os.environ['PMI_RANK']");
    assertThat(start("python3.12 /work/a.py", "A=1").code()).containsKey("unset-of-mpirun");
    assertThat(start("srun python3.12 /work/a.py", "A=1").code()).isEmpty();
  }

  @Test
  void aScriptThatIsNotThereIsNoted() {
    assertThat(start("python3.12 /gone.py", "A=1").code()).containsKey("script-missing");
    assertThat(start("python3.12 elsewhere.py", "A=1").code()).doesNotContainKey("script-missing");
  }
}
