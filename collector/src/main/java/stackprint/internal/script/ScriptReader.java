package stackprint.internal.script;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.script.Command.Redirection;
import stackprint.internal.script.Tokens.Token;

/**
 * Goes through a script once, and follows its variables and its folder. What a branch, a loop or a
 * function changes is unknown afterwards.
 */
final class ScriptReader {
  private static final Set<String> OPENERS = Set.of("if", "while", "until", "for", "case", "{");
  private static final Set<String> CLOSERS = Set.of("fi", "done", "esac", "}");
  private static final Set<String> CONDITIONS = Set.of("if", "elif", "while", "until");
  private static final Set<String> BRANCH_ENDS = Set.of("else", "elif", "fi", "esac");
  private static final Set<String> FILLERS = Set.of("then", "do", "else", "elif", "!", "time");

  /** Before &&, these are steps that are meant to succeed. Any other command may be a test. */
  private static final Set<String> STEPS =
      Set.of("", "cd", "pushd", "mkdir", "source", ".", "module", "ml", "conda", "export", "echo");

  private static final Pattern COUNTED =
      Pattern.compile("(?:\\+\\+|--)(\\w++)|\\b(\\w++) *+(?:\\+\\+|--|[-+*/%]?=(?!=))");

  private static final int MOST_SOURCED = 8;

  /** A long value that is used on many lines makes far more text than the script has. */
  private static final int MOST_EXPANDED = 1 << 20;

  private final List<Command> commands = new ArrayList<>();
  private final ScriptFiles files;
  private final ShellState shell;
  private boolean whole = true;
  private int sourced;
  private int blocks;
  private int brackets;
  private int branch;
  private int loops;
  private long expanded;
  private boolean pipefail;

  /** Whether the next command is between an if, a while or an until and its then or do. */
  private boolean inCondition;

  /** Where in the commands the present pipeline, and its list of && and ||, have started. */
  private int pipelineStart;

  private int listStart;

  /** How many blocks are open around the function that is being defined; -1 if none is. */
  private int aroundFunction = -1;

  /** The functions' commands since the last cd. They run in the folder of whoever calls them. */
  private final List<Integer> inFunctions = new ArrayList<>();

  /** Whether the next command runs only if a test succeeds, or if another command fails. */
  private boolean guarded;

  ScriptReader(Path folder, Variables variables, ScriptFiles files) {
    this.files = files;
    shell = new ShellState(folder, variables);
  }

  List<Command> commandsOf(String text) {
    read(text, Script.NAME);
    return commands;
  }

  boolean isWhole() {
    return whole;
  }

  boolean gaveUp() {
    return shell.gaveUp() || expanded > MOST_EXPANDED;
  }

  private void read(String text, String name) {
    List<Token> pending = new ArrayList<>();
    for (Token token : Tokens.of(text)) {
      if (gaveUp()) {
        return;
      }
      if (!token.operator() || token.text().matches(".?[<>].*")) {
        pending.add(token);
        continue;
      }
      boolean keyword = pending.size() > 1 && pending.get(0).text().equals("function");
      if (keyword || (pending.size() == 1 && token.text().equals("(") && isName(pending.get(0)))) {
        aroundFunction = aroundFunction < 0 ? blocks : aroundFunction;
        pending.subList(0, keyword ? 2 : 1).clear();
      }
      if (!pending.isEmpty()) {
        command(pending, "line " + pending.get(0).line() + " of " + name, token.text());
        pending.clear();
      }
      branch += token.text().equals(";;") ? 1 : 0;
      // The patterns of a case have a closing bracket only.
      brackets = Math.max(0, brackets + (token.text().equals("(") ? 1 : 0));
      brackets = Math.max(0, brackets - (token.text().equals(")") ? 1 : 0));
    }
  }

  private void command(List<Token> tokens, String place, String next) {
    boolean tested = List.of("&&", "||").contains(next);
    int start = 0;
    for (; start < tokens.size(); start++) {
      String word = tokens.get(start).text();
      blocks = Math.max(0, blocks + (OPENERS.contains(word) ? 1 : CLOSERS.contains(word) ? -1 : 0));
      branch += BRANCH_ENDS.contains(word) ? 1 : 0;
      loops = Math.max(0, loops + (word.equals("do") ? 1 : word.equals("done") ? -1 : 0));
      tested |= word.equals("!");
      inCondition = CONDITIONS.contains(word) || (inCondition && !word.matches("then|do"));
      if (word.equals("-p") && start > 0 && tokens.get(start - 1).text().equals("time")) {
        continue;
      }
      if (word.equals("for")
          || !(OPENERS.contains(word) || CLOSERS.contains(word) || FILLERS.contains(word))) {
        break;
      }
    }
    aroundFunction = blocks > aroundFunction ? aroundFunction : -1;
    tested |= inCondition || (next.matches("\\|&?") && !pipefail);
    boolean certain = blocks == 0 && brackets == 0 && !guarded;
    List<String> typed = new ArrayList<>();
    List<String> words = new ArrayList<>();
    List<String> assignments = new ArrayList<>();
    List<Redirection> redirections = new ArrayList<>();
    Variables outside = shell.variables();
    String operator = null;
    for (Token token : tokens.subList(start, tokens.size())) {
      if (token.operator()) {
        operator = token.text();
        continue;
      }
      typed.add(token.text());
      if (operator != null) {
        redirections.add(new Redirection(operator, outside.expand(token.text())));
        operator = null;
      } else if (words.isEmpty() && ShellState.ASSIGNMENT.matcher(token.text()).matches()) {
        assignments.add(token.text());
      } else {
        words.add(outside.expand(token.text()));
      }
    }
    expanded += words.stream().mapToInt(String::length).sum();
    for (String assignment : assignments) {
      shell.assign(assignment, !words.isEmpty(), certain || !words.isEmpty(), place);
    }
    Command command =
        new Command(
            place,
            typed,
            words,
            redirections,
            shell.folder(),
            shell.variables(),
            certain,
            tested,
            false,
            new Command.Block(branch, loops));
    if (!words.isEmpty()) {
      shell.restore(outside);
    }
    if (!typed.isEmpty()) {
      if (aroundFunction >= 0) {
        inFunctions.add(commands.size());
      }
      commands.add(command);
    }
    guarded =
        next.equals("||")
            || (guarded && next.matches("&&|\\|&?"))
            || (next.equals("&&") && (!STEPS.contains(command.name()) || command.hidesErrors()));
    follow(command);
    endOfCommand(next);
  }

  private static boolean isName(Token token) {
    String word = token.text();
    return word.matches("[\\w:.-]++") && !OPENERS.contains(word) && !FILLERS.contains(word);
  }

  /** What follows a pipeline or a list applies to all its commands. */
  private void endOfCommand(String next) {
    if (next.matches("&&|\\|\\|")) {
      commands
          .subList(pipelineStart, commands.size())
          .replaceAll(one -> one.with(one.folder(), true));
    } else if (next.equals("&") && listStart < commands.size()) {
      // A list in the background runs in a shell of its own.
      Path before = commands.get(listStart).folder();
      if (!Objects.equals(before, shell.folder())) {
        shell.moveTo(before);
      }
      commands.subList(pipelineStart, commands.size()).replaceAll(Command::inBackground);
    }
    if (!next.matches("\\|&?")) {
      pipelineStart = commands.size();
      listStart = next.matches("&&|\\|\\|") ? listStart : commands.size();
    }
  }

  private void follow(Command command) {
    List<String> arguments = command.arguments();
    List<String> typed = command.typed().stream().skip(1).toList();
    for (String word : command.typed()) {
      Matcher counted = COUNTED.matcher(word.startsWith("((") || command.is("let") ? word : "");
      while (counted.find()) {
        shell.assign(
            counted.group(counted.group(1) == null ? 2 : 1) + "=", false, false, command.place());
      }
    }
    Optional<Map<String, String>> setup =
        command.certain() ? files.setup().apply(command) : Optional.empty();
    if (setup.isPresent()) {
      setup.get().forEach((name, value) -> shell.export(name, value, command.place()));
      return;
    }
    switch (command.name()) {
      case "set" -> pipefail |= arguments.contains("pipefail");
      case "export", "declare", "local", "readonly" -> {
        boolean export = command.is("export") || arguments.contains("-x");
        typed.forEach(word -> shell.assign(word, export, command.certain(), command.place()));
      }
      case "unset" ->
          typed.stream()
              .takeWhile(word -> !word.equals("-f"))
              .filter(name -> name.matches("[A-Za-z_]\\w*"))
              .forEach(name -> shell.unset(name, command));
      case "for", "read", "mapfile", "readarray", "getopts" ->
          typed.stream()
              .limit(command.is("for") ? 1 : typed.size())
              .filter(name -> name.matches("[A-Za-z_]\\w*"))
              .forEach(name -> shell.assign(name + "=", false, false, command.place()));
      case "cd", "pushd", "popd" -> {
        inFunctions.forEach(
            at -> commands.set(at, commands.get(at).with(null, commands.get(at).tested())));
        inFunctions.clear();
        shell.changeFolder(command, files.isFolder());
      }
      case "source", "." -> source(command);
      case "module", "ml", "conda", "mamba", "micromamba", "spack", "eval", "workon" -> unread();
      default -> {}
    }
  }

  private void source(Command command) {
    Path file = command.arguments().stream().findFirst().flatMap(command::file).orElse(null);
    // An environment's own script is mostly functions and branches.
    // A file that is given arguments has its own $1.
    boolean follows =
        command.certain()
            && command.arguments().size() == 1
            && file != null
            && !file.endsWith("activate");
    String text =
        follows && ++sourced <= MOST_SOURCED ? files.text().apply(file).orElse(null) : null;
    if (text == null) {
      unread();
    } else {
      read(text, command.arguments().get(0));
    }
  }

  private void unread() {
    whole = false;
    shell.forgetInherited();
  }
}
