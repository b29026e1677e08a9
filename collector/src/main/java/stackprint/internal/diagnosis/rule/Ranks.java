package stackprint.internal.diagnosis.rule;

import java.util.Map;
import stackprint.internal.model.stack.Circumstance;

/**
 * How many processes a step has, as its launcher told them. A count that is not known is 0.
 *
 * @param nodesSeen how many nodes the step is known to have
 */
public record Ranks(NodeGroup node, int nodesSeen) {
  /** A per-rank variable as a number. */
  public int count(String variable) {
    return node.ownValues(variable).stream()
        .filter(value -> value.matches("\\d{1,9}"))
        .mapToInt(Integer::parseInt)
        .max()
        .orElse(0);
  }

  public int nodes() {
    return Math.max(nodesSeen, count("SLURM_STEP_NUM_NODES"));
  }

  /** The tasks that srun or mpirun started on this node. For srun it is the mean, rounded down. */
  public int tasksOnNode() {
    int byMpirun = Math.max(count("OMPI_COMM_WORLD_LOCAL_SIZE"), count("MPI_LOCALNRANKS"));
    if (byMpirun > 0) {
      return byMpirun;
    }
    // What is typed into the shell of srun --pty runs once, however many tasks the step has.
    int bySrun = count("SLURM_STEP_NUM_TASKS") / nodes();
    return bySrun > 1 && node.start().has(Circumstance.STEP_SHELL) ? 1 : bySrun;
  }

  /** The workers that torchrun or a similar launcher started on this node. */
  public int workersOnNode() {
    return count("LOCAL_WORLD_SIZE");
  }

  /** The ranks of the step on all its nodes, by the launcher that counts the most. */
  public int inAll() {
    return Math.max(
        Math.max(world(), count("SLURM_STEP_NUM_TASKS")),
        Math.max(count("OMPI_COMM_WORLD_SIZE"), count("PMI_SIZE")));
  }

  /** Whether the script makes one PyTorch process group of all the tasks of srun or mpirun. */
  public boolean tasksFormGroup() {
    Map<String, String> code = node.start().code();
    boolean byVariable =
        world() > 1 && world() == count("SLURM_STEP_NUM_TASKS") && !code.containsKey("own-world");
    return code.containsKey("joins-group")
        && workersOnNode() == 0
        && inAll() > 1
        && (code.containsKey("world-of-step") || byVariable);
  }

  /** PyTorch's WORLD_SIZE, or else the size that torchrun's options imply. */
  public int world() {
    String machines = node.start().options().getOrDefault("nnodes", "");
    if (machines.matches("\\d{1,4}") && node.inStep() && workersOnNode() > 0) {
      return Integer.parseInt(machines) * workersOnNode();
    }
    String size = node.variables().text("WORLD_SIZE");
    return size.matches("\\d{1,9}") ? Integer.parseInt(size) : 0;
  }
}
