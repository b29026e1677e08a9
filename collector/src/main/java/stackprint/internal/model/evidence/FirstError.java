package stackprint.internal.model.evidence;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.input.Fields;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.value.Hostlist;

/**
 * What a failed job's output shows to have gone wrong first. The output stays where it is, and only
 * this record is sent. It is read as the job's user, who can put anything in it.
 *
 * @param kind a finer name than the cause, from the table of patterns, such as port-in-use
 * @param everywhere whether those nodes are all that the output names
 * @param worked whether the output shows that the job had started its real work
 * @param step the Slurm step that failed, where that is known
 * @param unread what was skipped or could not be opened, in sentences
 */
public record FirstError(
    Cause cause,
    String kind,
    Hostlist nodes,
    @Nullable String ranks,
    Boolean everywhere,
    Integer followOn,
    Boolean worked,
    @Nullable String step,
    List<Excerpt> excerpts,
    List<String> unread)
    implements Evidence {
  private static final int MAX_NOTES = 3;

  public FirstError {
    cause = Objects.requireNonNullElse(cause, Cause.UNKNOWN);
    if (!Fields.required(kind, "kind").matches("[a-z0-9-]{1,40}")
        || (ranks != null && !ranks.matches("[\\d,-]{1,300}"))
        || (step != null && !step.matches("\\w{1,20}"))) {
      throw new BadInput("the kind, ranks or step of a first error is malformed");
    }
    Fields.required(nodes, "nodes");
    Fields.required(everywhere, "everywhere");
    Fields.required(followOn, "followOn");
    Fields.required(worked, "worked");
    excerpts = Fields.list(excerpts).stream().limit(Excerpt.MOST).toList();
    unread =
        Fields.list(unread).stream()
            .limit(MAX_NOTES)
            .map(note -> note.substring(0, Math.min(note.length(), Excerpt.MAX_CHARS)))
            .toList();
  }

  /** A cause that no line shows. */
  public static FirstError of(Cause cause, String kind, Hostlist nodes) {
    return new FirstError(cause, kind, nodes, null, false, 0, false, null, List.of(), List.of());
  }

  /** Adds what Slurm says of the failed step, which is more reliable than the output. */
  public FirstError in(@Nullable String failedStep, List<String> notes) {
    return new FirstError(
        cause,
        kind,
        nodes,
        ranks,
        everywhere,
        followOn,
        worked,
        failedStep != null ? failedStep : step,
        excerpts,
        Stream.concat(unread.stream(), notes.stream()).toList());
  }

  /** The same lines, with a cause and nodes that better evidence shows. */
  public FirstError correctedTo(Cause surer, Hostlist where) {
    return new FirstError(
        surer,
        "corrected",
        where,
        where.equals(nodes) && !nodes.isEmpty() ? ranks : null,
        false,
        followOn,
        worked,
        step,
        excerpts,
        unread);
  }

  public FirstError withKind(String finer) {
    return new FirstError(
        cause, finer, nodes, ranks, everywhere, followOn, worked, step, excerpts, unread);
  }

  /** The line goes after the first and its other explanations, so that the limit spares it. */
  public FirstError explainedBy(Excerpt line) {
    List<Excerpt> lines = new ArrayList<>(excerpts);
    long explained = lines.stream().filter(one -> one.source().equals(line.source())).count();
    lines.add((int) Math.min(1 + explained, lines.size()), line);
    return new FirstError(
        cause, kind, nodes, ranks, everywhere, followOn, worked, step, lines, unread);
  }

  /** Without the text of its lines, or the names of its files. */
  public FirstError withoutText() {
    List<Excerpt> bare =
        excerpts.stream().map(one -> new Excerpt(one.source(), null, one.line(), null)).toList();
    return new FirstError(
        cause, kind, nodes, ranks, everywhere, followOn, worked, step, bare, unread);
  }
}
