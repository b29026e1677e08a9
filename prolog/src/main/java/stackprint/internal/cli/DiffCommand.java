package stackprint.internal.cli;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import stackprint.internal.api.Comparison;
import stackprint.internal.api.JobText;

/** Prints what changed between two jobs. */
@Command(
    name = "diff",
    description = "Prints what changed from job A to job B, or in A since it last completed.",
    mixinStandardHelpOptions = true,
    footer = "%nExamples:%n  stackprint diff 4211%n  stackprint diff 3987 4211")
final class DiffCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      index = "0",
      paramLabel = "A",
      description =
          "A job id, or a run as run:12. Alone, it is compared with the pinned run of its user and name, or else their last that completed.")
  String first = "";

  @Parameters(index = "1", arity = "0..1", paramLabel = "B", description = "The later job.")
  @Nullable String second;

  @Mixin JobOptions history = new JobOptions();

  DiffCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    long a = history.run(terminal, first);
    String route =
        second == null
            ? HistoryOptions.route("/runs/" + a + "/changes")
            : HistoryOptions.route(
                "/runs/" + history.run(terminal, second) + "/changes", "against", "run:" + a);
    Comparison comparison = history.get(terminal, route, Comparison.class);
    history.print(
        terminal, comparison, () -> JobText.text(comparison), () -> JobText.markdown(comparison));
    return 0;
  }
}
