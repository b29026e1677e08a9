package stackprint.internal.script;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What can be known of a batch script by reading it. Nothing in it is run.
 *
 * @param commands its own and those of the files that it sources, in the order of the text
 * @param whole false if it loads modules or files that could not be read, which may set anything
 * @param folder the folder that it starts in
 * @param given the variables that it is known to start with
 */
public record Script(
    String text, List<Command> commands, boolean whole, Path folder, Map<String, String> given) {
  public static final Script UNKNOWN = new Script("", List.of(), false, Path.of("/"), Map.of());

  /** A longer script is mostly data. */
  public static final int MAX_CHARS = 64 << 10;

  /** How a command's place ends, unless the command is in a sourced file. */
  public static final String NAME = "the batch script";

  public static Script read(String text, Path folder, Map<String, String> given) {
    return read(text, folder, given, ScriptFiles.HERE);
  }

  /** The same, among other files than those of this process. */
  public static Script read(
      String text, Path folder, Map<String, String> given, ScriptFiles files) {
    return read(text, folder, given, files, "");
  }

  private static Script read(
      String text, Path folder, Map<String, String> given, ScriptFiles files, String unset) {
    if (text.isEmpty() || text.length() > MAX_CHARS) {
      return UNKNOWN;
    }
    Map<String, Variables.Variable> variables = new HashMap<>();
    given.forEach(
        (name, value) ->
            variables.put(name, new Variables.Variable(value, !name.equals(unset), "")));
    ScriptReader reader = new ScriptReader(folder, new Variables(variables), files);
    List<Command> commands = reader.commandsOf(text);
    return reader.gaveUp() ? UNKNOWN : new Script(text, commands, reader.isWhole(), folder, given);
  }

  /** The script as it would run if that variable were empty until the script itself set it. */
  public Script withEmpty(String name) {
    Map<String, String> more = new HashMap<>(given);
    more.put(name, "");
    return read(text, folder, more, ScriptFiles.HERE, name);
  }

  /** The words of all its commands that are known in full. */
  public Stream<String> knownWords() {
    return commands.stream()
        .flatMap(command -> command.words().stream())
        .filter(Variables::isKnown);
  }

  public Stream<Command> named(String... names) {
    return commands.stream().filter(command -> command.is(names));
  }

  /** Whether the script has another way to go on if the command at this index fails. */
  public boolean hasFallback(int at) {
    if (!commands.get(at).tested() || at + 1 == commands.size()) {
      return false;
    }
    Command next = commands.get(at + 1);
    return !next.certain() && (!next.is("exit") || next.arguments().equals(List.of("0")));
  }

  /**
   * Whether the command at this index is an exit for an error. Any other exit may be how a healthy
   * job ends, and then the lines after it do not matter.
   */
  public boolean exitsOnError(int at) {
    Command exit = commands.get(at);
    String status = String.join(" ", exit.arguments());
    boolean afterStep =
        at > 0
            && commands.get(at - 1).tested()
            && commands
                .get(at - 1)
                .is("cd", "pushd", "mkdir", "source", ".", "module", "ml", "conda");
    return exit.is("exit")
        && !exit.certain()
        && (status.matches("[1-9]\\d*") || (afterStep && !status.equals("0")));
  }

  /** The script with only the text that comes before this command of its own. */
  public Script before(Command command) {
    int line = Integer.parseInt(command.place().replaceAll("\\D", ""));
    String head = text.lines().limit(line - 1L).collect(Collectors.joining("\n"));
    return new Script(head, commands.subList(0, commands.indexOf(command)), whole, folder, given);
  }

  /** The last value that an #SBATCH line gives to an option, such as ("--time", "-t"). */
  public Optional<String> directive(String... spellings) {
    Pattern option =
        Pattern.compile("\\s(?:" + String.join("|", spellings) + ")(?:[=\\s]\\s*+|(?=\\d))(\\S++)");
    return text.lines()
        .takeWhile(line -> line.isBlank() || line.strip().startsWith("#"))
        .filter(line -> line.startsWith("#SBATCH"))
        .map(line -> option.matcher(line.replaceFirst("\\s#.*", "")))
        .filter(Matcher::find)
        .map(found -> found.group(1))
        .reduce((earlier, later) -> later);
  }

  /** Whether the option's only #SBATCH lines come after a command, where Slurm ignores them. */
  public boolean hasOnlyLateDirective(String... spellings) {
    return directive(spellings).isEmpty()
        && mentions("(?m)^#SBATCH.*\\s(?:" + String.join("|", spellings) + ")[=\\s\\d]");
  }

  /** Whether its text has a match, outside the lines that are commented out. */
  public boolean mentions(String regex) {
    String code =
        text.lines()
            .filter(line -> !line.matches("\\s*+#(?!!|SBATCH).*"))
            .collect(Collectors.joining("\n"));
    return Pattern.compile(regex).matcher(code).find();
  }
}
