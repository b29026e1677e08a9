package stackprint.internal.probe.program;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobSettings;

/** The variables that a Python program needs from its launcher, and how its ranks meet. */
final class VariableMarks {
  private static final String OF_TORCHRUN =
      "RANK|LOCAL_RANK|WORLD_SIZE|LOCAL_WORLD_SIZE|MASTER_ADDR|MASTER_PORT";
  private static final String OF_SLURM =
      "SLURM_(?:NTASKS|NPROCS|NTASKS_PER_NODE|CPUS_PER_TASK|ARRAY_TASK_ID|GPUS|GPUS_PER_NODE"
          + "|GPUS_PER_TASK|GPUS_ON_NODE|JOB_GPUS|MEM_PER_NODE|MEM_PER_CPU"
          + "|ARRAY_(?:JOB_ID|TASK_(?:COUNT|MIN|MAX))|CPUS_PER_GPU|STEP_(?:NODELIST|NUM_TASKS|NUM_NODES))";
  private static final String OF_MPIRUN =
      "OMPI_COMM_WORLD_(?:LOCAL_)?(?:RANK|SIZE)|PMI_(?:RANK|SIZE)";
  private static final Pattern READ =
      Pattern.compile(
          "(?:(?<!del os\\.)environ\\[|\\bint\\(os\\.(?:getenv|environ\\.get)\\()\"("
              + String.join("|", OF_TORCHRUN, OF_SLURM, OF_MPIRUN)
              + ")\"(?:\\](?! ?=[^=])|\\)\\))");

  /** On several nodes, Slurm writes these as lists, such as 4(x2). */
  private static final Pattern READS_LIST =
      Pattern.compile(
          "\\bint\\(os\\.(?:environ\\[|getenv\\(|environ\\.get\\()"
              + "\"(SLURM_(?:TASKS_PER_NODE|JOB_CPUS_PER_NODE))\"(?:, ?\"?\\d+\"?)?[\\])]\\)");

  /** With no init_method or store, the group is set up from the variables. */
  private static final Pattern JOINS_GROUP =
      Pattern.compile(
          "\\binit_process_group\\((?!.*(init_method(?! ?= ?\"env\")|store|\\*)) ?(backend ?= ?)?\"(nccl|gloo)\""
              + " ?(,? ?\\)|, ?\\w+ ?=)");

  private static final String MASTER = "\"MASTER_ADDR\"";
  private static final Pattern DEFAULTS_TO_LOCALHOST =
      Pattern.compile(
          "environ(\\.setdefault|\\[%1$s] ?= ?os\\.(environ\\.get|getenv))\\(%1$s, ?\"localhost\"\\)"
              .formatted(MASTER));
  private static final Pattern PICKS_PORT =
      Pattern.compile(
          "(?i)environ\\[\"MASTER_PORT\"] ?=.*((free|open|unused)_?port|randint)\\w*\\(");

  /** These packages can set torchrun's variables, or start the script again with them. */
  private static final List<String> SET_VARIABLES =
      List.of(
          """
          deepspeed submitit lightning pytorch_lightning lightning_fabric accelerate ray dotenv
          idr_torch mmcv mmengine ignite colossalai composer transformers hydra ezpz physicsnemo
          modulus nemo smdistributed torch_xla oneccl_bindings_for_pytorch
          """
              .split("\\s"));

  private final Python python;
  private final Imports imports;
  private final OwnCode code;
  private final Map<String, String> marks = new HashMap<>();

  VariableMarks(Python python, Imports imports, OwnCode code) {
    this.python = python;
    this.imports = imports;
    this.code = code;
  }

  /** The marks for variables that the code reads. */
  Map<String, String> ofNeeds() {
    if (!python.job().variable("SLURM_JOB_ID").isEmpty() && !imports.changesPath()) {
      addUnsetVariables();
    }
    List<String> sure = code.sure();
    if (sure.stream().anyMatch(JOINS_GROUP.asPredicate())
        && !code.mentions("\"MASTER_PORT\"")
        && !code.maySetAnyVariable()) {
      marks.put("joins-by-variables", "yes");
    }
    if (sure.stream().anyMatch(text -> text.contains("jax.distributed.initialize()"))) {
      unsetOfJax().ifPresent(name -> marks.put("unset-of-jax", name));
    }
    return marks;
  }

  /** The marks for an address or a port that the code chooses itself. */
  Map<String, String> ofRendezvous() {
    Map<String, String> found = new HashMap<>();
    List<String> sure = code.sure();
    if (imports.changesPath() || !Collections.disjoint(imports.mentioned(), SET_VARIABLES)) {
      return found;
    }
    if (sure.stream().anyMatch(DEFAULTS_TO_LOCALHOST.asPredicate()) && !code.maySetAnyVariable()) {
      found.put("master-defaults-to-localhost", "yes");
    }
    // Ranks agree on a port if one of them sends it to the rest, or if they draw it from one seed.
    if (sure.stream().anyMatch(PICKS_PORT.asPredicate())
        && Stream.of("spawn(", "Process(", "cast(", "seed(").noneMatch(code::mentions)) {
      found.put("own-port", "yes");
    }
    return found;
  }

  /** With no arguments, JAX finds its peers through the variables of a Slurm step. */
  private Optional<String> unsetOfJax() {
    Set<String> set = python.job().environment().keySet();
    boolean toldOtherwise =
        Stream.of("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "JAX_COORDINATOR_ADDRESS")
                .anyMatch(set::contains)
            || code.mentions("\"SLURM_")
            || code.mentions("\"JAX_COORDINATOR_ADDRESS\"");
    return Stream.of("SLURM_STEP_NODELIST", "SLURM_NTASKS")
        .filter(name -> set.contains("SLURM_JOB_ID") && !toldOtherwise && !set.contains(name))
        .findFirst();
  }

  private void addUnsetVariables() {
    if (code.maySetAnyVariable()) {
      return;
    }
    boolean packageMaySet = !Collections.disjoint(imports.mentioned(), SET_VARIABLES);
    for (String name : neededVariables()) {
      boolean ofTorchrun = name.matches(OF_TORCHRUN);
      if (!python.job().environment().containsKey(name)
          && !(ofTorchrun && packageMaySet)
          && !(name.startsWith("PMI_")
              && !python.job().variable(JobSettings.PLANNED_STEP).isEmpty())
          && isOnlyRead(name)) {
        marks.putIfAbsent(
            ofTorchrun
                ? "unset-of-torchrun"
                : name.matches(OF_SLURM) ? "unset-of-slurm" : "unset-of-mpirun",
            name);
      }
    }
    addSlurmVariables();
  }

  private void addSlurmVariables() {
    for (String text : code.sure()) {
      READS_LIST
          .matcher(text)
          .results()
          .map(read -> read.group(1))
          .filter(name -> python.job().variable(name).matches(".*[(,].*"))
          .forEach(name -> marks.put("list-as-number", name));
    }
    // Under a condition, a read may never be reached, or its failure may be caught.
    if (!marks.containsKey("unset-of-slurm") && !code.mentions("KeyError")) {
      code.statements().stream()
          .flatMap(text -> READ.matcher(text).results())
          .map(read -> read.group(1))
          .filter(name -> name.matches(OF_SLURM) && !python.job().environment().containsKey(name))
          .filter(this::isOnlyRead)
          .sorted()
          .findFirst()
          .ifPresent(name -> marks.put("may-read-of-slurm", name));
    }
  }

  private SortedSet<String> neededVariables() {
    SortedSet<String> names = new TreeSet<>();
    for (String text : code.sure()) {
      READ.matcher(text).results().forEach(read -> names.add(read.group(1)));
      if (JOINS_GROUP.matcher(text).find()) {
        names.addAll(List.of("MASTER_ADDR", "MASTER_PORT"));
        names.addAll(text.contains("rank") ? List.of() : List.of("RANK"));
        names.addAll(text.contains("world_size") ? List.of() : List.of("WORLD_SIZE"));
      }
    }
    return names;
  }

  /** Code that names the variable in any other way may set it, or test for it. */
  private boolean isOnlyRead(String name) {
    String quoted = '"' + name + '"';
    return code.statements().stream()
        .filter(text -> text.contains(quoted))
        .noneMatch(text -> READ.matcher(text).replaceAll("").contains(quoted));
  }
}
