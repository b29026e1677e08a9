package stackprint.internal.diagnosis.python;

import java.util.Objects;
import java.util.Optional;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Software;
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
    if (module == null || !link.isOfExtension()) {
      return Optional.empty();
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
