package stackprint.internal.web;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import stackprint.internal.api.Fact;
import stackprint.internal.api.FactRow;
import stackprint.internal.api.StackFacts;

/** The facts of some stacks: those in which they differ, and by section those that they share. */
public record FactTable(List<FactRow> differences, Map<Fact.Section, List<FactRow>> shared) {
  public static FactTable of(List<StackFacts> stacks) {
    List<FactRow> rows = FactRow.of(stacks.stream().map(StackFacts::stack).toList());
    return new FactTable(
        rows.stream().filter(FactRow::differs).toList(),
        rows.stream()
            .filter(row -> !row.differs())
            .collect(Collectors.groupingBy(FactRow::section, TreeMap::new, Collectors.toList())));
  }
}
