package stackprint.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The files that a script changes to and sources.
 *
 * @param text empty for a file that cannot be read, or is longer than {@link Script#MAX_CHARS}
 * @param setup all the variables that a command such as "conda activate" sets, if they are known.
 *     One that it removes has the value {@link #UNSET}.
 */
public record ScriptFiles(
    Predicate<Path> isFolder,
    Function<Path, Optional<String>> text,
    Function<Command, Optional<Map<String, String>>> setup) {
  public static final String UNSET = "\2";

  public ScriptFiles(Predicate<Path> isFolder, Function<Path, Optional<String>> text) {
    this(isFolder, text, command -> Optional.empty());
  }

  /** Those that this process sees. */
  static final ScriptFiles HERE = new ScriptFiles(Files::isDirectory, ScriptFiles::read);

  private static Optional<String> read(Path file) {
    try {
      return Files.isRegularFile(file) && Files.size(file) <= Script.MAX_CHARS
          ? Optional.of(new String(Files.readAllBytes(file), UTF_8))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
