package stackprint.internal.sql;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.Verdict;

/**
 * What a run has added to the index and the daily totals, as the column {@code run.tally} holds it.
 * With this it can be taken out again exactly, whatever a later release would count.
 *
 * @param user a subject's id
 * @param uses by subject's id, how many nodes had it
 * @param terms besides those of its subjects and nodes
 */
record Tally(
    Integer day,
    Long seconds,
    Ending ending,
    Long user,
    Map<String, Integer> uses,
    List<String> terms) {
  private static final Set<String> FAILURES =
      Set.of("FAILED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE");

  /** How a run counts in a failure rate. */
  enum Ending {
    COMPLETED,
    FAILED,
    NEITHER
  }

  static Tally of(RunRow run, Verdict verdict, long user, Map<String, Integer> uses) {
    Map<Term, @Nullable Object> values = new EnumMap<>(Term.class);
    values.put(Term.CLUSTER, run.key().cluster());
    values.put(Term.USER, run.hooks().user());
    values.put(Term.UID, run.key().uid());
    values.put(Term.ACCOUNT, run.hooks().account());
    values.put(Term.PARTITION, run.hooks().partition());
    values.put(Term.NAME, run.slurm().name());
    values.put(Term.STATE, run.state());
    values.put(Term.VERDICT, verdict);
    values.put(Term.ARRAY, run.slurm().arrayJob());
    List<String> terms = new ArrayList<>();
    values.forEach(
        (term, value) -> {
          if (value != null) {
            terms.add(term.is(value));
          }
        });
    Ending ending =
        FAILURES.contains(run.state())
            ? Ending.FAILED
            : run.state().equals("COMPLETED") ? Ending.COMPLETED : Ending.NEITHER;
    return new Tally(Sql.day(run.hooks().started()), run.seconds(), ending, user, uses, terms);
  }

  /** With those of its subjects, but not of its nodes. */
  Set<String> allTerms() {
    Set<String> all = new HashSet<>(terms);
    uses.keySet().forEach(subject -> all.add(Term.SUBJECT.is(subject)));
    return all;
  }
}
