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
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** Healthy scripts that look broken, each beside a broken one. A // stands for a line end. */
class ScriptLookAlikesTest {
  private static final String JOB =
      "PATH=/usr/bin HOME=/home/ada PWD=/proj SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_JOB_NUM_NODES=1"
          + " SLURM_SUBMIT_DIR=/proj";

  private static NodeTree node;

  @BeforeAll
  static void makeNode(@TempDir Path top) throws IOException {
    node = new NodeTree(top, "n1").folder("/home/ada/real").folder("/conda/conda-meta");
    Path program = Elf.program("").at(top.resolve("program"));
    for (String file :
        List.of(
            "/usr/bin/bash",
            "/usr/bin/sbatch",
            "/usr/bin/python",
            "/usr/bin/app",
            "/proj/test",
            "/proj/sub/bin/mpirun",
            "/home/ada/bin/mpirun",
            "/other/bin/conda")) {
      Files.createDirectories(node.path(file).getParent());
      Files.copy(program, node.path(file), StandardCopyOption.COPY_ATTRIBUTES);
    }
    Files.createSymbolicLink(node.path("/proj/link"), Path.of("../home/ada/real"));
    node.write("/proj/a.py", "")
        .write("/proj/sub/b.py", "")
        .write("/proj/args.sh", "export LD_LIBRARY_PATH=$1")
        .write("/proj/jobrc", "cd sub")
        .write("/proj/old.sh", "#!/gone")
        .write("/conda/etc/profile.d/conda.sh", "")
        .write("/home/ada/.bashrc", "[ -z \"$PS1\" ] && return\n. /conda/etc/profile.d/conda.sh")
        .write("/home/bo/.condarc", "{envs_dirs: [/envs]}")
        .write("/home/bo/.gitconfig", "[http]\nproxy = http://proxy")
        .write("/home/bo/.wgetrc", "https_proxy = http://proxy")
        .write("/mods/gcc/12.2.lua", "setenv('JAVA_HOME', '/opt')")
        .write("/mods/stack/1.lua", "prepend_path(name, '/more')")
        .write("/usr/lib64/slurm/unused", "")
        .write(
            "/proc/net/route",
            "Iface Destination Gateway Flags RefCnt Use Metric Mask\n"
                + "eth0 0000000A 00000000 0001 0 0 0 0000FFFF\n");
    assertThat(node.path("/proj/old.sh").toFile().setExecutable(true, false)).isTrue();
    Elf.library("libslurmfull.so")
        .strings("22.05.8")
        .at(node.path("/usr/lib64/slurm/libslurmfull.so"));
  }

  private static Fingerprint take(String command, String text, String variables) {
    node.write("/proj/job.sh", "#!/bin/bash\n" + text.replace(" // ", "\n"));
    assertThat(node.path("/proj/job.sh").toFile().setExecutable(true, false)).isTrue();
    Map<String, String> all = new HashMap<>(Views.variables(JOB.split(" ")));
    all.putAll(Views.variables(Objects.requireNonNullElse(variables, "A=1").split(" ")));
    return Probe.take(new Target.InRoot(node.top(), List.of(command.split(" "))), all, false);
  }

  private static Map<String, String> facts(String command, String text, String variables) {
    return Objects.requireNonNull(take(command, text, variables).identity().start()).options();
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "::",
      quoteCharacter = '%',
      textBlock =
          """
          cd sub // python $PWD/b.py :: cd sub // python $PWD/a.py ::
          cd sub // python $OLDPWD/a.py :: cd sub // python $OLDPWD/b.py :: OLDPWD=/usr
          cd sub // export PATH=$PWD/bin:$PATH // mpirun :: export PATH=$PWD/bin:$PATH // mpirun ::
          module load gcc // $JAVA_HOME/bin/java :: $JAVA_HOME/bin/java :: MODULEPATH=/mods JAVA_HOME=/usr
          module load gcc // cd $WORK :: module load gcc // cd $HOME/gone :: MODULEPATH=/mods WORK=/gone
          . /conda/etc/profile.d/conda.sh // conda activate base // $CONDA_PREFIX/bin/a :: $CONDA_PREFIX/bin/a :: CONDA_PREFIX=/conda
          export PATH=$PATH:~/bin // mpirun :: export PATH=$PATH:~/gone // mpirun ::
          export PATH=$PATH:~bo/bin // mpirun :: mpirun ::
          source ~/.secrets 2>/dev/null :: source ~/.secrets ::
          module load cuda &>/dev/null :: module load cuda >/dev/null :: MODULEPATH=/mods
          module purge // module list :: module purge // module load gcc ::
          nvcc --version :: set -e // nvcc --version ::
          source ~/.bashrc :: set -eu // source ~/.bashrc :: HOME=/home/bo
          cd old 2>/dev/null && rm -f a :: cd old && rm -f a ::
          cd todo || exit 0 :: cd todo || exit 1 ::
          A=$(python a.py) // cd made :: A=$(dirname $(pwd) | cut -c1) // cd made ::
          echo "`mkdir made`" // cd made :: echo "`date`" $((1 + 2)) // cd made ::
          env CC=gcc gcc -o made a.c // ./made :: env // ./made ::
          ./test // cd made :: test -d a // cd made ::
          app -V 3 // cd made :: app -V // cd made ::
          conda activate ml :: mpirun :: STACKPRINT_FUNCTIONS=BASH_FUNC_conda()
          mpirun :: nvcc :: STACKPRINT_FUNCTIONS=BASH_FUNC_mpirun()
          wget -nc https://zenodo.org/a :: wget https://zenodo.org/a ::
          curl -s https://zenodo.org/a && echo online :: curl -s https://zenodo.org/a ::
          git remote set-url origin https://github.com/a :: git clone https://github.com/a ::
          git clone https://github.com/a :: mpirun :: HOME=/home/bo
          nvidia-smi >/dev/null && source ./gpu.sh :: cd sub && source ./gpu.sh ::
          [ -f x ] && cat x | mpirun :: cat x | mpirun ::
          if [ ! -d in ]; then exit; fi // cd in :: cd sub || exit // cd in ::
          [ -d in ] || exit 0 // cd in :: [ -d sub ] || exit 1 // cd in ::
          while [ ! -d in ]; do sleep 1; done // cd in :: date // cd in ::
          source ./jobrc // python b.py :: . /conda/etc/profile.d/conda.sh // python b.py ::
          PS1=x // . ~/.bashrc // conda activate ml :: . ~/.bashrc // conda activate ml ::
          . ./jobrc // . /conda/etc/profile.d/conda.sh // conda activate ml :: . /conda/etc/profile.d/conda.sh // conda activate ml ::
          . /conda/etc/profile.d/conda.sh // conda activate ml :: mpirun :: HOME=/home/bo
          PATH=/other/bin // eval "$(conda shell.bash hook)" // conda activate ml :: eval "$(conda shell.bash hook)" // conda activate ml :: CONDA_EXE=/conda/bin/conda
          time -p python a.py :: time -p python b.py ::
          cd link // cd .. // python a.py :: cd link // cd .. // python b.py ::
          mkdir -p ~/real/run // cd link/run :: mkdir -p ~/real/other // cd link/run ::
          PATH=$PATH:./bin // cd $(dirname $0) // mpirun :: cd $(dirname $0) // mpirun ::
          cd real :: cd /real :: CDPATH=/home/ada
          module load gcc/12.2.lua :: module load gcc/13.lua :: MODULEPATH=/mods
          echo > /mods/my // module load my :: mkdir logs // module load my :: MODULEPATH=/mods
          module load stack mpi :: module load gcc mpi :: MODULEPATH=/mods
          echo a > old.sh // ./old.sh :: ./old.sh ::
          """)
  void onlyTheBrokenScriptLacksSomething(String healthy, String broken, String variables) {
    assertThat(facts("./job.sh", healthy, variables)).doesNotContainKey("script-lacks");
    assertThat(facts("./job.sh", broken, variables)).containsKey("script-lacks");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "::",
      textBlock =
          """
          app || echo skipped :: app || exit 1
          B=$(gcc -o app a.c) // app :: B=$(date) // app
          ls /opt && export LD_LIBRARY_PATH=/opt // app :: cd sub && export LD_LIBRARY_PATH=/opt // app
          [ -d /opt ] || exit 0 // app :: [ -d /opt ] || exit 1 // app
          source ./args.sh lib // app :: source ./args.sh // app
          """)
  void aWrapperIsFollowedOnlyIfItsProgramMustRun(String doubtful, String sure) {
    assertThat(take("./job.sh in", doubtful, "A=1").stack().settings().launch().program())
        .isNotEqualTo("/usr/bin/app");
    assertThat(take("./job.sh in", sure, "A=1").stack().settings().launch().program())
        .isEqualTo("/usr/bin/app");
  }

  @Test
  void aWrappersLibraryPathFollowsItsFolderAndItsHome() {
    String script = "cd sub // export LD_LIBRARY_PATH=$PWD/lib:~/lib // app";
    assertThat(take("./job.sh", script, "A=1").stack().settings().toString())
        .contains("/proj/sub/lib:/home/ada/lib");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "::",
      quoteCharacter = '%',
      textBlock =
          """
          sbatch job.sh :: cd $SLURM_SUBMIT_DIR // python a.py :: SLURM_SUBMIT_DIR=/home/ada :: script-lacks ::
          sbatch job.sh :: cd $SLURM_SUBMIT_DIR // python b.py :: A=1 :: script-lacks :: script
          sbatch job.sh :: cd /scratch/$SLURM_JOB_ID :: A=1 :: script-lacks ::
          sbatch job.sh :: singularity exec a.sif :: SLURM_JOB_ID= :: script-lacks ::
          sbatch job.sh :: module load cuda/12 :: SLURM_JOB_ID= MODULEPATH=/mods :: script-lacks ::
          sbatch job.sh :: #SBATCH -o logs/a // app :: A=1 :: output-folder :: missing
          ./job.sh :: #SBATCH -o logs/a // app :: SLURM_JOB_ID= :: output-folder :: missing
          ./job.sh :: #SBATCH -o logs/a // app :: A=1 :: output-folder ::
          bash job.sh :: #SBATCH -o logs/a // app :: SLURM_JOB_ID= :: output-folder ::
          sbatch job.sh :: set -e // #SBATCH --gres=gpu:1 // app :: SLURM_JOB_GPUS=0 :: late-directive :: GPUs
          bash job.sh :: set -e // #SBATCH --gres=gpu:1 // app :: SLURM_JOB_ID= :: late-directive ::
          sbatch job.sh :: app // exit // #SBATCH --gres=gpu:1 :: A=1 :: late-directive ::
          sbatch job.sh :: #SBATCH --mem-per-cpu=2G // date // #SBATCH --mem=4G :: A=1 :: late-directive ::
          """)
  void aScriptIsJudgedAsSlurmWouldStartIt(
      String command, String text, String variables, String fact, String value) {
    assertThat(facts(command, text, variables).get(fact)).isEqualTo(value);
  }
}
