package stackprint.internal.clues;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.input.Spelling;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;
import stackprint.internal.script.Variables;

/** Finds the variable of a batch script that was empty, or that the program did not get. */
final class EmptyVariables {
  private static final String TASK = "SLURM_ARRAY_TASK_ID";
  private static final Pattern INDEXED =
      Pattern.compile("\\$\\{(\\w++)\\[\\$?\\{?" + TASK + "\\}?]");

  /** A path or a value with a piece left out, such as data/.csv, run_.log or ''. */
  private static final String GAP = "[/_-][._]\\w|(?<!:)//|''|[/_]'|/: |[ ']/[\\w.-]++[':]|: : ";

  /** Each variable that is tried costs another reading of the script. */
  private static final int MOST_TRIED = 10;

  private static final int MOST_UNKNOWN_PARTS = 2;

  private final Scene scene;
  private final Script script;
  private final Map<String, Boolean> tried = new HashMap<>();

  private EmptyVariables(Scene scene) {
    this.scene = scene;
    this.script = scene.script();
  }

  /** Whether the error is one that an empty word on a command line causes. */
  static boolean mayExplain(Scene scene) {
    return scene.is("no-value", "usage", "unset-variable")
        || scene.inMessage(GAP).isPresent()
        || (scene.message().contains("IndexError") && scene.quoted().contains("argv["));
  }

  static Optional<Clue> in(Scene scene) {
    EmptyVariables variables = new EmptyVariables(scene);
    if (scene.script().mentions("(?m)^#SBATCH\\s++(?:--array|-a)")
        && scene.script().directive("--array", "-a").isEmpty()
        && scene.script().commands().stream().allMatch(one -> one.variables().get(TASK).isEmpty())
        && ((mayExplain(scene) && variables.shows(TASK)) || scene.quoted().contains(TASK))) {
      return Clue.of(Kind.IGNORED_ARRAY, "the script's #SBATCH --array comes after a command");
    } else if (scene.is("no-variable")) {
      return scene.inMessage("KeyError: '(\\w++)'").flatMap(variables::forTheProgram);
    } else if (!mayExplain(scene)) {
      return Optional.empty();
    }
    return scene.script().commands().stream()
        .filter(command -> !command.is("echo", "printf", "[", "[[", "test", "export"))
        .flatMap(
            command ->
                variables
                    .pastTheList(command)
                    .or(
                        () ->
                            command
                                .usedVariables()
                                .flatMap(name -> variables.unset(command, name).stream())
                                .findFirst())
                    .stream())
        .findFirst();
  }

  private Optional<Clue> forTheProgram(String name) {
    Command program = scene.failedCommand().orElse(null);
    if (program == null) {
      return Optional.empty();
    }
    return program
        .variables()
        .get(name)
        .filter(variable -> !variable.exported())
        .flatMap(
            variable ->
                Clue.of(Kind.NOT_EXPORTED, variable.place() + " sets " + name + " without export"))
        .or(
            () ->
                whyUnset(program, name)
                    .flatMap(why -> Clue.of(null, "the program reads " + name + ", but " + why)));
  }

  private Optional<Clue> unset(Command command, String name) {
    return whyUnset(command, name)
        .filter(why -> shows(name))
        .flatMap(
            why ->
                Clue.of(
                    Kind.EMPTY_VARIABLE,
                    "%s uses $%s, but %s".formatted(command.place(), name, why)));
  }

  /** A variable may come from outside the script, so the error must show that it was empty. */
  private boolean shows(String name) {
    if (scene.is("unset-variable")) {
      return scene.inMessage("[ $]" + name + ": ").isPresent();
    }
    return (tried.size() < MOST_TRIED || tried.containsKey(name))
        && tried.computeIfAbsent(name, this::showsWhenEmpty);
  }

  private boolean showsWhenEmpty(String name) {
    Set<String> usual =
        script.commands().stream().flatMap(EmptyVariables::wordsOf).collect(Collectors.toSet());
    List<Command> emptied = script.withEmpty(name).commands();
    for (int at = 0; at < Math.min(emptied.size(), script.commands().size()); at++) {
      List<String> words = wordsOf(emptied.get(at)).toList();
      List<String> before = wordsOf(script.commands().get(at)).toList();
      for (int i = 0; i < Math.min(words.size(), before.size()); i++) {
        String word = words.get(i);
        boolean shown =
            word.isEmpty()
                ? !before.get(i).isEmpty()
                    && !emptied.get(at).is("echo", "printf", "[", "[[", "test")
                    && lacksAWord(emptied.get(at), i == 0 ? "" : words.get(i - 1))
                : !usual.contains(word) && isInMessage(word);
        if (shown) {
          return true;
        }
      }
    }
    return false;
  }

  /** Its words and the files of its redirections, with --name=value as two words. */
  private static Stream<String> wordsOf(Command command) {
    return Stream.concat(
            command.words().stream(),
            command.redirections().stream().map(Command.Redirection::target))
        .flatMap(word -> Stream.of(word.startsWith("-") ? word.split("=", 2) : new String[] {word}))
        .map(word -> word.replaceAll(Variables.UNKNOWN + "+", Variables.UNKNOWN));
  }

  private boolean lacksAWord(Command command, String wordBefore) {
    if (scene.is("no-value")) {
      return wordBefore.startsWith("-") && scene.message().contains(wordBefore);
    }
    boolean otherProgram =
        scene
            .pythonFile()
            .map(Disk::name)
            .flatMap(scene::commandNaming)
            .filter(python -> !python.place().equals(command.place()))
            .isPresent();
    return !otherProgram
        && scene.inMessage("''|: : |[ ']/[\\w.-]++[':]|are required|IndexError").isPresent();
  }

  private boolean isInMessage(String word) {
    List<String> parts = List.of(word.split(Variables.UNKNOWN, -1));
    String regex = parts.stream().map(Pattern::quote).collect(Collectors.joining("[^\\s']*"));
    // A word that now starts at / must not be the end of a longer path.
    String start = word.startsWith("/") ? "(?<![\\w/.-])" : "(?<!\\w)";
    return String.join("", parts).length() > 2
        && parts.size() <= MOST_UNKNOWN_PARTS + 1
        && scene.inMessage(start + regex + "(?!\\w)").isPresent();
  }

  private Optional<String> whyUnset(Command command, String name) {
    Variables known = command.variables();
    if (known.get(name).isPresent() || name.matches("[@*?$!#0]")) {
      return Optional.empty();
    } else if (name.equals(TASK)) {
      return Optional.of("the job is not an array");
    } else if (name.equals("SLURM_CPUS_PER_TASK")) {
      return script.mentions("(?m)^#SBATCH.*\\s(?:-c|--cpus-per-task)")
          ? Optional.empty()
          : Optional.of("Slurm sets that only with --cpus-per-task, which the script lacks");
    } else if (name.matches("\\d")) {
      return command.certain() && command.place().endsWith("batch script")
          ? Optional.of("sbatch seems to have been given no such argument after the script's name")
          : Optional.empty();
    }
    List<String> set =
        known.byName().keySet().stream().filter(other -> other.length() > 2).sorted().toList();
    Optional<String> meant =
        Spelling.nearest(name, set)
            .filter(
                other ->
                    Spelling.slips(other.toUpperCase(Locale.ROOT), name.toUpperCase(Locale.ROOT))
                        <= name.length() / 4)
            .filter(other -> !name.matches("(?:SLURM|OMP|CUDA|LD)_.*"))
            .map(other -> "the variable that is set is " + other);
    boolean setLater =
        script.commands().get(script.commands().size() - 1).variables().get(name).isPresent();
    return setLater && command.certain() ? Optional.of("it is set only further down") : meant;
  }

  /** Bash counts a list from 0, and arrays are often submitted from 1. */
  private Optional<Clue> pastTheList(Command command) {
    Matcher indexed = INDEXED.matcher(String.join(" ", command.typed()));
    String task = command.variables().value(TASK);
    if (!indexed.find() || !task.matches("\\d{1,9}")) {
      return Optional.empty();
    }
    List<String> lists =
        script.commands().stream()
            .flatMap(one -> one.typed().stream())
            .filter(word -> word.matches("(?s)" + indexed.group(1) + "(?:\\+?=.*|\\[.*)?"))
            .toList();
    // Only a list of plain words has a known length.
    if (lists.size() != 1 || !lists.get(0).matches("\\w++=\\([\\w\\s\"'./=+-]++\\)")) {
      return Optional.empty();
    }
    long length =
        Pattern.compile("\"[^\"]*+\"|'[^']*+'|\\S++")
            .matcher(lists.get(0).replaceAll("^\\w+=\\(|\\)$", ""))
            .results()
            .count();
    return Integer.parseInt(task) < length
        ? Optional.empty()
        : Clue.of(
            Kind.INDEX_PAST_LIST,
            "%s takes item %s of %s, whose items are numbered 0 to %s"
                .formatted(command.place(), task, indexed.group(1), length - 1));
  }
}
