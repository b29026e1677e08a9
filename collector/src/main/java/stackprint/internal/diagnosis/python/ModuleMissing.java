package stackprint.internal.diagnosis.python;

import java.util.List;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.IdentityRule;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.PythonImport;
import stackprint.internal.model.stack.Circumstance;

/** The job always imports a module that its Python will not find. */
public final class ModuleMissing implements IdentityRule {
  @Override
  public List<Fault> faults(NodeGroup node) {
    String lost = node.start().options().get("lost-module");
    String owner = node.start().options().get("lost-from");
    if (lost != null && owner != null) {
      return List.of(
          Fault.warning(
                  "The job imports %s, whose file is missing from the installed %s. The import will fail."
                      .formatted(lost, owner),
                  "reinstall it, as with pip install --force-reinstall --no-deps " + owner)
              .because("The package's RECORD lists the file, so it was deleted later.")
              .explains("module " + lost));
    }
    PackageList installed = node.python().filter(PackageList::isWhole).orElse(null);
    if (installed == null || !node.start().has(Circumstance.ALL_MODULES_SEEN)) {
      return List.of();
    }
    List<String> modules =
        NodePackages.imports(node).stream()
            .filter(one -> one.folder() == null && one.need() == PythonImport.Need.ALWAYS)
            .map(PythonImport::module)
            .filter(name -> !installed.versions().containsKey(PackageList.normalName(name)))
            .toList();
    if (modules.isEmpty()) {
      return List.of();
    }
    String message =
        "The job imports %s, which its Python %s does not have. It will stop with ModuleNotFoundError."
            .formatted(Words.and(modules), installed.release());
    return List.of(
        Fault.warning(message, "activate the job's environment, or install what is missing there")
            .explains(modules.stream().map("module "::concat).toArray(String[]::new)));
  }
}
