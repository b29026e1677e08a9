package stackprint.internal.script;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What can be known of a batch script by reading it. Nothing in it is run.
 *
 * @param commands its own and those of the files that it sources, in the order of the text
 * @param whole false if it loads modules or files that could not be read, which may set anything
 */
public record Script(String text, List<Command> commands, boolean whole) {
  public static final Script UNKNOWN = new Script("", List.of(), false);

  /** A longer script is mostly data. */
  public static final int MAX_CHARS = 64 << 10;

  /** {@code given} has the variables that the job is known to start with. */
  public static Script read(String text, Path folder, Map<String, String> given) {
    if (text.isEmpty() || text.length() > MAX_CHARS) {
      return UNKNOWN;
    }
    Map<String, Variables.Variable> variables = new HashMap<>();
    given.forEach((name, value) -> variables.put(name, new Variables.Variable(value, true, "")));
    return new ScriptReader(folder, new Variables(variables)).read(text);
  }

  public Stream<Command> named(String... names) {
    return commands.stream().filter(command -> command.is(names));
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

  public boolean mentions(String regex) {
    return Pattern.compile(regex).matcher(text).find();
  }
}
