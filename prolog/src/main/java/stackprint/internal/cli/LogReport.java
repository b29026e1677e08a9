package stackprint.internal.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.Absence;
import stackprint.internal.model.Component;
import stackprint.internal.model.Digest;
import stackprint.internal.model.Finding;
import stackprint.internal.model.Hostlist;
import stackprint.internal.model.Report;
import stackprint.internal.model.Stack;
import stackprint.internal.model.Step;
import stackprint.internal.model.Verdict;

/**
 * A report whose groups also say what their nodes logged, since no fingerprint was saved of them.
 */
record LogReport(
    Integer schema,
    Verdict verdict,
    Report.Coverage coverage,
    List<Group> groups,
    List<Finding> findings) {
  record Group(
      Hostlist nodes,
      Digest digest,
      List<Component> components,
      List<Absence> absent,
      @Nullable String network,
      Map<String, String> variables) {}

  static LogReport of(Report report, Step step) {
    List<Group> groups = new ArrayList<>();
    for (Step.Group group : step.groups()) {
      Stack stack = group.stack();
      groups.add(
          new Group(
              group.nodes(),
              stack.digest(),
              stack.libraries().components(),
              stack.libraries().absent(),
              stack.settings().launch().network(),
              stack.settings().variables()));
    }
    return new LogReport(
        report.schema(), report.verdict(), report.coverage(), groups, report.findings());
  }
}
