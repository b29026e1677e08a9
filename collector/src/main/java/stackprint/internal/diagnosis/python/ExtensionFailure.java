package stackprint.internal.diagnosis.python;

import java.util.Objects;
import java.util.Optional;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Paths;

/** The link-failure finding for a Python extension module. */
public final class ExtensionFailure {
  private ExtensionFailure() {}

  /**
   * Empty if the link is not an extension's.
   *
   * @param cause the sentence that says what is missing
   * @param usualFix what the fix would be for any other file
   */
  public static Optional<Fault> of(NodeGroup node, LinkFault link, String cause, String usualFix) {
    String module = link.module();
    if (module == null) {
      return ofFramework(node, link, cause, usualFix);
    }
    if (!link.isOfExtension()) {
      return Optional.empty();
    }
    if (Paths.name(Paths.parent(module)).equals("mpi4py")) {
      return Optional.of(new Mpi4pyFailure(node, link).fault(cause, usualFix));
    }
    if (LinkFault.TORCH_CACHE.equals(link.owner())) {
      String outcome =
          " PyTorch built this extension earlier, and cannot load it until it is rebuilt.";
      return Optional.of(
          Fault.warning(
              cause + outcome,
              "delete " + Paths.parent(module) + ", so that PyTorch builds it again"));
    }
    Optional<PythonImport> owner = owner(node, module);
    String name =
        owner
            .map(one -> Objects.requireNonNullElse(one.distribution(), one.module()))
            .orElse(Paths.name(module));
    String title = name + NodePackages.version(node, name).map(" "::concat).orElse("");
    // A missing libc10 or libtorch is PyTorch's too: its CPU and GPU builds have different ones.
    Optional<String> torch =
        Software.PYTORCH.equals(link.component()) ? torch(node) : Optional.empty();
    boolean torchLoads =
        node.uses(Software.PYTORCH) || NodePackages.ofModule(node, "torch").isPresent();
    boolean otherTorch = torch.isPresent() && (torchLoads || link.kind() != LinkFault.Kind.LIBRARY);
    String built = otherTorch ? " " + title + " was built for another PyTorch." : "";
    String fix = torch.isPresent() ? "import torch before " + name : usualFix;
    if (otherTorch) {
      fix = "install a build of %s for PyTorch %s, or rebuild it".formatted(name, torch.get());
    }
    // The interpreter itself provides these, so only a build for another Python can lack them.
    if (owner.isPresent() && link.name().matches("_?Py[A-Z_].*|libpython\\d.*")) {
      built = " " + title + " in " + owner.get().folder() + " was built for another Python.";
      fix = "take that folder off PYTHONPATH, or install " + name + " again with the job's Python";
    }
    if (owner.isPresent() && fix.equals(usualFix)) {
      fix = orReinstall(link, fix, name);
    }
    return Optional.of(
        LinkFault.IMPORT.equals(link.owner())
            ? Fault.error(
                cause
                    + built
                    + " The job will stop when it imports "
                    + owner.map(PythonImport::module).orElse("it")
                    + ".",
                fix)
            : Fault.warning(cause + built + " The operators of " + name + " will not load.", fix));
  }

  /** A framework's own files are recorded as the program's, and fail when it is imported. */
  private static Optional<Fault> ofFramework(
      NodeGroup node, LinkFault link, String cause, String usualFix) {
    return owner(node, link.neededBy().replace("/cupy_backends/", "/cupy/"))
        .filter(one -> node.view() == View.PREDICTED)
        .map(
            one -> {
              String name = Objects.requireNonNullElse(one.distribution(), one.module());
              String fix = orReinstall(link, usualFix, name);
              return one.need() == PythonImport.Need.OPTIONAL
                  ? Fault.warning(cause + " Any import of " + one.module() + " will fail.", fix)
                  : Fault.error(
                      cause + " The job will stop when it imports " + one.module() + ".", fix);
            });
  }

  /** No other build of a package does without the driver. */
  private static String orReinstall(LinkFault link, String fix, String name) {
    return link.remedy() == null
            && link.kind() == LinkFault.Kind.LIBRARY
            && !Software.CUDA_DRIVER.equals(link.component())
        ? fix + "; or reinstall " + name + ", in a build for the libraries that are here"
        : fix;
  }

  /** PyTorch's version. A running job may not have mapped its libraries yet. */
  private static Optional<String> torch(NodeGroup node) {
    return node.version(Software.PYTORCH)
        .map(String::valueOf)
        .or(() -> NodePackages.version(node, "torch"));
  }

  private static Optional<PythonImport> owner(NodeGroup node, String file) {
    return NodePackages.imports(node).stream()
        .filter(
            one ->
                file.startsWith(one.folder() + "/" + one.module() + "/")
                    || file.startsWith(one.folder() + "/" + one.module() + "."))
        .findFirst();
  }
}
