package stackprint.internal.cli;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.stream.Stream;

/** A command that was run inside the test's own JVM. */
record Ran(int exit, String out, String err) {
  static Ran stackprint(Object... args) {
    return with(Map.of(), args);
  }

  /** Runs with these variables and no others. */
  static Ran with(Map<String, String> environment, Object... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(new PrintWriter(out), new PrintWriter(err), environment, false);
    int exit = Cli.run(terminal, Stream.of(args).map(Object::toString).toArray(String[]::new));
    return new Ran(exit, out.toString(), err.toString());
  }
}
