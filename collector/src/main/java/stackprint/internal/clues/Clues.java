package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.evidence.FirstError;

/**
 * Looks behind a failed job's error, at its batch script and at the files that the error is about.
 * It follows the user's paths, so it must run as that user, and with a deadline.
 */
public final class Clues {
  private interface Look {
    Optional<Clue> in(Scene scene) throws IOException;
  }

  /** These come first, since a mistake in the script also explains a path that is missing. */
  private static final List<Look> AT_THE_SCRIPT =
      List.of(ScriptMistakes::in, Requests::in, SilentEnd::in, EmptyVariables::in);

  /** These need the job to have seen the same paths as this process does. */
  private static final List<Look> AT_PATHS =
      List.of(
          MissingPackage::in,
          ScriptMistakes::shortBashrc,
          MissingProgram::in,
          OtherCopy::in,
          MissingPath::in,
          DeniedPath::in);

  private static final List<Look> AT_CONTENTS =
      List.of(FullDisk::in, BadInputFile::in, CrashedLine::in);

  private Clues() {}

  /** The error with the first clue that is found, or else as it is. */
  public static FirstError explain(Scene scene) throws IOException {
    List<Look> atPaths = scene.mayBeInContainer() ? List.of() : AT_PATHS;
    for (Look look :
        Stream.of(AT_THE_SCRIPT, atPaths, AT_CONTENTS).flatMap(List::stream).toList()) {
      Optional<Clue> clue = look.in(scene);
      if (clue.isPresent()) {
        return clue.get().addedTo(scene.error());
      }
    }
    return scene.error();
  }

  /** Slurm fails a job before its script starts if it cannot create the output file. */
  public static Optional<Clue> ofUnwritten(Path output) {
    Path folder = Disk.parent(output);
    if (Files.exists(output) || !Files.isExecutable(Disk.existingPart(folder))) {
      return Optional.empty();
    }
    return Files.isWritable(folder)
        ? Optional.empty()
        : Clue.of(
            Kind.NO_OUTPUT_FOLDER,
            (Files.exists(folder) ? "you may not write in " : "there is no folder ") + folder);
  }
}
