package stackprint.internal.activity;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.GpuUse;
import stackprint.internal.model.activity.MpiWait;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.output.RankList;

/**
 * Groups ranks that are doing the same thing. The group most likely to be holding up the others
 * comes first.
 */
final class ActivityGroups {
  /**
   * Ranks that agree in these fields form one group. The open file is left out, since each rank
   * often has its own. So are the innermost C frames, which change as a rank polls.
   */
  private record Likeness(
      ProcessState state,
      boolean waiting,
      boolean moving,
      boolean namedByDumps,
      @Nullable String waitsOn,
      @Nullable String where,
      @Nullable String mpiCall,
      @Nullable String nativeCall,
      @Nullable ProcessState childState,
      @Nullable String childWhere) {}

  private record Ranked(int suspicion, boolean onTimer, ActivityGroup group) {}

  private ActivityGroups() {}

  /** {@code namedByDumps} is the ranks that Flight Recorder's dumps blame. */
  static List<ActivityGroup> of(List<SampledRank> ranks, Set<Integer> namedByDumps) {
    Map<Likeness, List<SampledRank>> alike = new LinkedHashMap<>();
    for (SampledRank rank : ranks) {
      ProcessActivity doing = rank.doing();
      Likeness likeness =
          new Likeness(
              doing.state(),
              rank.isWaiting(),
              doing.moving(),
              rank.number() != null && namedByDumps.contains(rank.number()),
              doing.moving() || doing.mpiCall() != null ? null : doing.waitsOn(),
              doing.moving() ? null : doing.where(),
              doing.mpiCall(),
              doing.nativeStack().stream().findFirst().orElse(null),
              rank.child().map(ProcessActivity::state).orElse(null),
              rank.child().map(ProcessActivity::where).orElse(null));
      alike.computeIfAbsent(likeness, key -> new ArrayList<>()).add(rank);
    }
    return alike.entrySet().stream()
        .map(
            one ->
                new Ranked(
                    suspicion(one.getKey()),
                    ProcessActivity.ON_A_TIMER.equals(one.getKey().waitsOn()),
                    group(one.getValue())))
        .sorted(
            Comparator.comparing((Ranked one) -> -one.suspicion())
                .thenComparing(one -> one.group().count())
                .thenComparing(one -> !one.onTimer()))
        .map(Ranked::group)
        .toList();
  }

  /**
   * When their states say nothing, the smallest group is the likeliest to be holding up the rest.
   */
  private static int suspicion(Likeness ranks) {
    if (ranks.state() == ProcessState.STOPPED) {
      return 5;
    } else if (ranks.state() == ProcessState.BLOCKED) {
      return 4;
    } else if (ranks.namedByDumps()) {
      return 3;
    } else if (ranks.waiting() || MpiWait.of(ranks.mpiCall()).isPresent()) {
      return 0;
    }
    return ranks.childState() == ProcessState.STOPPED || ranks.childState() == ProcessState.BLOCKED
        ? 2
        : 1;
  }

  private static ActivityGroup group(List<SampledRank> ranks) {
    SampledRank first = ranks.get(0);
    ProcessActivity doing = first.doing();
    List<Integer> numbers =
        ranks.stream().map(SampledRank::number).filter(Objects::nonNull).toList();
    StringJoiner details = new StringJoiner("; ");
    Stream.of(
            doing.details(),
            first.child().map(ActivityGroups::ofChild).orElse(""),
            first.node().gpuOf(first.facts()).map(GpuUse::words).orElse(""),
            numbers.isEmpty() && ranks.size() == 1 ? "process " + first.facts().pid() : "")
        .filter(part -> !part.isEmpty())
        .forEach(details::add);
    return new ActivityGroup(
        numbers.size() == ranks.size() ? RankList.folded(numbers) : null,
        Hostlist.of(ranks.stream().map(rank -> rank.node().node()).distinct().toList()),
        ranks.size(),
        doing.state(),
        first.isWaiting(),
        doing.where(),
        doing.file(),
        details.toString(),
        doing.stack(),
        doing.nativeStack(),
        doing.mpiCall(),
        null);
  }

  private static String ofChild(ProcessActivity child) {
    return ("a child is " + child.state().word() + " " + child.details()).strip();
  }

  /** A group for ranks whose state is all that is known about them. */
  static ActivityGroup bare(
      ProcessState state, Collection<Integer> ranks, Hostlist nodes, String details) {
    return new ActivityGroup(
        ranks.isEmpty() ? null : RankList.folded(ranks),
        nodes.isEmpty() ? null : nodes,
        ranks.isEmpty() ? nodes.size() : ranks.size(),
        state,
        false,
        null,
        null,
        details,
        List.of(),
        List.of(),
        null,
        null);
  }
}
