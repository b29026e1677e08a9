package stackprint.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.BadInput;
import stackprint.internal.model.Hostlist;
import stackprint.internal.model.Json;
import stackprint.internal.model.Spelling;
import stackprint.internal.model.Verdict;

/** Which runs to list. A run must pass every filter, and one filter may allow several values. */
public final class JobQuery {
  private static final int MOST_NODES = 1_000;
  private static final int MOST_ROWS = 1_000;
  private static final List<String> STATES =
      List.of(
          "RUNNING",
          "COMPLETED",
          "FAILED",
          "TIMEOUT",
          "CANCELLED",
          "NODE_FAIL",
          "OUT_OF_MEMORY",
          "PREEMPTED",
          "REQUEUED",
          "ENDED",
          "BOOT_FAIL",
          "DEADLINE",
          "SUSPENDED",
          "COMPLETING",
          "CONFIGURING",
          "PENDING");

  /** Whether the tasks of an array share a row. */
  public enum Arrays {
    EACH,
    FOLDED
  }

  final List<List<String>> terms = new ArrayList<>();
  final List<Wanted> subjects = new ArrayList<>();
  @Nullable JobName job;
  long since;
  Position from = Position.at(Long.MAX_VALUE);
  int limit = 50;
  Arrays arrays = Arrays.EACH;

  JobQuery() {}

  /** A parameter that is at fault is left out, and noted in {@code params}. */
  public static JobQuery of(Params params, Arrays usually) {
    JobQuery query = new JobQuery();
    params.parsed("job", JobName::parse).ifPresent(name -> query.job = name);
    params.number("array", 0, Long.MAX_VALUE).ifPresent(id -> query.anyOf(Term.ARRAY, List.of(id)));
    params.text("name").ifPresent(name -> query.anyOf(Term.NAME, List.of(name)));
    for (Term term : List.of(Term.USER, Term.ACCOUNT, Term.PARTITION, Term.CLUSTER)) {
      params.text(Json.word(term)).ifPresent(text -> query.anyOf(term, Params.items(text)));
    }
    params.parsed("node", JobQuery::nodes).ifPresent(nodes -> query.anyOf(Term.NODE, nodes));
    params.parsed("state", JobQuery::states).ifPresent(states -> query.anyOf(Term.STATE, states));
    params
        .parsed(
            "verdict",
            text ->
                Params.items(text).stream()
                    .map(word -> Params.constant(Verdict.class, word))
                    .toList())
        .ifPresent(verdicts -> query.anyOf(Term.VERDICT, verdicts));
    params.parsed("rule", Wanted::rule).ifPresent(query.subjects::add);
    params.parsed("module", Wanted::module).ifPresent(query.subjects::add);
    params.parsed("version", Wanted::versions).ifPresent(query.subjects::addAll);
    params.since().ifPresent(time -> query.since = time.toEpochMilli());
    params.until().ifPresent(time -> query.from = Position.at(time.toEpochMilli()));
    params
        .parsed("before", Position::parse)
        .ifPresent(position -> query.from = query.from.orLater(position));
    params.number("limit", 1, MOST_ROWS).ifPresent(rows -> query.limit = rows.intValue());
    query.arrays =
        params
            .choice("arrays", Arrays.class)
            .orElse(params.typed().containsKey("array") ? Arrays.EACH : usually);
    return query;
  }

  void anyOf(Term term, List<?> values) {
    terms.add(values.stream().map(term::is).toList());
  }

  /** Slurm's states, the commonest first, and ENDED. */
  public static List<String> states() {
    return STATES;
  }

  private static List<String> states(String text) {
    List<String> states = Params.items(text.toUpperCase(Locale.ROOT).replace('-', '_'));
    for (String state : states) {
      if (!STATES.contains(state)) {
        throw new BadInput(
            "there is no state "
                + state
                + Spelling.hint(state, STATES, "use one such as RUNNING or FAILED"));
      }
    }
    return states;
  }

  private static List<String> nodes(String text) {
    Hostlist nodes = Hostlist.parse(text);
    if (nodes.size() > MOST_NODES) {
      throw new BadInput("name " + MOST_NODES + " nodes at most");
    }
    return nodes.names();
  }
}
