package stackprint.internal.clues;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Excerpt;

/**
 * What a look at a failed job's files has shown.
 *
 * @param kind null if it leaves the error's own headline and fix as they are
 */
public record Clue(@Nullable Kind kind, List<String> sentences) {
  /** Each has its words in advice.tsv. */
  public enum Kind {
    // Paths
    NO_OUTPUT_FOLDER,
    NO_FOLDER_FOR_FILE,
    SIMILAR_NAME,
    SPLIT_AT_SPACE,
    BROKEN_LINK,
    IN_ANOTHER_FOLDER,
    MISSING_ON_NODE,
    LOCAL_FILE,
    MADE_TOO_LATE,
    NO_ACCESS,
    NO_EXECUTE_BIT,
    // Software
    NOT_ACTIVATED,
    MOVED_ENVIRONMENT,
    IN_ANOTHER_ENVIRONMENT,
    OTHER_PYTHONS_PACKAGES,
    OFF_PYTHONPATH,
    OFF_LIBRARY_PATH,
    OFF_PATH,
    OTHER_COPY_FIRST,
    IN_USER_SITE,
    SHORT_BASHRC,
    OTHER_MPIRUN,
    OWN_MODULE,
    // The batch script
    BROKEN_CONTINUATION,
    SPACED_ASSIGNMENT,
    EMPTY_VARIABLE,
    INDEX_PAST_LIST,
    NOT_EXPORTED,
    EXPORT_NONE,
    PATH_REPLACED,
    OWN_ULIMIT,
    GREP_FOUND_NOTHING,
    SILENT_COMMAND,
    CLOSED_BY_HEAD,
    NO_WAIT,
    ENDLESS_WAIT,
    OVERWRITTEN_INPUT,
    CPUS_FOR_RANKS,
    IGNORED_ARRAY,
    IGNORED_TASKS,
    // Input files
    EMPTY_INPUT,
    CUT_SHORT,
    NOT_THE_DATA,
    BYTE_ORDER_MARK,
    OTHER_SEPARATOR,
    OTHER_COLUMN,
    // Source code
    UNOPENED_FILE,
    STACK_OVERFLOW,
    NO_IERROR
  }

  public static Optional<Clue> of(@Nullable Kind kind, String... sentences) {
    return Optional.of(new Clue(kind, List.of(sentences)));
  }

  public FirstError addedTo(FirstError error) {
    FirstError result = kind == null ? error : error.withKind(Json.word(kind));
    for (String sentence : sentences) {
      result = result.explainedBy(new Excerpt(Excerpt.PROGRAM, null, null, sentence));
    }
    return result;
  }
}
