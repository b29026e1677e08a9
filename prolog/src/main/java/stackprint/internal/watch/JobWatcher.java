package stackprint.internal.watch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import stackprint.internal.activity.WatcherNotes;
import stackprint.internal.exchange.RankReply;
import stackprint.internal.exchange.ReplyBatch;
import stackprint.internal.exchange.WatcherRequest;
import stackprint.internal.job.LocalStep;
import stackprint.internal.launch.Background;
import stackprint.internal.model.evidence.Envelope;
import stackprint.internal.model.evidence.Outcome;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.slurm.Submissions;
import stackprint.internal.watch.state.Action;
import stackprint.internal.watch.state.Event;
import stackprint.internal.watch.state.JobMachine;
import stackprint.internal.watch.state.JobPhase;
import stackprint.internal.watch.state.Policy;
import stackprint.internal.watch.state.SavedState;
import stackprint.internal.watch.state.WatchState;

/**
 * Follows one job on this node. It sends events to the {@link JobMachine}, which decides, and
 * carries out the actions that come back. The job's own thread and its ranks' requests share it.
 */
final class JobWatcher {
  /** The first release gave this name to the file of the {@link SavedState}. */
  static final String SAVED_STATE_SUFFIX = ".memory";

  private static final int MAX_LOOKS_FOR_A_RANK = 3;

  /** One job must not push the deliveries of others out of the spool. */
  private static final int MAX_USER_CHECKS = 32;

  private final Ticket ticket;
  private final WatcherConfig site;
  private final StepViews views;
  private final RunSpooler spooler;
  private final OutcomeBatcher outcomes;
  private final Submissions submissions;
  private final EventReporter events;
  private final StallReporter stalls;
  private final StallWatcher stallWatcher;
  private final AtomicInteger userChecks = new AtomicInteger();
  private volatile WatchState state;

  JobWatcher(
      Ticket ticket,
      WatcherConfig site,
      StepViews views,
      RunSpooler spooler,
      OutcomeBatcher outcomes,
      Submissions submissions,
      EventReporter events) {
    this.events = events;
    this.ticket = ticket;
    this.site = site;
    this.views = views;
    this.spooler = spooler;
    this.outcomes = outcomes;
    this.submissions = submissions;
    int position = ticket.run().nodes().indexOf(ticket.node());
    boolean first = site.server().isPresent() && position <= 0;
    boolean last = position > 0 && position == ticket.run().nodes().size() - 1;
    Policy policy =
        new Policy(
            ticket.node(),
            site.recordOnly(),
            site.exchangeLimit(),
            site.leastSeverity(),
            ticket.heterogeneous(),
            first,
            first || (position <= 0 && site.appends()),
            last);
    state = new WatchState(policy, readSavedState());
    ActivityPoll poll = new ActivityPoll(ticket, site, views, this::send);
    stalls = new StallReporter(ticket, site, views, spooler, poll);
    stallWatcher =
        new StallWatcher(
            ticket, site, views, stalls, new SlownessReporter(ticket, site, poll, this::send));
  }

  private SavedState readSavedState() {
    try {
      return Json.read(SavedState.class, Files.readAllBytes(ticket.beside(SAVED_STATE_SUFFIX)));
    } catch (IOException | BadInput e) {
      return SavedState.NONE;
    }
  }

  Ticket ticket() {
    return ticket;
  }

  /** Returns when the job has ended and all that was seen of it is in the spool. */
  void run(CountDownLatch closed) throws InterruptedException {
    events.begin();
    send(new Event.Started());
    CountDownLatch over = new CountDownLatch(1);
    if (site.stallTiming().limitMillis() > 0) {
      Background.daemon("progress " + ticket.run().job(), () -> stallWatcher.run(over)).start();
    }
    try {
      watch(closed);
    } finally {
      over.countDown();
    }
    events.jobEnded();
    views.keepOnly(Set.of());
    while (state.phase() != JobPhase.FINISHED) {
      Thread.sleep(state.untilRetry(now()));
      send(new Event.Tick());
    }
  }

  private void watch(CountDownLatch closed) throws InterruptedException {
    for (long wait = 0; state.phase().compareTo(JobPhase.ASKING_SLURM) < 0; ) {
      if (closed.await(wait, TimeUnit.MILLISECONDS)) {
        events.jobEnded();
        stalls.recordLastActivity();
        // A rank's request may be reading a view just now.
        synchronized (views) {
          send(new Event.EpilogRan());
        }
      } else {
        look();
        if (!ticket.closed()) {
          send(new Event.Tick());
        }
      }
      // By the wall clock, so that all of a job's nodes see a change together.
      wait = Background.untilMultipleOf(state.interval(now(), views.mayLookRarely()));
    }
  }

  private void look() {
    synchronized (views) {
      try {
        views.keepOnly(state.stepNames());
        if (state.phase() == JobPhase.WATCHING) {
          send(events.look(views));
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        Log.say(ticket, "a look at its processes failed: " + e);
        send(new Event.LookFailed());
      }
    }
  }

  /**
   * Answers a request from the job's user. A step that is still loading gets a moment to finish.
   */
  ReplyBatch answer(WatcherRequest request) {
    if (request.check() != null) {
      if (userChecks.incrementAndGet() <= MAX_USER_CHECKS) {
        spooler.envelope(new Envelope(Envelope.USER_CHECK, request.check()));
      }
      return ReplyBatch.of(RankReply.ofStep(ticket.node(), null, List.of(), null), null);
    }
    look();
    for (int looks = 1;
        looks < MAX_LOOKS_FOR_A_RANK && state.stillLoading(request.step(), now());
        looks++) {
      Background.pause(WatchState.STILL_MILLIS);
      look();
    }
    List<Envelope> notes =
        request.automatic()
            ? List.of()
            : stallWatcher
                .notes(
                    state.find(request.step()).map(LocalStep::nameForPeers).orElse(request.step()))
                .map(WatcherNotes::envelope)
                .stream()
                .toList();
    synchronized (views) {
      WatchState seen =
          request.automatic() ? send(new Event.RankAsked(request.step(), request.joinAs())) : state;
      Optional<LocalStep> step = seen.find(request.step());
      Optional<Fingerprint> fingerprint =
          step.flatMap(request.automatic() ? views::of : this::withCurrentHost);
      return ReplyBatch.of(
          RankReply.ofStep(ticket.node(), step.orElse(null), seen.told(), false).bringing(notes),
          fingerprint.orElse(null));
    }
  }

  /**
   * Refreshes the host's facts, since a port may have gone down after the step was read. The
   * history gets the refreshed fingerprint too.
   */
  private Optional<Fingerprint> withCurrentHost(LocalStep step) {
    Optional<Fingerprint> read = views.of(step);
    Optional<Fingerprint> fresh = read.map(earlier -> earlier.on(views.host()));
    if (!fresh.equals(read)) {
      state
          .lastRecordActionOf(step)
          .ifPresent(as -> spooler.fingerprint(fresh.orElseThrow(), as.name(), as.nodes()));
    }
    return fresh;
  }

  /** Returns the state just after the event, once its actions are done on this thread. */
  private WatchState send(Event event) {
    JobMachine.Transition next;
    synchronized (this) {
      next = JobMachine.next(state, event, now());
      state = next.state();
      // Under the lock, so that an older state never overwrites a newer one.
      if (!next.actions().isEmpty() && next.actions().get(0) instanceof Action.Save save) {
        save(save.savedState());
      }
    }
    // A short job can end before a reader has finished, so its processes are copied first.
    next.actions().stream()
        .filter(Action.ReadView.class::isInstance)
        .forEach(read -> views.snapshot(((Action.ReadView) read).step()));
    for (Action action : next.actions()) {
      try {
        perform(action);
      } catch (RuntimeException | OutOfMemoryError e) {
        fail(action, e instanceof BadInput ? String.valueOf(e.getMessage()) : e.toString());
      }
    }
    return next.state();
  }

  private void fail(Action action, String cause) {
    Log.say(ticket, action.getClass().getSimpleName() + " failed: " + cause);
    send(new Event.Failed(action, cause));
  }

  private void perform(Action action) {
    if (action instanceof Action.ReadView read) {
      views.read(read.step()).ifPresent(this::send);
    } else if (action instanceof Action.StartExchange exchange) {
      new ExchangeStarter(ticket, site)
          .run(exchange, views.owner(), this::send)
          .ifPresent(step -> views.compared(exchange.step(), step));
    } else if (action instanceof Action.DiagnoseLocally local) {
      views.of(local.step()).ifPresent(found -> diagnoseLocally(local.step(), found));
    } else if (action instanceof Action.Tell tell) {
      if (!new Messenger(ticket, site).tell(tell.news(), views.owner())) {
        Log.say(ticket, "a message waits, since slurmctld does not answer");
        send(new Event.Failed(tell, "slurmctld does not answer"));
      }
    } else if (action instanceof Action.AskSlurm question) {
      ask(question);
    } else if (action instanceof Action.RunPostMortem wanted) {
      new PostMortem(ticket, site, spooler, views)
          .run(wanted, events.atTheEnd(), stalls.last(), stallWatcher.lastOutput(wanted.outcome()));
    } else if (action instanceof Action.RecordHost) {
      spooler.fingerprint(views.host(), null, null);
    } else if (action instanceof Action.RecordView as) {
      views.of(as.step()).ifPresent(found -> spooler.fingerprint(found, as.name(), as.nodes()));
    } else if (action instanceof Action.RecordEvidence piece) {
      spooler.evidence(piece.evidence());
    } else if (action instanceof Action.RecordSubmission wanted && site.recordsSubmissions()) {
      try {
        submissions
            .of(site.slurm(), wanted.outcome())
            .map(found -> site.output().quote() ? found : found.withoutText())
            .ifPresent(spooler::evidence);
      } catch (IOException e) {
        fail(action, String.valueOf(e.getMessage()));
      }
    } else if (action instanceof Action.RecordEnd) {
      spooler.evidence(Outcome.epilogOnly(ticket.ended(), Instant.now()));
    } else if (action instanceof Action.Note note) {
      Log.say(ticket, note.text());
    }
  }

  private void diagnoseLocally(LocalStep local, Fingerprint fingerprint) {
    send(new Event.Diagnosed(site.diagnosis().of(views.localPart(local, fingerprint)), null));
  }

  /** Slurm may be slow, so only a job that is over waits for its answer. */
  private void ask(Action.AskSlurm question) {
    boolean over = question.reason() == Action.Reason.FOR_THE_OUTCOME;
    Runnable asking =
        () -> {
          Outcome outcome =
              outcomes.ask(site.slurm(), over ? ticket.ended() : ticket.run()).orElse(null);
          send(new Event.SlurmAnswered(question, outcome));
        };
    if (over) {
      asking.run();
    } else {
      Background.daemon("slurm", asking).start();
    }
  }

  private void save(SavedState savedState) {
    Path draft = ticket.beside(".draft");
    try {
      Files.writeString(draft, Json.write(savedState));
      Files.move(draft, ticket.beside(SAVED_STATE_SUFFIX), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      Log.say(draft, e);
    }
  }

  /** Milliseconds on a clock that is never set back. */
  static long now() {
    return System.nanoTime() / 1_000_000;
  }
}
