package stackprint.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static stackprint.internal.script.Variables.UNKNOWN;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import stackprint.internal.script.Command.Redirection;
import stackprint.internal.script.Tokens.Token;
import stackprint.internal.script.Variables.Variable;

/**
 * Goes through a script once, and follows its variables and its folder. What a branch, a loop or a
 * function changes is unknown afterwards.
 */
final class ScriptReader {
  private static final Pattern ASSIGNMENT = Pattern.compile("([A-Za-z_]\\w*+)(\\+?)=(?s)(.*)");
  private static final Set<String> OPENERS = Set.of("if", "while", "until", "for", "case", "{");
  private static final Set<String> CLOSERS = Set.of("fi", "done", "esac", "}");
  private static final Set<String> CONDITIONS = Set.of("if", "elif", "while", "until", "!");
  private static final Set<String> FILLERS = Set.of("then", "do", "else", "elif", "!", "time");

  /** A script inherits these, so its children see a new value even if it is not exported. */
  private static final Set<String> INHERITED = Set.of("PATH", "HOME");

  private static final int MOST_SOURCED = 8;

  private final List<Command> commands = new ArrayList<>();
  private @Nullable Path folder;
  private Variables variables;
  private boolean whole = true;
  private int sourced;
  private int blocks;
  private int brackets;

  /** Whether the next command runs only if a test succeeds, or if another command fails. */
  private boolean guarded;

  ScriptReader(Path folder, Variables variables) {
    this.folder = folder;
    this.variables = variables;
  }

  List<Command> commandsOf(String text) {
    read(text, "the batch script");
    return commands;
  }

  boolean isWhole() {
    return whole;
  }

  private void read(String text, String name) {
    List<Token> pending = new ArrayList<>();
    for (Token token : Tokens.of(text)) {
      if (!token.operator() || token.text().matches(".?[<>].*")) {
        pending.add(token);
        continue;
      }
      if (!pending.isEmpty()) {
        command(pending, "line " + pending.get(0).line() + " of " + name, token.text());
        pending.clear();
      }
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
      tested |= CONDITIONS.contains(word);
      if (word.equals("for")
          || !(OPENERS.contains(word) || CLOSERS.contains(word) || FILLERS.contains(word))) {
        break;
      }
    }
    boolean certain = blocks == 0 && brackets == 0 && !guarded;
    List<String> typed = new ArrayList<>();
    List<String> words = new ArrayList<>();
    List<String> assignments = new ArrayList<>();
    List<Redirection> redirections = new ArrayList<>();
    String operator = null;
    for (Token token : tokens.subList(start, tokens.size())) {
      if (token.operator()) {
        operator = token.text();
        continue;
      }
      typed.add(token.text());
      if (operator != null) {
        redirections.add(new Redirection(operator, variables.expand(token.text())));
        operator = null;
      } else if (words.isEmpty() && ASSIGNMENT.matcher(token.text()).matches()) {
        assignments.add(token.text());
      } else {
        words.add(variables.expand(token.text()));
      }
    }
    Variables outside = variables;
    for (String assignment : assignments) {
      assign(assignment, !words.isEmpty(), certain || !words.isEmpty(), place);
    }
    Command command =
        new Command(
            place,
            typed,
            words,
            redirections,
            folder,
            variables,
            certain,
            tested,
            next.equals("&"));
    variables = words.isEmpty() ? variables : outside;
    if (!typed.isEmpty()) {
      commands.add(command);
    }
    guarded =
        next.equals("||")
            || (next.equals("&&")
                && (guarded || command.is("[", "[[", "test", "command", "which", "grep")));
    follow(command);
  }

  private void assign(String typed, boolean export, boolean certain, String place) {
    Matcher assignment = ASSIGNMENT.matcher(typed);
    String name = assignment.matches() ? assignment.group(1) : typed;
    boolean exported =
        export
            || INHERITED.contains(name)
            || variables.get(name).filter(Variable::exported).isPresent();
    String value =
        !assignment.matches()
            ? variables.value(name)
            : certain && assignment.group(2).isEmpty()
                ? variables.expand(assignment.group(3))
                : UNKNOWN;
    variables = variables.with(name, new Variable(value, exported, place));
  }

  private void follow(Command command) {
    List<String> arguments = command.arguments();
    List<String> typed = command.typed().stream().skip(1).toList();
    switch (command.name()) {
      case "export", "declare", "local", "readonly" -> {
        boolean export = command.is("export") || arguments.contains("-x");
        typed.forEach(word -> assign(word, export, command.certain(), command.place()));
      }
      case "for", "read", "mapfile", "readarray", "getopts", "unset" ->
          typed.stream()
              .limit(command.is("for") ? 1 : typed.size())
              .filter(name -> name.matches("[A-Za-z_]\\w*"))
              .forEach(name -> assign(name + "=", false, false, command.place()));
      case "cd", "pushd", "popd" ->
          folder =
              command.certain() && arguments.size() == 1 && !arguments.get(0).equals("-")
                  ? command.file(arguments.get(0)).filter(Files::isDirectory).orElse(null)
                  : null;
      case "source", "." -> source(command);
      case "module", "ml", "conda", "mamba", "micromamba", "spack", "eval", "workon" -> unread();
      default -> {}
    }
  }

  private void source(Command command) {
    Path file = command.arguments().stream().findFirst().flatMap(command::file).orElse(null);
    try {
      // An environment's own script is mostly functions and branches.
      if (file != null
          && command.certain()
          && !file.endsWith("activate")
          && ++sourced <= MOST_SOURCED
          && Files.isRegularFile(file)
          && Files.size(file) <= Script.MAX_CHARS) {
        read(new String(Files.readAllBytes(file), UTF_8), command.arguments().get(0));
      } else {
        unread();
      }
    } catch (IOException e) {
      unread();
    }
  }

  /** Such a command most often puts folders at the front of the search paths. */
  private void unread() {
    whole = false;
    for (String name : List.of("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")) {
      Variable old = variables.byName().get(name);
      if (old != null) {
        variables =
            variables.with(name, new Variable(UNKNOWN + ":" + old.value(), true, old.place()));
      }
    }
  }
}
