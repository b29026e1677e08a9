package stackprint.internal.watch;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import stackprint.internal.activity.ActivityRequest;
import stackprint.internal.activity.StepActivity;
import stackprint.internal.exchange.ExchangeResult;
import stackprint.internal.exchange.WatcherRequest;
import stackprint.internal.job.StepRanks;
import stackprint.internal.model.evidence.NodeActivity;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.slurm.Allocation;
import stackprint.internal.watch.stall.StepProgress;
import stackprint.internal.watch.state.Event;

/** Asks a step's nodes what its ranks are doing, for as long as the job has memory to spare. */
final class ActivityPoll {
  private final Ticket ticket;
  private final WatcherConfig site;
  private final StepViews views;
  private final Consumer<Event> events;
  private boolean memoryRanOut;

  ActivityPoll(Ticket ticket, WatcherConfig site, StepViews views, Consumer<Event> events) {
    this.ticket = ticket;
    this.site = site;
    this.views = views;
    this.events = events;
  }

  record Answers(ExchangeResult result, StepActivity activity) {}

  /** Empty if any node's answer lacks its ranks. */
  Optional<Answers> ask(StepProgress step) {
    if (memoryRanOut || !views.hasRoomForRank()) {
      return Optional.empty();
    }
    StepRanks ranks = step.ranks();
    Allocation job = new ExchangeStarter(ticket, site).allocation(views.owner());
    Hostlist nodes =
        ranks.nodes() == null ? job.nodes() : job.nodes().intersect(Hostlist.parse(ranks.nodes()));
    ExchangeResult result =
        site.exchange()
            .run(
                job,
                nodes,
                new WatcherRequest(job.job(), ranks.name(), null, false, null),
                false,
                new ActivityRequest(site.tools().folder(), true, false, false));
    if (result.obstacle().equals(Optional.of(ExchangeResult.Obstacle.OUT_OF_MEMORY))) {
      memoryRanOut = true;
      events.accept(new Event.MemoryRanOut());
    }
    List<NodeActivity> sampled = StepActivity.in(result.evidence());
    if (sampled.isEmpty() || sampled.size() < nodes.size()) {
      Log.say(
          ticket,
          "only "
              + sampled.size()
              + " of "
              + nodes.size()
              + " nodes gave their activity"
              + result.trouble().map(why -> " (" + why + ")").orElse(""));
      return Optional.empty();
    }
    return Optional.of(new Answers(result, new StepActivity(sampled, Hostlist.EMPTY, true)));
  }
}
