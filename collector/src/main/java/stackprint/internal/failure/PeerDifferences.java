package stackprint.internal.failure;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import stackprint.internal.api.Fact;
import stackprint.internal.api.FactRow;
import stackprint.internal.api.Facts;
import stackprint.internal.api.JobText;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Step;
import stackprint.internal.model.stack.View;
import stackprint.internal.model.value.Hostlist;

/** Says how the nodes where a job failed differ from its other nodes. */
final class PeerDifferences {
  private static final int MOST = 3;
  private static final int MOST_STACKS = 64;

  private PeerDifferences() {}

  /**
   * A sentence for each relevant fact whose value on the failed nodes is found on no other node.
   */
  static List<String> of(Step step, Hostlist failed, BiPredicate<Fact.Section, String> relevant) {
    List<Step.Group> odd =
        step.groups().stream()
            .filter(group -> !group.nodes().intersect(failed).isEmpty())
            .limit(MOST_STACKS)
            .toList();
    List<Step.Group> others =
        step.groups().stream()
            .filter(group -> !group.nodes().minus(failed).isEmpty())
            .limit(MOST_STACKS)
            .toList();
    List<String> sentences = new ArrayList<>();
    if (odd.isEmpty() || others.isEmpty()) {
      return sentences;
    }
    for (FactRow row :
        FactRow.of(Stream.concat(odd.stream(), others.stream()).map(Step.Group::stack).toList())) {
      String value = row.values().get(0);
      List<String> theirs = row.values().subList(odd.size(), row.values().size());
      // A process that died early had not yet loaded all that its peers have.
      boolean unseen =
          step.view() == View.LOADED
              && row.section() == Fact.Section.VERSION
              && (value.equals(FactRow.NONE)
                  // Any plugin may load libstdc++, on one node sooner than on another.
                  || (row.name().equals(Software.LIBSTDCXX) && theirs.contains(FactRow.NONE))
                  || Facts.sameVersion(value, theirs.get(0)));
      if (sentences.size() < MOST
          && !unseen
          && !row.values().contains(FactRow.UNKNOWN)
          && !theirs.contains(value)
          && Set.copyOf(row.values().subList(0, odd.size())).size() == 1
          && relevant.test(row.section(), row.name())) {
        Hostlist usual =
            Hostlist.union(
                IntStream.range(0, others.size())
                    .filter(i -> theirs.get(i).equals(theirs.get(0)))
                    .mapToObj(i -> others.get(i).nodes())
                    .toList());
        sentences.add(
            "%s is %s on %s, but %s on %s."
                .formatted(
                    row.name(),
                    shown(value),
                    JobText.brief(failed.intersect(step.covered())),
                    shown(theirs.get(0)),
                    JobText.brief(usual.minus(failed))));
      }
    }
    return sentences;
  }

  private static String shown(String value) {
    return value.equals(FactRow.NONE) ? "absent" : value;
  }
}
