package stackprint.internal.activity;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.activity.ActivityGroup;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProgramPart;
import stackprint.internal.model.activity.ProgramWait;
import stackprint.internal.model.evidence.NodeActivity;
import stackprint.internal.model.value.Hostlist;

/** Groups the processes of a program that has no peers. */
public final class ProgramGroups {
  private record Likeness(boolean child, ProgramWait doing, @Nullable String where) {}

  private record Member(ProcessActivity activity, ProgramPart part) {}

  private ProgramGroups() {}

  /** The first process comes first, then the children that compute, and last the idle ones. */
  public static List<ActivityGroup> of(NodeActivity node) {
    Map<Likeness, List<Member>> alike = new LinkedHashMap<>();
    for (ProcessActivity doing : node.doings()) {
      ProgramPart part = doing.program();
      if (part != null) {
        String where = part.doing() == ProgramWait.COMPUTING ? null : doing.where();
        alike
            .computeIfAbsent(
                new Likeness(part.child(), part.doing(), where), key -> new ArrayList<>())
            .add(new Member(doing, part));
      }
    }
    return alike.keySet().stream()
        .sorted(
            Comparator.comparing(Likeness::child)
                .thenComparing(one -> one.doing() != ProgramWait.COMPUTING)
                .thenComparing(one -> one.doing().dependsOnAnother())
                .thenComparing(one -> one.where() == null))
        .map(key -> group(node.node(), alike.getOrDefault(key, List.of())))
        .toList();
  }

  private static ActivityGroup group(String node, List<Member> members) {
    ProcessActivity first = members.get(0).activity();
    ProgramPart part = members.get(0).part();
    StringJoiner details = new StringJoiner(", ");
    if (first.file() != null) {
      details.add("on " + first.file());
    }
    if (first.where() != null) {
      details.add(
          "in " + first.where() + (part.source() == null ? "" : " at `" + part.source() + "`"));
    }
    return new ActivityGroup(
        null,
        Hostlist.of(node),
        members.size(),
        first.state(),
        false,
        first.where(),
        first.file(),
        details + (part.note() == null ? "" : (details.length() == 0 ? "" : "; ") + part.note()),
        first.stack(),
        List.of(),
        null,
        part);
  }
}
