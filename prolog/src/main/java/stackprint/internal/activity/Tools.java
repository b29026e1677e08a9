package stackprint.internal.activity;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.config.Config;
import stackprint.internal.config.NodeKey;
import stackprint.internal.launch.CommandResult;

/**
 * Finds programs such as py-spy. It never looks in the job's PATH or its folders.
 *
 * @param folder the admin's, which comes before the system's; empty if there is none
 */
public record Tools(String folder) {
  public static Tools configured(Config config) {
    return new Tools(config.path(NodeKey.TOOL_DIR).map(Path::toString).orElse(""));
  }

  CodeNames codeNames() {
    return new CodeNames(find("addr2line").or(() -> find("eu-addr2line")).orElse(null));
  }

  Optional<String> find(String name) {
    return Stream.concat(Stream.of(folder), Stream.of(CommandResult.PATH.split(":")))
        .filter(place -> place.startsWith("/"))
        .map(place -> Path.of(place, name))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst();
  }
}
