package stackprint.internal.cli;

import java.util.List;
import java.util.Optional;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import stackprint.internal.model.BadInput;

/** Parses the command line, and turns every failure into one line and an exit code. */
@Command(
    name = "stackprint",
    description =
        "Tells what a job loads, whether that is the same on every node, and whether it will work.",
    mixinStandardHelpOptions = true,
    footer = "%nExample:%n  stackprint check -- python3 train.py")
public final class Cli {
  /** The exit code of a command that could not do its work. */
  static final int COULD_NOT = 3;

  private static final List<String> COMMANDS =
      List.of(
          "show",
          "check",
          "compare",
          "identify",
          "inspect",
          "env",
          "explain",
          "report",
          "jobs",
          "job",
          "diff",
          "fleet",
          "doctor");

  private Cli() {}

  public static int run(Terminal terminal, String... args) {
    try {
      boolean plainCheck =
          args.length > 0 && args[0].equals("check") && (args.length == 1 || args[1].equals("--"));
      return plainCheck
          ? check(terminal, List.of(args).subList(Math.min(2, args.length), args.length))
          : parser(terminal, args).execute(args);
    } finally {
      terminal.out().flush();
      terminal.err().flush();
    }
  }

  /**
   * A check with no options is put before jobs as a gate, and the parser would be a third of its
   * time.
   */
  private static int check(Terminal terminal, List<String> program) {
    CheckCommand command = new CheckCommand(terminal);
    command.report = new ReportOptions();
    command.target = TargetOptions.of(program);
    try {
      return command.call();
    } catch (RuntimeException e) {
      return failed(terminal, e);
    }
  }

  private static int failed(Terminal terminal, Exception e) {
    terminal.complain(
        e instanceof BadInput
            ? String.valueOf(e.getMessage())
            : "internal error: " + e + " at " + e.getStackTrace()[0]);
    return COULD_NOT;
  }

  /** Reflecting on a command takes milliseconds, so only the one that is called is set up. */
  private static CommandLine parser(Terminal terminal, String... args) {
    CommandLine parser = new CommandLine(new Cli());
    for (String name :
        args.length > 0 && COMMANDS.contains(args[0]) ? List.of(args[0]) : COMMANDS) {
      command(name, terminal).ifPresent(command -> parser.addSubcommand(name, command));
    }
    if (args.length > 0 && args[0].equals("completion")) {
      CommandLine completion = new CommandLine(new AutoComplete.GenerateCompletion());
      completion.getCommandSpec().usageMessage().hidden(true);
      parser.addSubcommand("completion", completion);
    }
    parser
        .getCommandSpec()
        .version("stackprint " + Cli.class.getPackage().getImplementationVersion());
    return parser
        .setOut(terminal.out())
        .setErr(terminal.err())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setColorScheme(
            CommandLine.Help.defaultColorScheme(
                terminal.colour() ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF))
        .setParameterExceptionHandler(
            (e, given) -> {
              terminal.complain(
                  e.getMessage()
                      + "; see "
                      + e.getCommandLine().getCommandSpec().qualifiedName()
                      + " --help");
              return COULD_NOT;
            })
        .setExecutionExceptionHandler((e, command, parsed) -> failed(terminal, e));
  }

  private static Optional<Object> command(String name, Terminal terminal) {
    String type =
        Cli.class.getPackageName()
            + "."
            + Character.toUpperCase(name.charAt(0))
            + name.substring(1)
            + "Command";
    try {
      return Optional.of(
          Class.forName(type).getDeclaredConstructor(Terminal.class).newInstance(terminal));
    } catch (ClassNotFoundException e) {
      return Optional.empty();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type, e);
    }
  }
}
