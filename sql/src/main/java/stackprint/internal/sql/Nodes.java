package stackprint.internal.sql;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;
import stackprint.internal.api.Change;
import stackprint.internal.api.Drift;
import stackprint.internal.api.Facts;
import stackprint.internal.api.NodeList;
import stackprint.internal.api.NodeReport;
import stackprint.internal.api.StackFacts;
import stackprint.internal.model.Component;
import stackprint.internal.model.Hostlist;
import stackprint.internal.model.Json;
import stackprint.internal.model.Report;
import stackprint.internal.model.Stack;
import stackprint.internal.model.Step;
import stackprint.internal.model.Version;

/** What is on the hosts. It comes from host views alone, which tell nothing of anyone's job. */
public final class Nodes {
  private static final int MOST_EVENTS = 100;

  private record Place(String cluster, long stack) {}

  private final Database database;
  private final Stacks stacks;
  private final Function<Step, Report> diagnosis;
  private final Instant silentBefore;

  Nodes(Database database, Stacks stacks, Function<Step, Report> diagnosis, Instant silentBefore) {
    this.database = database;
    this.stacks = stacks;
    this.diagnosis = diagnosis;
    this.silentBefore = silentBefore;
  }

  /** With no cluster, those of all clusters. */
  public NodeList list(@Nullable String cluster) {
    return database.read(
        handle -> {
          List<NodeRow> rows = new ArrayList<>(NodeRow.all(handle, cluster));
          rows.sort(Comparator.comparing(NodeRow::cluster).thenComparing(NodeRow::name));
          List<NodeList.Group> groups = new ArrayList<>();
          groups(handle, rows)
              .forEach(
                  (name, equals) ->
                      equals.forEach(
                          group ->
                              groups.add(
                                  new NodeList.Group(
                                      name,
                                      group.nodes(),
                                      group.stack().digest(),
                                      Facts.nodeClass(group.stack().hardware()),
                                      versions(group.stack())))));
          return new NodeList(
              Json.SCHEMA, rows.stream().map(row -> summary(handle, row)).toList(), groups);
        });
  }

  public Drift drift(@Nullable String cluster) {
    List<Drift.Entry> entries = new ArrayList<>();
    database
        .read(handle -> groups(handle, NodeRow.all(handle, cluster)))
        .forEach((name, groups) -> entries.addAll(Drifts.among(name, groups, diagnosis)));
    return new Drift(Json.SCHEMA, entries);
  }

  public Optional<NodeReport> report(String cluster, String name) {
    List<Drift.Entry> drift =
        drift(cluster).drift().stream().filter(entry -> entry.nodes().contains(name)).toList();
    return database.read(
        handle ->
            NodeRow.named(handle, List.of(name)).stream()
                .filter(row -> row.cluster().equals(cluster))
                .findFirst()
                .map(row -> report(handle, row, drift)));
  }

  private NodeReport report(Handle handle, NodeRow row, List<Drift.Entry> drift) {
    if (row.latest() == null) {
      return new NodeReport(Json.SCHEMA, summary(handle, row), null, List.of(), drift, List.of());
    }
    List<NodeReport.Event> timeline = new ArrayList<>();
    for (Timeline.Change change : Timeline.before(handle, row.id(), Long.MAX_VALUE, MOST_EVENTS)) {
      Stack after = stacks.get(handle, change.stack());
      Long previous = change.previous();
      timeline.add(
          new NodeReport.Event(
              Instant.ofEpochMilli(change.at()),
              after.digest(),
              previous == null,
              previous == null
                  ? List.of()
                  : Change.between(List.of(stacks.get(handle, previous)), List.of(after))));
    }
    Stack stack = stacks.get(handle, row.latest().stack());
    Report alone = diagnosis.apply(Drifts.alone(new Step.Group(Hostlist.of(row.name()), stack)));
    return new NodeReport(
        Json.SCHEMA, summary(handle, row), StackFacts.of(stack), alone.findings(), drift, timeline);
  }

  private NodeList.Node summary(Handle handle, NodeRow row) {
    Timeline.Change latest = row.latest();
    Instant seen = Instant.ofEpochMilli(row.seen());
    return new NodeList.Node(
        row.cluster(),
        row.name(),
        latest == null ? null : stacks.get(handle, latest.stack()).digest(),
        latest == null ? null : Instant.ofEpochMilli(latest.at()),
        seen,
        seen.isBefore(silentBefore),
        row.dropped());
  }

  /** By cluster, the groups of equal nodes, the largest first. */
  private Map<String, List<Step.Group>> groups(Handle handle, List<NodeRow> rows) {
    Map<Place, List<String>> members = new HashMap<>();
    for (NodeRow row : rows) {
      if (row.latest() != null) {
        members
            .computeIfAbsent(
                new Place(row.cluster(), row.latest().stack()), key -> new ArrayList<>())
            .add(row.name());
      }
    }
    Map<String, List<Step.Group>> groups = new TreeMap<>();
    members.forEach(
        (place, names) ->
            groups
                .computeIfAbsent(place.cluster(), key -> new ArrayList<>())
                .add(new Step.Group(Hostlist.of(names), stacks.get(handle, place.stack()))));
    groups
        .values()
        .forEach(
            list ->
                list.sort(
                    Comparator.<Step.Group>comparingInt(group -> -group.nodes().size())
                        .thenComparing(group -> group.stack().digest())));
    return groups;
  }

  static Map<String, Version> versions(Stack stack) {
    Map<String, Version> versions = new LinkedHashMap<>();
    for (Component component : stack.libraries().components()) {
      if (component.version() != null) {
        versions.putIfAbsent(component.name(), component.version());
      }
    }
    return versions;
  }
}
