package stackprint.internal.failure;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import stackprint.internal.api.Fact;
import stackprint.internal.api.JobText;
import stackprint.internal.model.evidence.Evidence;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.evidence.StepFingerprints;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Cause;
import stackprint.internal.model.report.Failure;
import stackprint.internal.model.report.Finding;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.run.JobState;
import stackprint.internal.model.value.Hostlist;

/** Combines the first error with the findings and the fingerprints, to say why a job failed. */
public final class FailureDiagnosis {
  /** Causes that say only that the job made no progress. A finding can say more. */
  private static final Set<Cause> UNEXPLAINED =
      EnumSet.of(Cause.UNKNOWN, Cause.HANG, Cause.TIME_LIMIT);

  /**
   * For these causes, a difference on the failing node is enough to blame that node. A program's
   * bug, by contrast, can show on any node.
   */
  private static final Set<Cause> OF_THE_SETUP =
      EnumSet.of(
          Cause.MISSING_SOFTWARE,
          Cause.VERSION_MISMATCH,
          Cause.LAUNCH,
          Cause.INTERFACE,
          Cause.NETWORK,
          Cause.LIMITS);

  /** Goes before a difference between nodes that nothing ties to the error. */
  private static final String UNSURE = "This difference may be a coincidence: ";

  private static final String ONLY_SOME =
      "The error came only from %s. If the other ranks use the same file, it is missing or different there: tell an admin, and use --exclude.";

  private static final String IGNORED_LINE =
      "Possibly related: sbatch ignored the #SBATCH option on line %d of the script, because a"
          + " command comes before it. Move all #SBATCH lines above the first command.";

  private final FailedRun run;
  private final FirstError seen;
  private final List<PredictedCauses> predictions;

  /** The first error, with its cause and nodes replaced by a finding's if the finding says more. */
  private final FirstError error;

  private FailureDiagnosis(FailedRun run, FirstError seen, List<Finding> findings) {
    this.run = run;
    this.seen = seen;
    predictions =
        findings.stream().flatMap(finding -> PredictedCauses.of(finding).stream()).toList();
    error =
        predictions.stream()
            .filter(
                one ->
                    UNEXPLAINED.contains(seen.cause())
                        && !seen.worked()
                        && one.finding().severity() == Severity.ERROR)
            .map(
                one ->
                    seen.correctedTo(
                        one.causes().get(0),
                        isOnlySome(one.finding().nodes(), run)
                            ? one.finding().nodes()
                            : Hostlist.EMPTY))
            .findFirst()
            .orElse(seen);
  }

  /**
   * Null if the run has not failed.
   *
   * @param findingsOf gives the findings of a step, by its name
   */
  public static @Nullable Failure of(
      List<Evidence> evidence, Function<String, List<Finding>> findingsOf) {
    FailedRun run = new FailedRun(evidence);
    FirstError seen = StalledRun.corrected(run, run.firstError().map(run::inContext)).orElse(null);
    if (seen == null) {
      return null;
    }
    List<Finding> findings =
        new ArrayList<>(
            run.failedStep().map(StepFingerprints::name).map(findingsOf).orElse(List.of()));
    findings.addAll(findingsOf.apply(StepFingerprints.HOSTS));
    Failure failure = new FailureDiagnosis(run, seen, findings).failure();
    return StalledRun.join(run, EventDiagnosis.join(run, seen, failure));
  }

  /** The headline of a failure that only Slurm's state shows. */
  public static String message(Cause cause) {
    return Advice.of(cause, "").get("message").replace("{on}", "");
  }

  private Failure failure() {
    List<Finding> reasons = reasons();
    Advice advice = Advice.of(error.cause(), error.kind());
    Hostlist all = run.allocation().orElse(null);
    boolean everywhere =
        all == null ? error.everywhere() : all.size() > 1 && all.minus(error.nodes()).isEmpty();
    // The output can name hosts in any way, and not always as Slurm does.
    Hostlist nodes =
        everywhere
            ? Hostlist.EMPTY
            : all == null
                ? error.nodes()
                : all.size() == 1 && advice.blame() == Failure.Blame.NODE
                    ? all
                    : error.nodes().intersect(all);
    List<String> why = new ArrayList<>(reasons.stream().map(Finding::message).toList());
    boolean local =
        reasons.stream()
            .anyMatch(
                finding ->
                    !nodes.isEmpty() && finding.nodes().equals(nodes) && isOnlySome(nodes, run));
    if (reasons.isEmpty()) {
      List<String> differences =
          differences(nodes, (section, name) -> advice.concerns(section, name, error.excerpts()));
      List<String> named =
          differences(nodes, (section, name) -> Advice.isNamed(section, name, error.excerpts()));
      local =
          !differences.isEmpty()
              && (OF_THE_SETUP.contains(error.cause())
                  || error.kind().equals("illegal-instruction"));
      for (String difference : differences) {
        why.add(local || named.contains(difference) ? difference : UNSURE + difference);
      }
      why.addAll(hints());
      if (why.isEmpty() && isOnlyOnLaterNodes(advice, nodes)) {
        why.add(ONLY_SOME.formatted(JobText.brief(nodes)));
      }
      if (!local && mayLackResources(advice)) {
        run.ignoredLine().map(IGNORED_LINE::formatted).ifPresent(why::add);
      }
    }
    Failure.Blame blame = local ? Failure.Blame.NODE : advice.blame();
    boolean retry = local || advice.retry();
    String fix = reasons.isEmpty() ? advice.get("fix") : reasons.get(0).fix();
    fix = blame == Failure.Blame.NODE ? excluding(fix, nodes) : fix;
    String on =
        everywhere ? " on every node" : nodes.isEmpty() ? "" : " on " + JobText.brief(nodes);
    return new Failure(
        error.cause(),
        nodes.isEmpty() ? null : nodes,
        everywhere ? null : error.ranks(),
        blame,
        retry,
        advice.get("message").replace("{on}", on),
        fix.isEmpty() ? null : fix,
        error.followOn(),
        error.excerpts(),
        error.cause().isDeliberate() ? null : happened(advice, nodes, everywhere),
        why,
        null,
        unseen());
  }

  /** The fix, followed by how to exclude the nodes that are to blame. */
  static String excluding(String fix, Hostlist nodes) {
    return nodes.isEmpty() || fix.contains("--exclude")
        ? fix
        : fix
            + (fix.endsWith(".") ? "" : ".")
            + " To avoid "
            + (nodes.size() == 1 ? "the node" : "the nodes")
            + ", submit with --exclude="
            + nodes;
  }

  /** The findings that predicted the failure. */
  private List<Finding> reasons() {
    Map<String, Finding> byKey = new LinkedHashMap<>();
    predictions.stream()
        .filter(one -> one.finding().severity() != Severity.NOTE)
        .filter(one -> one.explains(error.cause(), error.nodes()))
        .forEach(one -> byKey.putIfAbsent(one.finding().key(), one.finding()));
    // Where an error explains it, a warning is beside the point.
    boolean anyError =
        byKey.values().stream().anyMatch(finding -> finding.severity() == Severity.ERROR);
    return byKey.values().stream()
        .filter(finding -> !anyError || finding.severity() == Severity.ERROR)
        .limit(2)
        .toList();
  }

  /** A step that reaches a later node has usually run on the first one too. */
  private boolean isOnlyOnLaterNodes(Advice advice, Hostlist nodes) {
    Hostlist all = run.allocation().orElse(Hostlist.EMPTY);
    return Set.of("no-library", "no-command", "no-file", "denied", "damaged-file")
            .contains(error.kind())
        && advice.blame() == Failure.Blame.JOB
        && !nodes.isEmpty()
        && nodes.size() * 2 < all.size()
        && !nodes.contains(all.names().get(0));
  }

  private boolean mayLackResources(Advice advice) {
    return Set.of(Failure.Blame.JOB, Failure.Blame.UNKNOWN).contains(advice.blame())
        && !error.cause().isDeliberate()
        && !error.kind().startsWith("ignored-")
        && !Set.of(Cause.MISSING_SOFTWARE, Cause.VERSION_MISMATCH).contains(error.cause());
  }

  /** Notes that fit the failure. They never change its blame or its fix. */
  private List<String> hints() {
    return predictions.stream()
        .filter(one -> one.isHintFor(error))
        .map(PredictedCauses::finding)
        .map(note -> "Possibly related: " + note.message() + " To rule it out: " + note.fix() + ".")
        .distinct()
        .limit(2)
        .toList();
  }

  private static boolean isOnlySome(Hostlist nodes, FailedRun run) {
    return nodes.size()
        < run.failedStep()
            .map(step -> step.step().expected())
            .or(run::allocation)
            .map(Hostlist::size)
            .orElse(0);
  }

  /** A process that died at once was never seen, so then only the hosts can be compared. */
  private List<String> differences(Hostlist nodes, BiPredicate<Fact.Section, String> relevant) {
    return run.failedStep()
        .map(StepFingerprints::step)
        .filter(
            step ->
                !step.covered().intersect(nodes).isEmpty()
                    && !step.covered().minus(nodes).isEmpty())
        .or(run::hosts)
        .map(step -> PeerDifferences.of(step, nodes, relevant))
        .orElse(List.of());
  }

  private @Nullable String happened(Advice advice, Hostlist nodes, boolean everywhere) {
    StringJoiner text = new StringJoiner(" ");
    String ranks = everywhere ? null : error.ranks();
    String who =
        ranks == null
            ? ""
            : (ranks.matches("\\d+") ? "Rank " : "Ranks ")
                + ranks
                + (nodes.isEmpty() ? "" : " on " + JobText.brief(nodes));
    if (!who.isEmpty()) {
      text.add(who + " " + partOfTheCulprit() + ".");
    }
    if (!advice.get("meaning").isEmpty()) {
      text.add(advice.get("meaning"));
    }
    if (error.followOn() > 0 && !everywhere && !(who.isEmpty() && nodes.isEmpty())) {
      text.add(
          "The errors of "
              + error.followOn()
              + (error.followOn() == 1 ? " other rank" : " other ranks")
              + " follow from it.");
    }
    // After an error that says what went wrong, the exit code adds nothing.
    boolean plainFailure =
        !seen.excerpts().isEmpty()
            && run.outcome().filter(end -> end.state() == JobState.FAILED).isPresent();
    boolean completed = run.outcome().filter(end -> end.state() == JobState.COMPLETED).isPresent();
    if ((text.length() == 0 && !plainFailure)
        || completed
        || seen.cause() == Cause.UNKNOWN
        || error.cause() == Cause.TIME_LIMIT) {
      JobEnding.of(run, seen.cause() == Cause.UNKNOWN).ifPresent(text::add);
    }
    if (error.cause() == Cause.UNKNOWN && !advice.hasOwnHeadline() && !seen.excerpts().isEmpty()) {
      text.add("The end of its output shows no cause that Stackprint knows.");
    }
    return text.length() == 0 ? null : text.toString();
  }

  private String partOfTheCulprit() {
    if (seen.kind().equals(Json.word(StalledRun.Kind.RANK_GONE))) {
      return "ended while the others still needed it";
    }
    if (seen.cause() == Cause.HANG || seen.kind().equals("silent-rank")) {
      return "held up the job";
    }
    return seen.cause() == Cause.COLLECTIVE_MISMATCH || seen.kind().equals("mixed-nccl")
        ? "differed from the rest"
        : "failed first";
  }

  private List<String> unseen() {
    List<String> unseen = new ArrayList<>(seen.unread());
    if (seen.kind().equals("no-output") && !seen.cause().isDeliberate()) {
      unseen.add("Its output was not read. To read it, run: stackprint why FILE");
    }
    run.hosts()
        .map(hosts -> hosts.expected().minus(hosts.covered()))
        .filter(silent -> !silent.isEmpty())
        .ifPresent(silent -> unseen.add("No report came from " + JobText.brief(silent) + "."));
    return unseen;
  }
}
