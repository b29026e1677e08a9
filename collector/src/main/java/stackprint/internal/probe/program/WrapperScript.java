package stackprint.internal.probe.program;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.value.Paths;
import stackprint.internal.probe.files.Entry;
import stackprint.internal.probe.modules.ModuleCommand;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Effects;
import stackprint.internal.script.Script;
import stackprint.internal.script.ScriptFiles;
import stackprint.internal.script.Variables;

/** Finds the one program of a shell script that otherwise only prepares its shell and prints. */
public final class WrapperScript {
  private static final String PLAIN_SHELL = "#! ?(/usr/bin/env +)?\\S*\\b(ba|da)?sh( +-[eux]+)? *";

  private static final String TIDIES_UP = "cp|mv|rm|mkdir|touch|tar|gzip|rsync|grep|tee|wait|exit";

  /** Stands for all the script's arguments, since a variable holds only one word. */
  private static final String ARGUMENTS = "\1";

  private final JobContext job;
  private final List<String> arguments;
  private final boolean givenToShell;

  private WrapperScript(JobContext job, List<String> arguments, boolean givenToShell) {
    this.givenToShell = givenToShell;
    this.job = job;
    this.arguments = arguments;
  }

  /** Empty unless the program, its arguments, its variables and its folder are all certain. */
  public static Optional<Prefix> follow(List<String> command, JobContext job) {
    int at = command.size() > 1 && Paths.name(command.get(0)).matches("(ba)?sh") ? 1 : 0;
    try {
      String file = at == 1 ? job.path(command.get(1)) : Program.locate(command.get(0), job);
      if (at == 0 && !job.root().text(file, 2).orElse("").equals("#!")) {
        return Optional.empty();
      }
      WrapperScript wrapper =
          new WrapperScript(job, command.subList(at + 1, command.size()), at == 1);
      return wrapper.text(Path.of(file)).map(wrapper::read).flatMap(wrapper::onlyProgram);
    } catch (BadInput | InvalidPathException notThere) {
      return Optional.empty();
    }
  }

  private Optional<String> text(Path file) {
    return job.root()
        .text(file.toString(), Script.MAX_CHARS)
        .filter(text -> text.length() < Script.MAX_CHARS);
  }

  private Script read(String text) {
    Map<String, String> given = new HashMap<>(job.environment());
    given.put("@", ARGUMENTS);
    given.put("*", ARGUMENTS);
    for (int i = 0; i < Math.min(9, arguments.size()); i++) {
      given.put(String.valueOf(i + 1), arguments.get(i));
    }
    ScriptFiles files =
        new ScriptFiles(
            folder -> job.root().find(folder.toString()).filter(Entry::isFolder).isPresent(),
            this::text,
            line -> new Activation(job).of(line).or(() -> ModuleCommand.of(line, job.root())));
    return Script.read(text, Path.of(job.cwd()), given, files);
  }

  private Optional<Prefix> onlyProgram(Script script) {
    List<Command> commands = script.commands();
    int at =
        (int)
            IntStream.range(0, commands.size())
                .takeWhile(one -> script.exitsOnError(one) || passes(commands.get(one)))
                .count();
    if (at == commands.size() || !isPredictable(script)) {
      return Optional.empty();
    }
    Command program = commands.get(at);
    Path folder = program.folder();
    if (folder == null
        || !program.certain()
        || program.background()
        || isOfShell(program)
        || program.is("exit")
        || script.hasFallback(at)
        || commands.stream()
            .skip(at + 1L)
            .anyMatch(later -> !isOfShell(later) && !later.name().matches(TIDIES_UP))) {
      return Optional.empty();
    }

    List<String> words = wordsOf(program);
    Map<String, String> variables = variablesOf(program, folder.normalize().toString());
    List<Command> before = commands.subList(0, at);
    if (before.stream().anyMatch(command -> command.is("ulimit"))) {
      variables.put(JobContext.LIMITS_CHANGED, "1");
    }
    boolean known =
        !words.isEmpty()
            && before.stream().noneMatch(command -> makesFolderIn(command, variables))
            && Stream.concat(words.stream(), variables.values().stream())
                .allMatch(word -> Variables.isKnown(word) && !word.contains(ARGUMENTS));
    JobContext inner = job.with(variables).in(folder.normalize().toString());
    return known && isThere(words.get(0), inner)
        ? Optional.of(new Prefix(words, inner, false))
        : Optional.empty();
  }

  /** Such a folder, as for TMPDIR, would seem to be missing. */
  private boolean makesFolderIn(Command command, Map<String, String> variables) {
    return command.is("mkdir")
        && command.arguments().stream()
            .filter(word -> !word.startsWith("-"))
            .anyMatch(
                word ->
                    !Variables.isKnown(word)
                        || word.matches("(?s).*[*?{].*")
                        || variables.values().stream()
                            .anyMatch(
                                value ->
                                    value.contains(Paths.name(word))
                                        || (value.startsWith("/")
                                            && word.startsWith(value + "/")
                                            && !job.root().has(value))));
  }

  private boolean isPredictable(Script script) {
    boolean isRank =
        Stream.of("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
            .anyMatch(name -> !job.variable(name).isEmpty());
    return script.whole()
        && (givenToShell || script.text().split("\n", 2)[0].matches(PLAIN_SHELL))
        && job.variable("BASH_ENV").matches("|.*/init/bash")
        && !script.mentions("\\w\\s*\\(\\s*\\)|\\bfunction ")
        // A wrapper gives each rank another GPU, and a batch script runs on another node.
        && !(isRank && script.mentions("_VISIBLE_DEVICES"))
        && !(job.variable("SLURM_JOB_ID").isEmpty() && script.mentions("#SBATCH"));
  }

  /** These change no file and no limit. The reader of scripts follows what else they change. */
  private static boolean isOfShell(Command command) {
    return Effects.isHarmlessTool(command) || command.is("cd", "source", ".");
  }

  private static boolean passes(Command command) {
    boolean harmless =
        isOfShell(command)
            || command.is("ulimit", "umask", "mkdir", "module", "ml")
            || (command.is("conda") && command.arguments().indexOf("activate") == 0)
            || (command.is("set")
                && command.arguments().stream()
                    .allMatch(word -> word.matches("[-+][euxo]+|pipefail")));
    return harmless
        && !Effects.mayHideWork(command)
        && command.redirections().stream()
            .noneMatch(output -> output.writesAFile() && !output.target().startsWith("/dev/"));
  }

  /** The shell splits a variable that is not in quotes, and expands patterns. */
  private List<String> wordsOf(Command command) {
    List<String> unquoted =
        command.typed().stream()
            .filter(word -> !word.matches("(?s).*[\"'].*"))
            .map(command.variables()::expand)
            .toList();
    List<String> words = new ArrayList<>();
    for (String word : command.words()) {
      if (word.equals(ARGUMENTS)) {
        words.addAll(arguments);
      } else if (!unquoted.contains(word)) {
        words.add(word);
      } else if (word.matches("(?s).*[*?{\\[].*")) {
        words.add(Variables.UNKNOWN);
      } else {
        Stream.of(word.split("\\s+")).filter(part -> !part.isEmpty()).forEach(words::add);
      }
    }
    return words.indexOf("exec") == 0 ? words.subList(1, words.size()) : words;
  }

  private Map<String, String> variablesOf(Command command, String folder) {
    Map<String, String> all = new HashMap<>(job.environment());
    all.keySet().retainAll(command.variables().byName().keySet());
    command
        .variables()
        .byName()
        .forEach(
            (name, variable) -> {
              if (variable.exported() && !variable.place().isEmpty()) {
                all.put(name, variable.value());
              }
            });
    if (!folder.equals(job.cwd())) {
      all.put("PWD", folder);
    }
    return all;
  }

  /** The shell's own time is not a file. */
  private static boolean isThere(String program, JobContext job) {
    return program.equals("time") || job.root().has(Program.locate(program, job));
  }
}
