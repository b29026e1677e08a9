package stackprint.internal.probe.modules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import stackprint.internal.probe.files.Root;
import stackprint.internal.script.Command;
import stackprint.internal.script.ScriptFiles;
import stackprint.internal.script.Variables;

/** What a script's module load, purge or use does to the shell's variables. Nothing is run. */
public final class ModuleCommand {
  private static final String LOADED = "LOADEDMODULES";
  private static final String LOADED_FILES = "_LMFILES_";
  private static final int MOST_MODULES = 100;

  /** Both systems count who has added a folder, and keep it until the last of them is unloaded. */
  private static final String COUNTS =
      "(__LMOD_REF_COUNT_|__MODULES_SHARE_)(LD_LIBRARY_|PYTHON|MODULE)?PATH|(LD_LIBRARY_)?PATH_modshare";

  private final Variables before;
  private final ModuleFiles files;
  private final Map<String, String> changed = new HashMap<>();
  private int filesRead;

  private ModuleCommand(Root root, Variables before) {
    this.before = before;
    files = new ModuleFiles(root, before.get("LMOD_CMD").isPresent());
  }

  /** The variables that it sets; empty unless it is such a command, and all are known. */
  public static Optional<Map<String, String>> of(Command command, Root root) {
    Variables given = command.variables();
    // Any earlier setup that was not read has left its mark on PATH.
    if (!command.is("module", "ml")
        || !Variables.isKnown(given.value("PATH"))
        || !Variables.isKnown(given.value("MODULEPATH"))) {
      return Optional.empty();
    }
    ModuleCommand module = new ModuleCommand(root, given);
    String quiet = module.files.lmod() ? "-q|--quiet" : "-s|--silent";
    List<String> words = command.arguments().stream().filter(word -> !word.matches(quiet)).toList();
    return module.run(words, command.is("ml")) ? Optional.of(module.changed) : Optional.empty();
  }

  private boolean run(List<String> words, boolean brief) {
    List<String> rest = words.stream().skip(1).toList();
    return switch (words.isEmpty() ? "list" : words.get(0)) {
      case "list" -> true;
      case "purge" -> purge();
      case "load", "add" -> rest.stream().allMatch(this::load);
      case "use" ->
          rest.size() == 1
              && rest.get(0).startsWith("/")
              && Variables.isKnown(rest.get(0))
              && take(new ModuleStep(ModuleStep.Kind.PREPEND, "MODULEPATH", rest.get(0)));
      default -> brief && words.stream().allMatch(this::load);
    };
  }

  private boolean load(String name) {
    ModuleFiles.Found found = files.find(name, list("MODULEPATH")).orElse(null);
    if (found == null) {
      return false;
    }
    if (list(LOADED).contains(found.name())) {
      // Lmod unloads it and loads it again, which brings its folders to the front.
      if (!files.lmod() || !unload(found)) {
        return !files.lmod();
      }
    }
    // With another version loaded, the system swaps the two or refuses.
    if (isLoaded(ModuleFiles.softwareOf(found.name())) || !takeAll(found.file())) {
      return false;
    }
    take(new ModuleStep(ModuleStep.Kind.APPEND, LOADED, found.name()));
    return take(new ModuleStep(ModuleStep.Kind.APPEND, LOADED_FILES, found.file()));
  }

  private boolean takeAll(String file) {
    return steps(file).filter(steps -> steps.stream().allMatch(this::take)).isPresent();
  }

  private Optional<List<ModuleStep>> steps(String file) {
    return ++filesRead > MOST_MODULES ? Optional.empty() : files.steps(file);
  }

  /** Returns false if the outcome is not known. */
  private boolean take(ModuleStep step) {
    String subject = step.subject();
    return switch (step.kind()) {
      case SET -> set(subject, step.value());
      case PREPEND, APPEND -> extend(step);
      case LOAD -> load(subject);
      case DEPEND -> isLoaded(subject) || load(subject);
      case REQUIRE -> isLoaded(subject);
      case CONFLICT -> !isLoaded(subject);
      case FAMILY -> list(familyVariable(step)).isEmpty() && set(familyVariable(step), "yes");
    };
  }

  /** Lmod moves a folder that is there already, and Environment Modules leaves it in its place. */
  private boolean extend(ModuleStep step) {
    List<String> path = new ArrayList<>(list(step.subject()));
    List<String> added = new ArrayList<>(foldersOf(step));
    if (added.stream().anyMatch(folder -> folder.startsWith("~"))
        || (step.subject().equals("MODULEPATH") && mayReloadFrom(added))) {
      return false;
    }
    if (files.lmod()) {
      path.removeAll(added);
    } else {
      added.removeAll(path);
    }
    path.addAll(step.kind() == ModuleStep.Kind.PREPEND ? 0 : path.size(), added);
    return set(step.subject(), String.join(":", path));
  }

  private List<String> foldersOf(ModuleStep step) {
    return Stream.of(step.value().split(":"))
        .map(folder -> files.lmod() ? folder.replaceFirst("(?<=.)/+$", "") : folder)
        .toList();
  }

  /** As MODULEPATH changes, Lmod looks again for each module that is loaded, or once was. */
  private boolean mayReloadFrom(List<String> folders) {
    return files.lmod()
        && (hasInactiveModules()
            || list(LOADED).stream()
                .anyMatch(name -> folders.stream().anyMatch(folder -> files.offers(folder, name))));
  }

  /** Lmod keeps its table of modules in numbered variables, in Base64. */
  private boolean hasInactiveModules() {
    String table =
        before.byName().keySet().stream()
            .filter(name -> name.matches("_ModuleTable\\d+_"))
            .sorted()
            .map(before::value)
            .collect(Collectors.joining());
    try {
      return new String(Base64.getDecoder().decode(table), ISO_8859_1).contains("inactive");
    } catch (IllegalArgumentException notBase64) {
      return true;
    }
  }

  private boolean purge() {
    List<String> loaded = list(LOADED_FILES);
    boolean mayStay =
        before.byName().entrySet().stream()
            .anyMatch(
                one ->
                    (one.getKey().matches(COUNTS)
                            && one.getValue().value().matches(".*:([2-9]|\\d\\d).*"))
                        || (one.getKey().startsWith("__MODULES_LM")
                            && one.getValue().value().contains("sticky")));
    // The counts of the script's own modules are not kept.
    boolean inherited = before.get(LOADED).filter(one -> !one.place().isEmpty()).isEmpty();
    if (!list(LOADED).isEmpty() && (mayStay || !inherited || loaded.isEmpty())) {
      return false;
    }
    return loaded.stream().allMatch(this::undoAll)
        && set(LOADED, ScriptFiles.UNSET)
        && set(LOADED_FILES, ScriptFiles.UNSET);
  }

  /** The modules that it has loaded would be unloaded too. */
  private boolean unload(ModuleFiles.Found module) {
    return list(LOADED_FILES).contains(module.file())
        && steps(module.file()).orElse(List.of()).stream().noneMatch(ModuleStep::loads)
        && undo(new ModuleStep(ModuleStep.Kind.APPEND, LOADED, module.name()))
        && undoAll(module.file());
  }

  private boolean undoAll(String file) {
    return steps(file).filter(steps -> steps.stream().allMatch(this::undo)).isPresent();
  }

  private boolean undo(ModuleStep step) {
    return switch (step.kind()) {
      case SET -> set(step.subject(), ScriptFiles.UNSET);
      case FAMILY -> set(familyVariable(step), ScriptFiles.UNSET);
      case PREPEND, APPEND -> shorten(step.subject(), foldersOf(step));
      default -> true;
    };
  }

  /** A folder that is there twice was also added by the user, whose copy may stay. */
  private boolean shorten(String variable, List<String> folders) {
    List<String> left = new ArrayList<>(list(variable));
    folders.forEach(left::remove);
    return Collections.disjoint(left, folders)
        && set(variable, left.isEmpty() ? ScriptFiles.UNSET : String.join(":", left));
  }

  private String familyVariable(ModuleStep step) {
    String system = files.lmod() ? "LMOD" : "MODULES";
    return system + "_FAMILY_" + step.subject().toUpperCase(Locale.ROOT);
  }

  private boolean isLoaded(String name) {
    return list(LOADED).stream().anyMatch(one -> (one + "/").startsWith(name + "/"));
  }

  private boolean set(String name, String value) {
    changed.put(name, value);
    return name.matches("\\w+");
  }

  private List<String> list(String name) {
    String value =
        changed.getOrDefault(name, before.get(name).map(Variables.Variable::value).orElse(""));
    return value.isEmpty() || value.equals(ScriptFiles.UNSET)
        ? List.of()
        : List.of(value.split(":", -1));
  }
}
