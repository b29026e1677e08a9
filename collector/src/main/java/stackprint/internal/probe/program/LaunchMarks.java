package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.probe.settings.JobSettings;

/**
 * What a Python program is certain to need from its launcher. Only fixed words are recorded, never
 * the user's code.
 */
final class LaunchMarks {
  private static final int MOST_BYTES = 1 << 18;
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

  private static final Pattern SHARES_GPUS =
      Pattern.compile(
          "(?i)visible_device|growth|memory_(fraction|limit)|initialize\\(|Resolver\\(|devices\\(.*\\[|\"cpu\"");

  /** The code of these has pools that a program seldom reaches, or is too large to read. */
  private static final List<String> NOT_READ_FOR_POOLS =
      List.of(
          """
          ray joblib dask distributed tensorflow keras jax transformers datasets numba psutil
          """
              .split("\\s"));

  private static final Pattern SETS_ANY =
      Pattern.compile("environ(\\.update\\(|\\.setdefault\\([^\"]|\\[[^\"].*\\] ?=[^=])|os\\.exec");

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

  private static final Pattern STARTS_MANAGER =
      Pattern.compile(
          "\\b(mp|multiprocessing)\\.Manager\\(\\)|multiprocessing import .*\\bManager\\b");

  /** With a GPU, this is the same as the device before it. */
  private static final String OR_CPU = " if torch.cuda.is_available() else \"cpu\"";

  /** These packages leave it to the program to pick a GPU. */
  private static final List<String> PICK_NO_GPU =
      List.of(
          """
          torch torchvision torchaudio numpy scipy pandas sklearn matplotlib PIL yaml tqdm h5py
          mpi4py hostlist wandb tensorboard
          """
              .split("\\s"));

  /** These packages can set torchrun's variables, or start the script again with them. */
  private static final List<String> SET_VARIABLES =
      List.of(
          """
          deepspeed submitit lightning pytorch_lightning lightning_fabric accelerate ray dotenv
          idr_torch mmcv mmengine ignite colossalai composer transformers hydra ezpz physicsnemo
          modulus nemo smdistributed torch_xla oneccl_bindings_for_pytorch
          """
              .split("\\s"));

  /** Marks for statements that are sure to run. */
  private static final Map<String, String> OF_SURE_STATEMENTS =
      Map.of(
          "mpi-backend", "\\binit_process_group\\( ?(backend ?= ?)?\"mpi\"",
          "spawns-ranks", "\\b(mp|multiprocessing)\\.spawn\\(.*\\bnprocs ?=(?! ?1 ?[,)])",
          "all-devices", "\\bTrainer\\(.*\\b(devices|gpus) ?= ?-1\\b",
          "devices-from-option",
              "\\bTrainer\\(.*\\b(devices|gpus) ?= ?\\w+\\.(devices|gpus)\\b|Trainer\\.from_argparse_args\\(",
          "accelerator", "\\b(Accelerator|TrainingArguments)\\(",
          "linear-algebra", "\\blinalg\\.(?!norm)\\w+\\(");

  /** Marks for words anywhere in the user's code. */
  private static final Map<String, List<String>> OF_WORDS =
      Map.of(
          "sets-threads", List.of("_NUM_THREADS\"", "threadpool_limits", "set_num_threads("),
          "sets-gpu-use",
              List.of(
                  "_VISIBLE_DEVICES\"",
                  "\"XLA_PYTHON_CLIENT_",
                  "\"NCCL_P2P_DISABLE\"",
                  "\"jax_platform",
                  "\"JAX_PLATFORM"),
          "starts-programs", List.of("subprocess", "os.system(", "os.popen(", "Popen("),
          "waits-for-network",
              List.of(
                  "requests.",
                  "urlopen(",
                  "urlretrieve(",
                  "boto3.",
                  "httpx.",
                  "ftplib",
                  "\"threading\"",
                  "prefer=\"threads\""),
          "solves",
              List.of("linalg.svd(", "linalg.eig", "linalg.solve(", "linalg.lstsq(", "linalg.inv("),
          // These make a Gloo group beside NCCL's.
          "gloo", List.of("DistributedReadingService(", "monitored_barrier("));

  private final Python python;
  private final Imports imports;
  private final SureStatements program;
  private final List<String> statements = new ArrayList<>();
  private final Map<String, String> marks = new HashMap<>();
  private final Set<String> filesRead = new HashSet<>();
  private final StringBuilder ownSource = new StringBuilder();
  private boolean takesOldOption;
  private boolean takesNewOption;

  LaunchMarks(Python python, Imports imports) {
    this.python = python;
    this.imports = imports;
    program = newProgram();
  }

  private SureStatements newProgram() {
    return new SureStatements(python::hasFlag, name -> !python.job().variable(name).isEmpty());
  }

  Map<String, String> find() {
    add(python.code(), true, true);
    imports.ownFiles().forEach(this::read);
    if (!python.job().variable("SLURM_JOB_ID").isEmpty() && !imports.changesPath()) {
      addUnsetVariables();
    }
    if (takesOldOption && !takesNewOption) {
      marks.put("old-rank-option", "yes");
    }
    addPatterns();
    commandsPackage().ifPresent(module -> imports.filesOf(module).forEach(this::read));
    boolean seenWhole =
        !imports.changesPath()
            && imports.modules().stream()
                .filter(module -> module.direct && (module.installed || module.folder == null))
                .allMatch(module -> PICK_NO_GPU.contains(module.name));
    List<String> sure = program.all();
    // A file that was not read may choose a back end that needs no display.
    if (commandsPackage().filter(Imports.Module::isReadWhole).isPresent()) {
      marks.putAll(new WindowMarks(python, statements, sure).find());
    }
    marks.putAll(new DeviceMarks(statements, sure).find(seenWhole));
    addFrameworkAlone();
    addRendezvous(sure);
    addPools();
    addWords();
    return marks;
  }

  /**
   * JAX and TensorFlow take most of a GPU's memory, unless the program or a package says not to.
   */
  private void addFrameworkAlone() {
    List<String> others =
        imports.modules().stream()
            .filter(module -> module.direct && (module.installed || module.folder == null))
            .map(module -> module.name)
            .filter(name -> !PICK_NO_GPU.contains(name) && !name.matches("keras|flax|optax"))
            .toList();
    if (others.size() == 1
        && others.get(0).matches("jax|tensorflow")
        && !imports.changesPath()
        && python.job().variable("TF_FORCE_GPU_ALLOW_GROWTH").isEmpty()
        && statements.stream().noneMatch(SHARES_GPUS.asPredicate())) {
      marks.put(others.get(0) + "-alone", "yes");
    }
  }

  /** A pool is often started by a function of a package that the script calls. */
  private void addPools() {
    List<String> all = new ArrayList<>(statements);
    for (Imports.Module module : imports.modules()) {
      if (module.direct
          && module.installed
          && !PICK_NO_GPU.contains(module.name)
          && !NOT_READ_FOR_POOLS.contains(module.name)) {
        imports
            .filesOf(module)
            .forEach(
                (file, runs) -> {
                  if (!filesRead.contains(file)) {
                    String source = python.root().text(file, MOST_BYTES).orElse("");
                    List<LogicalLines.Line> lines = LogicalLines.of(source);
                    lines.forEach(line -> all.add(line.text()));
                    program.add(lines, runs, false);
                  }
                });
      }
    }
    marks.putAll(new PoolMarks(python, all, program.all()).find());
  }

  private void addRendezvous(List<String> sure) {
    if (imports.changesPath() || !Collections.disjoint(imports.mentioned(), SET_VARIABLES)) {
      return;
    }
    if (sure.stream().anyMatch(DEFAULTS_TO_LOCALHOST.asPredicate())
        && statements.stream().noneMatch(SETS_ANY.asPredicate())) {
      marks.put("master-defaults-to-localhost", "yes");
    }
    // Ranks agree on a port if one of them sends it to the rest, or if they draw it from one seed.
    if (sure.stream().anyMatch(PICKS_PORT.asPredicate())
        && Stream.of("spawn(", "Process(", "cast(", "seed(").noneMatch(this::mentions)) {
      marks.put("own-port", "yes");
    }
  }

  /** The marks for calls that count even under a condition, and in the command's own package. */
  private void addWords() {
    if (mentions("jax.distributed.initialize(")
        && Stream.of(
                "local_device_ids",
                "cluster_detection_method",
                "JAX_LOCAL_DEVICE_IDS",
                "initialize(**")
            .noneMatch(this::mentions)) {
      marks.put("jax-may-initialize", "yes");
    }
    // From 3.13.6, multiprocessing moves its socket to /tmp if the path would be too long.
    if (statements.stream().anyMatch(STARTS_MANAGER.asPredicate())
        && !python.release().matches("3\\.(1[3-9]|[2-9]\\d)")) {
      marks.put("may-start-manager", "yes");
    }
  }

  private void addPatterns() {
    List<String> sure = program.all();
    OF_SURE_STATEMENTS.forEach(
        (mark, pattern) -> {
          if (sure.stream().anyMatch(Pattern.compile(pattern).asPredicate())) {
            marks.put(mark, "yes");
          }
        });
    OF_WORDS.forEach(
        (mark, words) -> {
          if (words.stream().anyMatch(this::mentions)) {
            marks.put(mark, "yes");
          }
        });
    marks.putAll(new WindowMarks(python, statements, sure).find());
    marks.putAll(new DownloadMarks(python, ownSource.toString(), sure).find());
    marks.putAll(new DatabaseMarks(python.job(), ownSource.toString(), sure).find());
    if (sure.stream().anyMatch(JOINS_GROUP.asPredicate())
        && !mentions("\"MASTER_PORT\"")
        && statements.stream().noneMatch(SETS_ANY.asPredicate())) {
      marks.put("joins-by-variables", "yes");
    }
    if (sure.stream().anyMatch(text -> text.contains("jax.distributed.initialize()"))) {
      unsetOfJax().ifPresent(name -> marks.put("unset-of-jax", name));
    }
  }

  /** With no arguments, JAX finds its peers through the variables of a Slurm step. */
  private Optional<String> unsetOfJax() {
    Set<String> set = python.job().environment().keySet();
    boolean toldOtherwise =
        Stream.of("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "JAX_COORDINATOR_ADDRESS")
                .anyMatch(set::contains)
            || mentions("\"SLURM_")
            || mentions("\"JAX_COORDINATOR_ADDRESS\"");
    return Stream.of("SLURM_STEP_NODELIST", "SLURM_NTASKS")
        .filter(name -> set.contains("SLURM_JOB_ID") && !toldOtherwise && !set.contains(name))
        .findFirst();
  }

  /** The package that provides this command, if pip generated the script or -m names it. */
  private Optional<Imports.Module> commandsPackage() {
    List<Imports.Module> named = imports.modules().stream().filter(one -> one.direct).toList();
    boolean generated =
        python.scripts().size() == 1 && python.scripts().get(0).matches(".*/bin/[\\w-]+");
    return named.size() == 1
            && (generated
                || imports.filesOf(named.get(0)).keySet().stream().anyMatch(python::isMainModule))
        ? Optional.of(named.get(0)).filter(module -> module.installed)
        : Optional.empty();
  }

  private void read(String file, boolean runs) {
    filesRead.add(file);
    String source = python.root().text(file, MOST_BYTES).orElse("");
    add(source, runs, python.runs(file) || python.isMainModule(file));
    takesOldOption |=
        python.runs(file)
            && Pattern.compile("(?m)^[^#\\n]*add_argument\\(\\s*['\"]--local_rank")
                .matcher(source)
                .find();
    takesNewOption |= source.contains("--local-rank") || source.contains("parse_known_args");
  }

  private void add(String source, boolean runs, boolean main) {
    ownSource.append(source).append('\n');
    List<LogicalLines.Line> lines = new ArrayList<>();
    for (LogicalLines.Line line : LogicalLines.of(source)) {
      statements.add(line.text());
      lines.add(new LogicalLines.Line(line.indent(), line.text().replace(OR_CPU, "")));
    }
    program.add(lines, runs, main);
  }

  private boolean mentions(String word) {
    return statements.stream().anyMatch(text -> text.contains(word));
  }

  private void addUnsetVariables() {
    if (statements.stream().anyMatch(text -> SETS_ANY.matcher(text).find())) {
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
    for (String text : program.all()) {
      READS_LIST
          .matcher(text)
          .results()
          .map(read -> read.group(1))
          .filter(name -> python.job().variable(name).matches(".*[(,].*"))
          .forEach(name -> marks.put("list-as-number", name));
    }
    // Under a condition, a read may never be reached, or its failure may be caught.
    if (!marks.containsKey("unset-of-slurm") && !mentions("KeyError")) {
      statements.stream()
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
    for (String text : program.all()) {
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
    return statements.stream()
        .filter(text -> text.contains(quoted))
        .noneMatch(text -> READ.matcher(text).replaceAll("").contains(quoted));
  }
}
