package stackprint.internal.output;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;

/** Chooses the lines that an answer quotes, and finds from them the exact kind of the error. */
final class Quotation {
  /** The kind of an exit that no known error explains. */
  private static final String EXITED = "exited";

  /** Errors that give no reason, so that the program's line before them may. */
  private static final Set<String> WITHOUT_REASON =
      Set.of("mpi-abort", "abort", "own-stop", "command-failed");

  /** A shell goes on after these mistakes, and a later command fails because of them. */
  private static final Set<String> OF_THE_ENVIRONMENT =
      Set.of("no-module", "shell-not-prepared", "no-module-command", "not-bash");

  private static final Set<String> NOT_INSTALLED =
      Set.of("no-package", "no-library", "no-command", "no-path");

  private static final Set<String> OF_A_PATH =
      Set.of("no-file", "no-path", "no-script", "no-command");

  private static final int ONE_MESSAGE = 8;

  private final List<OutputEvent> events;
  private final List<OutputEvent> chosen;
  private final OutputEvent first;
  private final List<Excerpt> lines = new ArrayList<>();
  private final Cause cause;
  private final boolean saysSomething;
  private String kind;

  /**
   * Quotes the chosen events, and what surrounds the first of them.
   *
   * @param events all those of the job's last attempt
   */
  Quotation(Cause cause, String rough, List<OutputEvent> chosen, List<OutputEvent> events) {
    this.cause = cause;
    this.events = events;
    this.chosen = chosen.stream().distinct().toList();
    first = chosen.get(0);
    List<Excerpt> message = new ArrayList<>(List.of(first.excerpt()));
    message.addAll(restOfMessage());
    kind = FinerKinds.of(rough, texts(message, lastWordsOfAnAbort()));
    if (kind.equals(rough) && first.exception != null) {
      kind = FinerKinds.of(rough, List.of(endOfChain().text));
    }
    if (kind.equals("no-key") && looksUpAVariable()) {
      kind = "no-variable";
    }
    // The phrases ignore case, but a launcher's variables are in capitals.
    if (kind.equals("no-rank-variables")
        && first.text.matches(".*KeyError: '[A-Za-z_]*[a-z][A-Za-z_]*'.*")) {
      kind = "no-key";
    }
    boolean finer = !kind.equals(rough);
    if (!finer && first.is(Role.EXIT) && cause == Cause.UNKNOWN) {
      kind = EXITED;
    }
    saysSomething = cause != Cause.UNKNOWN || !kind.equals(rough);

    lines.addAll(lastWords());
    lines.addAll(message);
    earlierMistake().ifPresent(mistake -> lines.add(0, mistake.excerpt()));
    if (!first.is(Role.WAIT, Role.FOLLOW_ON) || finer) {
      lines.addAll(traceback());
    }
  }

  /** Whether the line of code reads the missing key from os.environ. */
  private boolean looksUpAVariable() {
    String key = first.text.replaceFirst(".*KeyError: '(\\w+)'.*", "$1");
    Pattern lookup = Pattern.compile("environ\\[[\"']" + Pattern.quote(key) + "[\"']](?! *=[^=])");
    return texts(traceback(), List.of()).stream().anyMatch(lookup.asPredicate());
  }

  String kind() {
    return kind;
  }

  List<Excerpt> excerpts() {
    if (!saysSomething) {
      return first.file.lastLines();
    }
    List<OutputEvent> others = chosen.subList(1, chosen.size());
    // Only srun's report of the exit gives up its place to the first error's details.
    long reserved = others.stream().filter(other -> !other.is(Role.EXIT)).count();
    return Stream.concat(
            lines.stream().distinct().limit(Math.max(1, Excerpt.MOST - reserved)),
            others.stream().map(OutputEvent::excerpt))
        .distinct()
        .toList();
  }

  private static List<String> texts(List<Excerpt> some, List<Excerpt> more) {
    return Stream.concat(some.stream(), more.stream())
        .map(Excerpt::text)
        .filter(Objects::nonNull)
        .toList();
  }

  private static List<Excerpt> before(OutputEvent event) {
    return event.around == null ? List.of() : event.file.excerpts(event.around.before);
  }

  /** The other lines that were printed as part of the same error. */
  private List<Excerpt> restOfMessage() {
    List<Excerpt> rest = new ArrayList<>();
    // gfortran prints the place on the line before its error, and C++ the exception's class.
    before(first).stream()
        .filter(
            line ->
                String.valueOf(line.text()).startsWith("At line ")
                    || (String.valueOf(line.text()).startsWith("terminate called after ")
                        && first.pattern.kind().equals("uncaught")))
        .forEach(rest::add);
    if (first.text.contains("*** MPI_ERR_")) {
      events.stream()
          .filter(call -> call.pattern.kind().equals("mpi-error"))
          .filter(call -> call.isNear(first, ONE_MESSAGE))
          .limit(1)
          .forEach(call -> rest.add(call.excerpt()));
    }
    if (first.around != null && !first.is(Role.WAIT, Role.FOLLOW_ON)) {
      rest.addAll(first.file.excerpts(first.around.after));
    }
    return rest;
  }

  private List<Excerpt> lastWordsOfAnAbort() {
    return first.is(Role.EXIT) && first.status() == ExitStatus.ABORT ? before(first) : List.of();
  }

  /** What the program printed last, where the error itself gives no reason. */
  private List<Excerpt> lastWords() {
    if (first.is(Role.MESSAGE) && kind.equals("own-stop") && chosen.size() > 1) {
      return before(chosen.get(1));
    } else if (WITHOUT_REASON.contains(kind)) {
      return before(first);
    } else if (!kind.equals(EXITED) && cause != Cause.TIME_LIMIT) {
      return lastWordsOfAnAbort();
    }
    Surroundings.Lines around = first.around;
    NumberedLine progress = around == null ? null : around.progress;
    if (around == null || progress == null) {
      return before(first);
    }
    // Other ranks may report progress after one has said why it exits.
    return first.file.excerpts(
        Stream.concat(around.before.stream(), Stream.of(progress))
            .filter(line -> kind.equals(EXITED) || line.number() >= progress.number())
            .sorted(Comparator.comparing(NumberedLine::number))
            .toList());
  }

  /** A mistake that the script went on after, and that explains the error. It sets the kind. */
  private Optional<OutputEvent> earlierMistake() {
    boolean ofAPath = OF_A_PATH.contains(kind);
    if (!ofAPath && !NOT_INSTALLED.contains(kind)) {
      return Optional.empty();
    }
    for (OutputEvent hint : events) {
      if (hint.is(Role.HINT)
          && hint.cause() == Cause.MISSING_SOFTWARE
          && !hint.handled
          && hint.file == first.file
          && hint.order < first.order
          && hint.mark.progress() == first.mark.progress()) {
        String mistake = FinerKinds.of(hint.pattern.kind(), List.of(hint.text));
        if (mistake.equals("no-folder")
            ? ofAPath
            : OF_THE_ENVIRONMENT.contains(mistake) && NOT_INSTALLED.contains(kind)) {
          kind = mistake;
          return Optional.of(hint);
        }
      }
    }
    return Optional.empty();
  }

  /** The user's own line of code, and the exception that the first one was turned into. */
  private List<Excerpt> traceback() {
    if (first.exception == null) {
      return List.of();
    }
    List<Excerpt> found = new ArrayList<>();
    Stream.of(first, endOfChain(), chosen.get(Math.min(1, chosen.size() - 1)))
        .filter(event -> !event.frame.isEmpty() && !event.origin.differsFrom(first.origin))
        .findFirst()
        .ifPresent(event -> found.addAll(event.file.excerpts(event.frame)));
    found.add(endOfChain().excerpt());
    return found;
  }

  /** The last exception that was raised while the first was being handled, or else the first. */
  private OutputEvent endOfChain() {
    return events.stream()
        .filter(
            later ->
                later.file == first.file
                    && later.order == first.order
                    && later.line > first.line
                    && later.exception != null
                    && !later.exception.equals(first.exception)
                    && !later.origin.differsFrom(first.origin)
                    && !later.is(Role.TEARDOWN, Role.EXIT))
        .reduce((one, next) -> next)
        .orElse(first);
  }
}
