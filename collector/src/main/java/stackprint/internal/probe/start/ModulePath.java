package stackprint.internal.probe.start;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Variables;

/** Follows a script's module commands, as Lmod and Environment Modules would, while it can. */
final class ModulePath {
  private static final int MOST_FILES = 32;
  private static final String NAME = "\\w[\\w.-]{0,99}(/\\w[\\w.+-]{0,99}){0,3}";
  private static final String ONLY_SHOW_OR_REMOVE = "purge|unload|rm|list|avail|av|show|spider";

  /** A module's file may add to MODULEPATH, or bring in another file that does. */
  private static final Pattern MAY_EXTEND =
      Pattern.compile(
          "(?m)^(?!\\s*(#|--)).*(MODULEPATH|\\bmodule\\s+(use|add|sw)|load\\b|depends.on|prereq"
              + "|source|require|dofile|include|inherit|execute|eval|_path\\s*+[({]\\s*+[^\"']|_path\\s*+\\([^,]*\\.\\.|-path\\s++[$\\[])");

  private final JobContext job;
  private final ScriptPaths paths;
  private final List<String> used = new ArrayList<>();
  private boolean known;

  ModulePath(JobContext job, ScriptPaths paths) {
    this.paths = paths;
    this.job = job;
    // Lmod has no default path. It names its own init file in BASH_ENV, which sets none.
    known =
        (!job.variable("MODULEPATH").isEmpty() || !job.variable("LMOD_CMD").isEmpty())
            && job.variable("BASH_ENV").matches("|.*/init/bash");
  }

  /** After this, any module may be found. */
  void mayHaveChanged() {
    known = false;
  }

  /** The first module that this command loads, and that surely cannot be found. */
  Optional<String> follow(Command command) {
    List<String> words =
        command.arguments().stream()
            .filter(word -> !word.matches("-q|--(quiet|force|append)|-a"))
            .toList();
    if (words.isEmpty() || words.get(0).matches(ONLY_SHOW_OR_REMOVE)) {
      return Optional.empty();
    }
    List<String> rest = words.subList(1, words.size());
    if (words.get(0).equals("use")) {
      known &= rest.stream().allMatch(folder -> folder.startsWith("/"));
      used.addAll(rest);
      return Optional.empty();
    }
    boolean spelt = words.get(0).matches("load|add");
    // "ml NAME" loads a module, but ml takes the other subcommands too.
    known &= spelt || (command.is("ml") && words.stream().allMatch(word -> word.contains("/")));
    List<String> folders = folders(command);
    for (String name : spelt ? rest : words) {
      known &= name.matches(NAME);
      if (known && !load(name, folders)) {
        known = false;
        return Optional.of(name);
      }
    }
    return Optional.empty();
  }

  private List<String> folders(Command command) {
    List<String> folders = new ArrayList<>(used);
    command
        .variables()
        .get("MODULEPATH")
        .ifPresent(path -> folders.addAll(List.of(path.value().split(":"))));
    folders.removeIf(String::isEmpty);
    known &=
        folders.stream()
            .allMatch(one -> one.startsWith("/") && Variables.isKnown(one) && !one.contains("$"));
    known &= folders.stream().noneMatch(paths::mayHaveWrittenIn);
    return folders;
  }

  /** Whether it may be found. */
  private boolean load(String name, List<String> folders) {
    List<String> files = new ArrayList<>();
    for (String folder : folders) {
      String parent = Paths.parent(folder + "/" + name);
      List<String> beside = job.root().list(parent);
      if (beside.isEmpty() && !job.root().has(parent) && !job.root().isMissing(parent)) {
        known = false;
      }
      beside.stream()
          .filter(file -> mayStandFor(Paths.name(name), file, name.contains("/")))
          .forEach(file -> files.add(parent + "/" + file));
    }
    if (files.isEmpty()) {
      known &= !mayBeAnAlias(name, folders);
      return !known;
    }
    known &= files.stream().noneMatch(file -> mayExtend(file, true));
    return true;
  }

  /** 9 may stand for 9.4.0, and the file of a hidden module starts with a dot. */
  private static boolean mayStandFor(String asked, String file, boolean isVersion) {
    String plain = file.replaceAll("^\\.|\\.lua$", "").toLowerCase(Locale.ROOT);
    String wanted = asked.replaceFirst("\\.lua$", "").toLowerCase(Locale.ROOT);
    return isVersion
        ? plain.startsWith(wanted) || wanted.matches("default|latest|loaded")
        : plain.equals(wanted);
  }

  private boolean mayBeAnAlias(String name, List<String> folders) {
    String first = name.split("/", -1)[0];
    Stream<String> beside =
        folders.stream()
            .flatMap(folder -> Stream.of(folder, folder + "/" + first))
            .flatMap(folder -> Stream.of(folder + "/.modulerc", folder + "/.version"));
    String home = job.variable("MODULESHOME");
    Stream<String> global =
        Stream.concat(
            Stream.of("MODULERCFILE", "LMOD_MODULERCFILE", "LMOD_MODULERC")
                .flatMap(variable -> Stream.of(job.variable(variable).split(":"))),
            Stream.of(
                job.variable("HOME") + "/.modulerc",
                home + "/etc/rc",
                home + "/../etc/rc",
                "/etc/environment-modules/rc"));
    return (":" + job.variable("LOADEDMODULES")).contains(":" + name)
        || Stream.concat(beside, global)
            .filter(file -> file.startsWith("/"))
            .flatMap(file -> Stream.of(file, file + ".lua"))
            .flatMap(file -> BatchScript.text(job, file).stream())
            .anyMatch(
                text -> text.contains(Paths.name(name)) || text.matches("(?s).*(source|\\$).*"));
  }

  /** A name without a version is a folder, and any file in it may be the default. */
  private boolean mayExtend(String path, boolean top) {
    if (job.root().find(path).filter(Entry::isFolder).isEmpty()) {
      return BatchScript.text(job, path).map(text -> MAY_EXTEND.matcher(text).find()).orElse(true);
    }
    List<String> files = job.root().list(path);
    return !top
        || files.size() > MOST_FILES
        || files.stream().anyMatch(file -> mayExtend(path + "/" + file, false));
  }
}
