package stackprint.internal.probe.start;

import java.util.List;
import java.util.stream.Stream;
import stackprint.internal.probe.host.NetworkTables;
import stackprint.internal.probe.settings.JobContext;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** Whether a script's wget, curl or git needs a route that the node does not have. */
record ScriptDownloads(JobContext job, Script script) {
  private static final String PUBLIC_ADDRESS =
      "https?://([\\w-]+\\.)*(github(usercontent)?\\.com|huggingface\\.co|zenodo\\.org|nih\\.gov)/.*";

  /** With these, the tool may keep a file that is there, only probe, or read other settings. */
  private static final String MAY_DO_WITHOUT =
      "-nc|--no-clobber|--spider|--head|-[a-zA-Z]*[IxK]|--config.*|--skip-existing";

  boolean lacksRoute(Command command) {
    List<String> arguments = command.arguments();
    return arguments.stream().anyMatch(word -> word.matches(PUBLIC_ADDRESS))
        && (!command.is("git") || arguments.get(0).matches("clone|fetch|pull"))
        && arguments.stream().noneMatch(word -> word.matches(MAY_DO_WITHOUT))
        && !script.mentions("(?i)proxy")
        && script.whole()
        && new NetworkTables(job).hasNoWayOut()
        && !mayHaveProxy(command);
  }

  private boolean mayHaveProxy(Command command) {
    String home = job.variable("HOME");
    return command.variables().byName().keySet().stream()
            .anyMatch(
                name -> name.matches("GIT_CONFIG.*|(SYSTEM_)?WGETRC|CURL_HOME|XDG_CONFIG_HOME"))
        || Stream.concat(
                Stream.of(
                        ".gitconfig", ".config/git/config", ".wgetrc", ".curlrc", ".config/curlrc")
                    .map(name -> home + "/" + name),
                Stream.of("/etc/gitconfig", "/etc/wgetrc", job.path(".git/config")))
            .flatMap(file -> job.root().lines(file).stream())
            .anyMatch(line -> line.matches("(?i)[^#]*(proxy|insteadOf|\\[include).*"));
  }
}
