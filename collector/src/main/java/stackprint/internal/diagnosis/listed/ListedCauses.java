package stackprint.internal.diagnosis.listed;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.IdentityRule;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Version;

/** The rows of job-causes.tsv that belong to one rule. That file says how a row is written. */
public record ListedCauses(String rule) implements IdentityRule {
  // The server judges every job, so each condition and pattern is taken apart only once.
  private static final Map<String, List<Listed>> ROWS = new ConcurrentHashMap<>();
  private static final Map<String, Pattern> PATTERNS = new ConcurrentHashMap<>();

  private static final Pattern WHOLE = Pattern.compile("\\d{1,18}");

  private record Listed(Table.Row row, List<Term> condition) {}

  /** Its words are a fact, and perhaps an operator and a value. */
  private record Term(boolean negated, List<String> words) {
    static Term parse(String text) {
      boolean negated = text.startsWith("!");
      return new Term(negated, List.of(text.substring(negated ? 1 : 0).split(" ", 3)));
    }

    boolean holds(JobFacts facts) {
      return negated != isMet(facts);
    }

    private boolean isMet(JobFacts facts) {
      String value = facts.get(words.get(0));
      if (value == null || words.size() == 1) {
        return value != null;
      }
      if (words.get(1).equals("~")) {
        return PATTERNS.computeIfAbsent(words.get(2), Pattern::compile).matcher(value).matches();
      }
      String bound = filled(words.get(2), facts);
      // A size in bytes can have more digits than a version's number.
      if (WHOLE.matcher(value).matches() && WHOLE.matcher(bound).matches()) {
        int order = Long.compare(Long.parseLong(value), Long.parseLong(bound));
        return Version.of(String.valueOf(1 + order)).meets(words.get(1), Version.of("1"));
      }
      Version left = Version.of(value).withoutSuffix();
      Version right = Version.of(bound).withoutSuffix();
      return left.numbered() && right.numbered() && left.meets(words.get(1), right);
    }
  }

  /** The ids of these rules, in the order of the table. */
  public static Set<String> rules() {
    Set<String> rules = new LinkedHashSet<>();
    for (Table.Row row : rows()) {
      rules.add(row.get("rule"));
    }
    return rules;
  }

  static List<Table.Row> rows() {
    return Table.read(ListedCauses.class, "job-causes.tsv");
  }

  @Override
  public List<Fault> faults(NodeGroup node) {
    if (node.view() == View.HOST || node.view() == View.LOGGED) {
      return List.of();
    }
    JobFacts facts = new JobFacts(node);
    Map<String, Fault> faults = new LinkedHashMap<>();
    for (Listed listed : ROWS.computeIfAbsent(rule, ListedCauses::rowsOf)) {
      if (holds(listed.condition(), facts)) {
        Table.Row row = listed.row();
        Severity severity = row.get("severity").equals("note") ? Severity.NOTE : Severity.WARNING;
        Fault fault =
            Fault.of(severity, filled(row.get("message"), facts), filled(row.get("fix"), facts));
        faults.putIfAbsent(row.get("cause"), fault.explains(row.get("cause")));
      }
    }
    return List.copyOf(faults.values());
  }

  private static List<Listed> rowsOf(String rule) {
    List<Listed> own = new ArrayList<>();
    for (Table.Row row : rows()) {
      if (row.get("rule").equals(rule)) {
        own.add(new Listed(row, terms(row.get("when"))));
      }
    }
    return own;
  }

  private static List<Term> terms(String condition) {
    List<Term> terms = new ArrayList<>();
    for (String term : condition.split("&", -1)) {
      terms.add(Term.parse(term.strip()));
    }
    return terms;
  }

  private static boolean holds(List<Term> condition, JobFacts facts) {
    for (Term term : condition) {
      if (!term.holds(facts)) {
        return false;
      }
    }
    return true;
  }

  /** The text, with each {fact} replaced by its value, and each {fact|noun} by a count. */
  static String filled(String text, JobFacts facts) {
    StringBuilder filled = new StringBuilder();
    int end = 0;
    for (int start = text.indexOf('{'); start >= 0; start = text.indexOf('{', end)) {
      filled.append(text, end, start);
      end = text.indexOf('}', start) + 1;
      String[] parts = text.substring(start + 1, end - 1).split("\\|", 2);
      String value = Objects.requireNonNullElse(facts.get(parts[0]), "unknown");
      filled.append(value);
      if (parts.length > 1) {
        filled.append(' ').append(parts[1]).append(value.equals("1") ? "" : "s");
      }
    }
    return filled.append(text, end, text.length()).toString();
  }
}
