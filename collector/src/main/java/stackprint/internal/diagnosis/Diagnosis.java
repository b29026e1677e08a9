package stackprint.internal.diagnosis;

import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;
import stackprint.internal.config.Config;
import stackprint.internal.config.DiagnosisKey;
import stackprint.internal.config.TypedFile;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.Rule;
import stackprint.internal.diagnosis.rule.RunRule;
import stackprint.internal.diagnosis.rule.SettingRule;
import stackprint.internal.diagnosis.rule.StepGroups;
import stackprint.internal.diagnosis.rule.StepShape;
import stackprint.internal.diagnosis.site.Profile;
import stackprint.internal.diagnosis.site.ProfileDeparture;
import stackprint.internal.diagnosis.site.Waiver;
import stackprint.internal.failure.FailureDiagnosis;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.NodeEvents;
import stackprint.internal.model.evidence.Stall;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.report.Finding;
import stackprint.internal.model.report.Report;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.report.Verdict;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Digest;
import stackprint.internal.model.value.Hostlist;

/**
 * Turns evidence into findings, in the same way on a node and on the server. Threads can share it.
 */
public final class Diagnosis {
  /** Rises whenever a release changes what the rules find. */
  public static final int RULES_VERSION = 17;

  private final Map<String, Rule> rules;
  private final List<Waiver> waivers = new ArrayList<>();

  /** For each shape of step, the ids of the rules that have to be run on it. */
  private final @Nullable ConcurrentMap<Digest, List<String>> neededRules;

  private Diagnosis(
      Config config,
      Optional<Profile> profile,
      Severity departure,
      @Nullable ConcurrentMap<Digest, List<String>> neededRules) {
    this.neededRules = neededRules;
    rules = Rules.of(config, new ProfileDeparture(profile, departure));
    for (TypedFile.Line line : config.lines(DiagnosisKey.WAIVER)) {
      waivers.add(Waiver.parse(line, List.copyOf(rules.keySet())));
    }
  }

  /**
   * With the site's profile, baselines, waivers and catalogue.
   *
   * @throws BadInput with the file, line and cause
   */
  public static Diagnosis configured(Config config) {
    return configured(config, null);
  }

  /**
   * The same, for judging many jobs. It notes in the cache which rules found nothing in a step, and
   * skips them in later steps of the same {@link StepShape}. The cache may drop entries at any
   * time, and must not be shared with another diagnosis.
   */
  public static Diagnosis configured(
      Config config, @Nullable ConcurrentMap<Digest, List<String>> cache) {
    return new Diagnosis(
        config,
        Profile.ofSite(config),
        config.choice(DiagnosisKey.PROFILE_SEVERITY, Severity.class),
        cache);
  }

  /**
   * A copy that also checks a profile that the user asked for. Departures from that profile are
   * shown as warnings.
   */
  public static Diagnosis against(Profile profile, Config config) {
    return new Diagnosis(config, Optional.of(profile), Severity.WARNING, null);
  }

  /** Judges all that is known of a run. A fault that several steps show is given once. */
  public RunDiagnosis ofRun(List<Evidence> evidence) {
    RunFindings found = new RunFindings();
    Map<Step, List<Finding>> judged = new HashMap<>();
    List<ListedStep> steps = ListedStep.in(evidence);
    for (ListedStep one : steps) {
      Step step = one.step();
      // A script may start the same program thousands of times, so results are reused. A single
      // step skips that, since hashing a step is costly.
      List<Finding> findings =
          step == null
              ? List.of()
              : steps.size() > 2
                  ? judged.computeIfAbsent(step, key -> of(key).findings())
                  : of(step).findings();
      if (step != null
          && step.view() == View.HOST
          && Verdict.of(findings) == Verdict.ERROR
          && UnusedGpus.in(evidence, steps)) {
        findings = findings.stream().map(UnusedGpus::lowered).toList();
      }
      found.add(one, findings);
    }
    rules.forEach(
        (id, rule) -> {
          if (rule instanceof RunRule ofRun) {
            ofRun.faults(evidence).forEach(fault -> found.add(fault.finding(id)));
          }
        });
    RunDiagnosis run = found.diagnosis();
    // A failure that only Slurm's state shows can be worked out again later, so it is not stored.
    boolean worthStoring =
        run.verdict().compareTo(Verdict.OK) > 0
            || evidence.stream()
                .anyMatch(
                    piece ->
                        piece instanceof FirstError
                            || piece instanceof NodeEvents
                            || piece instanceof Stall);
    return worthStoring ? run.with(FailureDiagnosis.of(evidence, found::of)) : run;
  }

  /** Judges a step together with whatever else its nodes have seen. */
  public Report of(Step step, List<Evidence> more) {
    List<Evidence> evidence = new ArrayList<>(List.of(new StepFingerprints("step", step)));
    evidence.addAll(more);
    return Report.of(step, ofRun(evidence).findings());
  }

  /** Judges one step by itself. */
  public Report of(Step step) {
    List<Waiver> live = new ArrayList<>();
    for (Waiver waiver : waivers) {
      if (waiver.holds(step.user(), LocalDate.now(ZoneId.systemDefault()))) {
        live.add(waiver);
      }
    }
    StepGroups groups = StepGroups.of(step);
    StepFindings findings = new StepFindings(groups, live);
    Optional<StepShape> shape = neededRules == null ? Optional.empty() : groups.shape();
    if (neededRules != null && shape.isPresent()) {
      Digest key = shape.get().digest();
      List<String> known = neededRules.get(key);
      if (known == null) {
        neededRules.put(key, judgeAndListNeeded(findings, groups.groups().get(0)));
      } else {
        known.forEach(id -> findings.judge(id, Objects.requireNonNull(rules.get(id))));
      }
    } else {
      for (Map.Entry<String, Rule> rule : rules.entrySet()) {
        findings.judge(rule.getKey(), rule.getValue());
      }
    }
    return Report.of(step, findings.ranked());
  }

  /** Runs every rule, and lists those that found a fault or might find one in another run. */
  private List<String> judgeAndListNeeded(StepFindings findings, NodeGroup nodes) {
    List<String> needed = new ArrayList<>();
    rules.forEach(
        (id, rule) -> {
          int reads = nodes.readsOfTheRun();
          if (findings.judge(id, rule) || nodes.readsOfTheRun() != reads) {
            needed.add(id);
          }
        });
    return List.copyOf(needed);
  }

  /** The nodes to exclude next time. A setting that is wrong on every node excludes none. */
  public static Hostlist badNodes(Report report, Severity least) {
    Map<String, Rule> rules = Rules.plain();
    List<Hostlist> bad = new ArrayList<>();
    for (Finding finding : report.findings()) {
      boolean everywhere = finding.nodes().size() == report.coverage().nodes().size();
      if (finding.severity().atLeast(least)
          && !(everywhere && rules.get(finding.rule()) instanceof SettingRule)) {
        bad.add(finding.nodes());
      }
    }
    return Hostlist.union(bad).withoutRanks();
  }
}
