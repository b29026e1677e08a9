package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Identity;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** What a launcher asks for, and what its job has. */
class StepRequestTest {
  private static final String JOB =
      "SLURM_JOB_ID=1 SLURM_PROCID=0 SLURM_JOB_NODELIST=n[1-3] SLURM_JOB_CPUS_PER_NODE=8(x2),4 ";

  @TempDir Path top;
  private NodeTree node;

  @BeforeEach
  void makeNode() {
    node = new NodeTree(top, "n1");
    Elf.program("").at(node.path("/usr/bin/srun"));
  }

  private Identity identity(String command, String variables) {
    Target target = new Target.InRoot(node.top(), List.of(("/usr/bin/" + command).split(" ")));
    return Probe.take(target, Views.variables(variables.split(" ")), false).identity();
  }

  private Map<String, String> options(String command, String variables) {
    return Objects.requireNonNull(identity(command, variables).start()).options();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -N4 a                             | A=1 | step-nodes | 4
          --mpi pmi2 --nodes=4-8 a          | A=1 | step-nodes | 4
          -N 4 -n 2 a                       | A=1 | step-nodes | 2
          a -N 4                            | A=1 | step-nodes |
          -N 4 --jobid=9 a                  | A=1 | step-nodes |
          -N 4 a : -N 1 b                   | A=1 | step-nodes |
          -N 4 a                            | SLURM_HET_SIZE=2 | step-nodes |
          -l -n 8 -c 4 a                    | A=1 | step-cpus | 32
          -n 8 a                            | A=1 | job-cpus | 20
          -n 64 --overcommit a              | A=1 | step-cpus |
          -w n1,n1 a                        | A=1 | distinct-nodes | 1
          -w n1,n2 a                        | A=1 | distinct-nodes |
          -w n1,n1 -m arbitrary a           | A=1 | distinct-nodes |
          --nodelist=n[3-5] a               | A=1 | nodes-outside | 2
          --nodelist=n[2-3] a               | A=1 | nodes-outside |
          --nodelist=./hosts a              | A=1 | nodes-outside |
          --nodelist=n[3- a                 | A=1 | nodes-outside |
          --gres=gpu:a100:2 a               | A=1 | gpus-outside | yes
          --gpus-per-task 1 a               | A=1 | gpus-outside | yes
          --nodelist=n1.example.org a       | A=1 | nodes-outside |
          --gres=gpu:a100:4 a               | SLURM_JOB_NUM_NODES=1 | step-gpus | 4
          --gres=gpu:4 a                    | SLURM_JOB_NUM_NODES=2 | step-gpus |
          --gres=gpu:0 a                    | A=1 | gpus-outside |
          --gres=gpu:1 a                    | SLURM_JOB_GPUS=0 | gpus-outside |
          --gres=gpu:1 a                    | SLURM_STEP_ID=0 | gpus-outside |
          """)
  void srunsOptionsAreCounted(String arguments, String variables, String fact, String value) {
    assertThat(options("srun " + arguments, JOB + variables).get(fact)).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_CPUS_ON_NODE=4, false, part",
    "SLURM_CPUS_ON_NODE=32, false, whole",
    "SLURM_CPUS_ON_NODE=4 SLURM_JOB_GPUS=0, false,",
    "SLURM_CPUS_ON_NODE=4 CUDA_VISIBLE_DEVICES=0, false,",
    "SLURM_CPUS_ON_NODE=4, true,"
  })
  void withNoSlurmConfTheJobsShareOfTheNodeIsNoted(String variables, boolean conf, String share) {
    node.write("/sys/devices/system/cpu/online", "0-63");
    if (conf) {
      node.write("/etc/slurm/slurm.conf", "ClusterName=a");
    }
    assertThat(options("srun a", JOB + variables).get("share-without-gpu")).isEqualTo(share);
  }

  @ParameterizedTest
  @CsvSource({
    "orterun, mpiexec.hydra, OMPI_COMM_WORLD_SIZE",
    "mpirun.openmpi, mpiexec.hydra, OMPI_COMM_WORLD_SIZE",
    "mpiexec.hydra, ompi_info, PMI_SIZE",
    "mpirun.mpich, ompi_info, PMI_SIZE"
  })
  void mpirunIsKnownByItsFileAndNotByItsNeighbour(String file, String neighbour, String variable) {
    Elf.program("").at(node.path("/usr/bin/" + file));
    Elf.program("").at(node.path("/usr/bin/app"));
    node.write("/usr/bin/" + neighbour, "").link("/usr/bin/mpirun", file);
    assertThat(identity("mpirun --bind-to=core -np 2 /usr/bin/app", "A=1").variables())
        .hasSize(2)
        .containsEntry(variable, "2");
  }
}
