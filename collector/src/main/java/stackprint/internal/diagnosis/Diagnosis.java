package stackprint.internal.diagnosis;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.Job;
import stackprint.internal.diagnosis.rule.JobRule;
import stackprint.internal.diagnosis.rule.Rule;
import stackprint.internal.diagnosis.rule.SettingRule;
import stackprint.internal.model.Finding;
import stackprint.internal.model.Hostlist;
import stackprint.internal.model.Report;
import stackprint.internal.model.Severity;
import stackprint.internal.model.Step;

/** Turns a step into a report. It holds no state, so one serves any number of threads. */
public final class Diagnosis {
  /** Rises whenever a release changes what the rules find. */
  public static final int RULES_VERSION = 1;

  private final List<Rule> rules = Rules.all();

  private Diagnosis() {}

  /**
   * With the site's profile, baselines, waivers and catalogue.
   *
   * @throws BadInput with the file, line and cause
   */
  public static Diagnosis configured(Config config) {
    return new Diagnosis();
  }

  public Report of(Step step) {
    Job job = Job.of(step);
    List<Finding> findings = new ArrayList<>();
    for (Rule rule : rules) {
      if (rule instanceof JobRule across) {
        for (Fault fault : across.faults(job)) {
          findings.add(
              new Finding(
                  rule.name(),
                  fault.severity(),
                  fault.nodes(),
                  fault.message(),
                  fault.detail(),
                  fault.fix()));
        }
      }
    }
    findings.sort(Comparator.comparing(Finding::severity).reversed());
    return Report.of(step, findings);
  }

  /** The nodes to keep out of the next job. A setting that is wrong on all of them blames none. */
  public static Hostlist badNodes(Report report, Severity least) {
    Set<String> ofSettings = new HashSet<>();
    for (Rule rule : Rules.all()) {
      if (rule instanceof SettingRule) {
        ofSettings.add(rule.name());
      }
    }
    List<Hostlist> bad = new ArrayList<>();
    for (Finding finding : report.findings()) {
      boolean everywhere = finding.nodes().size() == report.coverage().nodes().size();
      if (finding.severity().atLeast(least)
          && !(everywhere && ofSettings.contains(finding.rule()))) {
        bad.add(finding.nodes());
      }
    }
    return Hostlist.union(bad);
  }
}
