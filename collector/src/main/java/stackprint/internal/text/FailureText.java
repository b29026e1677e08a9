package stackprint.internal.text;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.report.Failure;

/**
 * A failure in words: what happened, why, and what to do.
 *
 * @param details what to add after some of the failure's reasons, by the reason
 */
public record FailureText(Failure failure, Map<String, String> details) {
  private static final int LABEL_WIDTH = "Last good run  ".length();

  private static final String WITHHELD =
      "This site keeps a job's output off the server. To see the error's own words, run stackprint why FILE on the output.";

  public FailureText(Failure failure) {
    this(failure, Map.of());
  }

  /** One part of the answer, with the lines that show it. */
  public record Part(String label, List<String> sentences, List<Excerpt> lines) {}

  /** Such as "job 4211 failed: a GPU failed on gpu07". */
  public String headline(String subject) {
    return subject
        + (failure.stalledSince() != null
            ? StallText.STALLED
            : failure.cause().isDeliberate() ? " did not finish: " : " failed: ")
        + failure.message();
  }

  /** The parts that are not empty. */
  public List<Part> parts() {
    return Stream.of(
            new Part(
                "What happened", Stream.ofNullable(failure.happened()).toList(), linesInOrder()),
            new Part(
                "Why",
                failure.why().stream()
                    .flatMap(why -> Stream.of(why, details.getOrDefault(why, "")))
                    .filter(sentence -> !sentence.isEmpty())
                    .toList(),
                List.of()),
            new Part("Node's record", Stream.ofNullable(failure.nodeRecord()).toList(), List.of()),
            new Part("Last good run", Stream.ofNullable(failure.lastGoodRun()).toList(), List.of()),
            new Part("Fix", Stream.ofNullable(failure.fix()).toList(), List.of()),
            new Part("Not seen", unseen(), List.of()))
        .filter(part -> !part.sentences.isEmpty() || !part.lines.isEmpty())
        .toList();
  }

  /**
   * The evidence lists the error first. A reader gets each file's lines in their own order, and
   * then what the job's files showed.
   */
  private List<Excerpt> linesInOrder() {
    List<Excerpt> lines = failure.evidence().stream().filter(line -> line.text() != null).toList();
    List<String> files = lines.stream().map(line -> line.source() + line.file()).toList();
    return lines.stream()
        .sorted(
            Comparator.comparing((Excerpt line) -> line.source().equals(Excerpt.PROGRAM))
                .thenComparing(line -> files.indexOf(line.source() + line.file()))
                // srun may report a task's exit before it has passed on the task's last lines.
                .thenComparing(
                    line -> String.valueOf(line.text()).matches("srun: .*: tasks? \\d.*"))
                .thenComparing(line -> Objects.requireNonNullElse(line.line(), Long.MAX_VALUE)))
        .toList();
  }

  private List<String> unseen() {
    boolean withheld =
        failure.evidence().stream()
            .anyMatch(line -> line.text() == null && line.source().equals("output"));
    return withheld
        ? Stream.concat(failure.unseen().stream(), Stream.of(WITHHELD)).toList()
        : failure.unseen();
  }

  String text() {
    StringBuilder text = new StringBuilder();
    for (Part part : parts()) {
      String label = part.label;
      for (String line :
          Stream.concat(
                  part.sentences.stream(),
                  part.lines.stream().map(one -> one.place() + "  " + one.text()))
              .toList()) {
        text.append("  ")
            .append(label)
            .append(" ".repeat(LABEL_WIDTH - label.length()))
            .append(Escape.terminal(line))
            .append('\n');
        label = "";
      }
    }
    return text.toString();
  }

  String markdown() {
    StringBuilder text = new StringBuilder();
    for (Part part : parts()) {
      text.append("\n**")
          .append(part.label)
          .append(":** ")
          .append(Escape.markdown(String.join(" ", part.sentences)))
          .append('\n');
      text.append(part.lines.isEmpty() ? "" : "\n");
      // Four spaces make a code block, which no text of the job's can end.
      part.lines.forEach(
          line ->
              text.append("    ")
                  .append(Escape.terminal(line.place() + "  " + line.text()))
                  .append('\n'));
    }
    return text.toString();
  }
}
