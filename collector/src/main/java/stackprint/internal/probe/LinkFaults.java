package stackprint.internal.probe;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Feature;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.model.stack.Software;
import stackprint.internal.probe.components.Catalogue;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.loader.LinkCheck;

/** Turns unresolved links into faults, which name the expected provider and a copy that works. */
final class LinkFaults {
  private static final int MOST_FAULTS = 100;

  private record Found(LinkCheck.Gap gap, @Nullable String module, @Nullable String owner) {}

  private final LoadTracker tracker;
  private final List<Found> found = new ArrayList<>();

  /** Checks the links of each start or dlopen that {@code chosen} accepts. */
  LinkFaults(LoadTracker tracker, Predicate<LoadTracker.Opened> chosen) {
    this.tracker = tracker;
    LinkCheck check = new LinkCheck(tracker.map());
    for (LoadTracker.Opened opened : tracker.opened()) {
      if (opened.batch().added().isEmpty() || !chosen.test(opened)) {
        continue;
      }
      String module = opened.owner() == null ? null : opened.first().path();
      try {
        for (LinkCheck.Gap gap : check.gaps(opened.batch())) {
          if (found.size() < MOST_FAULTS) {
            found.add(new Found(gap, module, opened.owner()));
          }
        }
      } catch (Unreadable e) {
        tracker.cannotRead(e.path(), e);
      }
    }
  }

  /** Whether the program or an NCCL plugin fails, which is worth a search for a better copy. */
  boolean breaksProgramOrPlugin() {
    return found.stream()
        .map(Found::owner)
        .anyMatch(
            owner ->
                owner == null
                    || owner.equals(LinkFault.IMPORT)
                    || owner.equals(Software.NCCL)
                    || owner.equals(Software.RCCL));
  }

  List<LinkFault> faults(List<Component> loading, List<Component> elsewhere) {
    List<LinkFault> faults = new ArrayList<>();
    for (Found fault : found) {
      LinkCheck.Gap gap = fault.gap;
      String provider = gap.provider();
      Optional<String> component =
          gap.kind() == LinkFault.Kind.SYMBOL && provider == null
              ? Catalogue.exporterOf(gap.name())
              : Catalogue.packageOf(provider == null ? gap.name() : provider);
      List<String> others = new ArrayList<>();
      for (Component copy : loading) {
        if (component.equals(Optional.of(copy.name()))) {
          if (provider == null && gap.kind() == LinkFault.Kind.SYMBOL) {
            provider = copy.path();
          }
          copy.shadowed().forEach(loser -> others.add(loser.path()));
        }
      }
      elsewhere.stream()
          .filter(copy -> component.equals(Optional.of(copy.name())) && !copy.has(Feature.STUB))
          .sorted(
              Comparator.comparing(
                  Component::version, Comparator.nullsLast(Comparator.reverseOrder())))
          .map(Component::path)
          .forEach(others::add);
      faults.add(
          new LinkFault(
              gap.kind(),
              gap.name(),
              gap.importer().path(),
              provider,
              component.orElse(null),
              fault.module,
              fault.owner,
              remedy(gap, others)));
    }
    return faults;
  }

  private @Nullable String remedy(LinkCheck.Gap gap, List<String> others) {
    for (String path : others) {
      try {
        Optional<Library> other = Library.at(gap.importer().library().root(), path);
        if (other.isPresent() && gap.isFilledBy(other.get())) {
          return path;
        }
      } catch (Unreadable e) {
        tracker.cannotRead(path, e);
      }
    }
    return null;
  }
}
