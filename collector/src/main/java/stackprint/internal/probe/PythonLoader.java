package stackprint.internal.probe;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Via;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.loader.Loaded;
import stackprint.internal.probe.loader.Lookup;
import stackprint.internal.probe.program.Mpi4py;
import stackprint.internal.probe.program.PythonLoads;

/** Opens what a Python program's imports would: its frameworks and its extensions. */
final class PythonLoader {
  private final LoadTracker tracker;
  private final PythonLoads loads;
  private final Loaded interpreter;
  private boolean inExtension;

  PythonLoader(LoadTracker tracker, PythonLoads loads, Loaded interpreter) {
    this.tracker = tracker;
    this.loads = loads;
    this.interpreter = interpreter;
  }

  /**
   * Opens them all, in the order of their import.
   *
   * @param extensions those of {@link PythonLoads#extensions}
   * @param ownerOfMpi4py the {@link LinkFault#owner} of mpi4py's module
   */
  void load(Map<String, String> extensions, @Nullable String ownerOfMpi4py) {
    tracker.map().fallBackOn(this::preloaded);
    open(extensions, loads::comesBeforeFrameworks);
    for (String framework : loads.frameworks()) {
      if (framework.equals("mpi4py")) {
        loads.mpi4py().ifPresent(mpi4py -> open(mpi4py, ownerOfMpi4py));
      } else {
        loads.files(framework).forEach(file -> tracker.open(file, interpreter, Via.PYTHON, null));
      }
    }
    open(extensions, file -> !loads.comesBeforeFrameworks(file));
  }

  /** Opens mpi4py if ranks have no MPI yet and are likely to get it that way. Returns whether. */
  boolean guessMpi4py() {
    if (loads.frameworks().contains("mpi4py")
        || mpi().isPresent()
        || !loads.ranksMayImportMpi4py()) {
      return false;
    }
    loads.mpi4py().ifPresent(mpi4py -> open(mpi4py, LinkFault.IMPORT));
    return mpi().isPresent();
  }

  private void open(Mpi4py mpi4py, @Nullable String owner) {
    Optional<String> module = mpi4py.module();
    if (module.isEmpty()) {
      // A wheel takes an MPI that the process has from its start, as through LD_PRELOAD.
      if (mpi(tracker.opened().get(0).batch().added()).isEmpty()) {
        mpi4py.libraries().stream()
            .filter(name -> tracker.finds(name, interpreter))
            .findFirst()
            .ifPresent(
                name ->
                    tracker.open(name, interpreter, name.contains("/") ? Via.PYTHON : null, null));
      }
      if (!loads.areByHand()) {
        module = mpi4py.moduleFor(mpi().equals(Optional.of(Software.OPENMPI)));
      }
    }
    module.ifPresent(file -> tracker.open(file, interpreter, Via.PYTHON, owner));
  }

  /** The name of the MPI that has loaded so far. */
  private Optional<String> mpi() {
    return mpi(tracker.map().files());
  }

  private Optional<String> mpi(List<Loaded> files) {
    return files.stream()
        .filter(file -> Paths.name(file.path()).startsWith("libmpi"))
        .flatMap(file -> tracker.components(file).stream())
        .map(Component::name)
        .filter(Software.MPIS::contains)
        .findFirst();
  }

  private void open(Map<String, String> extensions, Predicate<String> now) {
    inExtension = true;
    extensions.forEach(
        (file, owner) -> {
          if (now.test(file)
              && (!owner.equals(LinkFault.TORCH_OPERATORS)
                  || linksTorch(interpreter.library().root(), file))) {
            tracker.open(file, interpreter, Via.PYTHON, owner);
          }
        });
    inExtension = false;
  }

  private static boolean linksTorch(Root root, String file) {
    try {
      return Library.at(root, file)
          .filter(found -> found.needs("libtorch") || found.needs("libc10"))
          .isPresent();
    } catch (Unreadable e) {
      return false;
    }
  }

  /** A library that the loader would not find, and that Python code opens by its path first. */
  private Optional<Lookup.Found> preloaded(String soname) {
    return loads
        .inWheels(soname)
        .or(() -> inExtension ? loads.inPackages(soname) : Optional.empty())
        .map(path -> tracker.map().search().first(path, null))
        .map(lookup -> lookup instanceof Lookup.Found found ? found.by(Via.PYTHON) : null);
  }
}
