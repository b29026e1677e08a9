package stackprint.internal.clues;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.report.Cause;
import stackprint.internal.script.Command;
import stackprint.internal.script.Script;

/** Finds where or why a program in C, C++ or Fortran stopped. */
final class CrashedLine {
  /** As addr2line, gfortran's backtrace and gfortran's own errors give a place. */
  private static final Pattern PLACE =
      Pattern.compile(
          "(?i)(?:near|at) ([^\\s:\\x00]++):([1-9]\\d{0,6})\\b|At line ([1-9]\\d{0,6}) of file ([^\\s\\x00]++)");

  private static final int SOURCE_BYTES = 2 << 20;

  private static final int LONGEST_LINE = 300;

  private CrashedLine() {}

  static Optional<Clue> in(Scene scene) throws IOException {
    if (scene.is("silent-segfault")) {
      return withoutBacktrace(scene);
    }
    Matcher place = PLACE.matcher(scene.message());
    if ((scene.error().cause() != Cause.CRASH && !scene.is("assertion", "out-of-bounds"))
        || !place.find()) {
      return Optional.empty();
    }
    boolean fileFirst = place.group(1) != null;
    int number = Integer.parseInt(place.group(fileFirst ? 2 : 3));
    Path source = scene.file(place.group(fileFirst ? 1 : 4)).filter(scene::isAsItWas).orElse(null);
    if (source == null
        || !Disk.name(source).matches("(?i).*\\.(?:c|cc|cpp|cxx|cu|h|hpp|f|f\\d\\d)")) {
      return Optional.empty();
    }
    String code =
        Disk.text(source, SOURCE_BYTES).lines().skip(number - 1L).findFirst().orElse("").strip();
    if (code.isEmpty() || code.length() > LONGEST_LINE) {
      return Optional.empty();
    }
    String quoted = "that line is: " + code;
    if (code.matches("(?i).*\\bcall mpi_\\w++ *\\(.*\\b(?:mpi_comm_world|comm) *\\)")
        && !mayUseMpiF08(Disk.text(source, SOURCE_BYTES))) {
      return Clue.of(Kind.NO_IERROR, quoted);
    } else if (!scene.is("null-pointer")
        || !code.matches(
            ".*\\b(?:f(?:printf|scanf|read|write|gets|puts|getc|seek|close)|getline) *\\(.*")
        || code.matches(".*\\bstd(?:in|out|err)\\b.*")
        // The line follows a pointer of its own, and the fault was not inside the C library.
        || (code.matches(".*(?:->|\\[).*")
            && scene.inMessage("_IO_|f(?:printf|scanf|read|write|gets|puts)").isEmpty())) {
      return Clue.of(null, quoted);
    }
    Optional<String> path = missingArgument(scene);
    return Optional.of(
        new Clue(
            Kind.UNOPENED_FILE, path.map(gap -> List.of(quoted, gap)).orElse(List.of(quoted))));
  }

  /** With mpi_f08 the error code is optional, and any other module may pass mpi_f08 on. */
  private static boolean mayUseMpiF08(String source) {
    return source.matches("(?is).*\\bmpi_f08\\b.*")
        || (!source.matches("(?is).*(?:mpif\\.h|\\buse mpi\\b).*")
            && Pattern.compile("(?im)^ *+use\\b").matcher(source).find());
  }

  /** Bash names the command that had the fault, and srun does not. */
  private static boolean hadTheFault(Scene scene, Command command) {
    return scene
        .inMessage("line (\\d++): +\\d+ Segmentation fault")
        .map(
            line ->
                command.place().startsWith("line " + line + " ")
                    || (!command.name().isEmpty() && scene.message().contains(command.name())))
        .orElseGet(
            () -> scene.script().named("srun", "mpirun", "mpiexec").allMatch(command::equals));
  }

  /** A handler of SIGSEGV runs on the thread's stack, so it cannot run once that has overflowed. */
  private static Optional<Clue> withoutBacktrace(Scene scene) {
    Command command = scene.failedCommand().orElse(null);
    if (command == null
        || !hadTheFault(scene, command)
        || scene.script().mentions("ulimit -\\w*s unlimited|OMPI_MCA_opal_signal")) {
      return Optional.empty();
    }
    return command.words().stream()
        .flatMap(word -> command.file(word).stream())
        .filter(
            file ->
                Disk.text(file, Script.MAX_CHARS)
                    .matches("(?s)\\x7fELF.*\\x00(?:_gfortran_set_options|libmpi\\.so\\.40).*"))
        .findFirst()
        .flatMap(
            program ->
                Clue.of(
                    Kind.STACK_OVERFLOW,
                    scene.shown(program)
                        + " is built with gfortran or Open MPI, which print a backtrace for other faults"));
  }

  /** A path that the script gives to the program, and that does not exist. */
  private static Optional<String> missingArgument(Scene scene) throws IOException {
    Command command =
        scene
            .inMessage("] (?:[^\\s(]*/)?([^\\s(/]++)\\(")
            .flatMap(scene::commandNaming)
            .or(scene::failedCommand)
            .orElse(null);
    for (String word : command == null ? List.<String>of() : command.arguments()) {
      Path file =
          command != null && word.matches("[\\w./-]*(?:\\w/|\\.[a-z])[\\w./-]*")
              ? command.file(word).orElse(null)
              : null;
      Optional<Clue> gap = file == null ? Optional.empty() : new MissingPath(scene, file).absent();
      if (gap.isPresent()) {
        return Optional.of(
            "the script gives it %s, but %s".formatted(word, gap.get().sentences().get(0)));
      }
    }
    return Optional.empty();
  }
}
