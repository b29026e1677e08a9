package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Gathers the marks of a Python program that are worked out only before a launch. Only fixed words
 * are recorded, never the user's code.
 */
final class LaunchMarks {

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

  private static final Pattern STARTS_MANAGER =
      Pattern.compile(
          "\\b(mp|multiprocessing)\\.Manager\\(\\)|multiprocessing import .*\\bManager\\b");

  /** These packages leave it to the program to pick a GPU. */
  private static final List<String> PICK_NO_GPU =
      List.of(
          """
          torch torchvision torchaudio numpy scipy pandas sklearn matplotlib PIL yaml tqdm h5py
          mpi4py hostlist wandb tensorboard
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
  private final OwnCode code;
  private final Map<String, String> marks = new HashMap<>();

  LaunchMarks(Python python, Imports imports) {
    this.python = python;
    this.imports = imports;
    code = new OwnCode(python);
  }

  Map<String, String> find() {
    imports.ownFiles().forEach(code::read);
    VariableMarks variables = new VariableMarks(python, imports, code);
    marks.putAll(variables.ofNeeds());
    if (code.takesOnlyOldRankOption()) {
      marks.put("old-rank-option", "yes");
    }
    addPatterns();
    commandsPackage().ifPresent(module -> imports.filesOf(module).forEach(code::read));
    boolean seenWhole =
        !imports.changesPath()
            && imports.modules().stream()
                .filter(module -> module.direct && (module.installed || module.folder == null))
                .allMatch(module -> PICK_NO_GPU.contains(module.name));
    List<String> sure = code.sure();
    // A file that was not read may choose a back end that needs no display.
    if (commandsPackage().filter(Imports.Module::isReadWhole).isPresent()) {
      marks.putAll(new WindowMarks(python, code.statements(), sure).find());
    }
    marks.putAll(new DeviceMarks(code.statements(), sure).find(seenWhole));
    marks.putAll(new GpuWishes(python, code.statements()).find());
    addFrameworkAlone();
    marks.putAll(variables.ofRendezvous());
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
        && code.statements().stream().noneMatch(SHARES_GPUS.asPredicate())) {
      marks.put(others.get(0) + "-alone", "yes");
    }
  }

  /** A pool is often started by a function of a package that the script calls. */
  private void addPools() {
    List<String> all = new ArrayList<>(code.statements());
    for (Imports.Module module : imports.modules()) {
      if (module.direct
          && module.installed
          && !PICK_NO_GPU.contains(module.name)
          && !NOT_READ_FOR_POOLS.contains(module.name)) {
        imports.filesOf(module).forEach((file, runs) -> all.addAll(code.readCalled(file, runs)));
      }
    }
    marks.putAll(new PoolMarks(python, all, code.sure()).find());
  }

  /** The marks for calls that count even under a condition, and in the command's own package. */
  private void addWords() {
    if (code.mentions("jax.distributed.initialize(")
        && Stream.of(
                "local_device_ids",
                "cluster_detection_method",
                "JAX_LOCAL_DEVICE_IDS",
                "initialize(**")
            .noneMatch(code::mentions)) {
      marks.put("jax-may-initialize", "yes");
    }
    // From 3.13.6, multiprocessing moves its socket to /tmp if the path would be too long.
    if (code.statements().stream().anyMatch(STARTS_MANAGER.asPredicate())
        && !python.release().matches("3\\.(1[3-9]|[2-9]\\d)")) {
      marks.put("may-start-manager", "yes");
    }
  }

  private void addPatterns() {
    List<String> sure = code.sure();
    OF_SURE_STATEMENTS.forEach(
        (mark, pattern) -> {
          if (sure.stream().anyMatch(Pattern.compile(pattern).asPredicate())) {
            marks.put(mark, "yes");
          }
        });
    OF_WORDS.forEach(
        (mark, words) -> {
          if (words.stream().anyMatch(code::mentions)) {
            marks.put(mark, "yes");
          }
        });
    marks.putAll(new WindowMarks(python, code.statements(), sure).find());
    marks.putAll(new DownloadMarks(python, code.source(), sure).find());
    marks.putAll(new DatabaseMarks(python.job(), code.source(), sure).find());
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
}
