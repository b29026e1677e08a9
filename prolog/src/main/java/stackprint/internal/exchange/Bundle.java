package stackprint.internal.exchange;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.Digest;
import stackprint.internal.model.Fields;
import stackprint.internal.model.Fingerprint;
import stackprint.internal.model.Json;

/**
 * Offers, and stacks that they name. It is what passes from a watcher to its rank, and from ranks
 * to whoever started them. Nodes on two releases exchange it, so its keys may only be added to.
 *
 * @param bodies a fingerprint in JSON for each digest. Ranks pass them on unread.
 * @param route how the offers were brought together; null for a rank's own
 * @param trouble why MPI did not bring them together
 * @param sent the most bytes that one rank sent
 */
public record Bundle(
    List<Offer> offers,
    Map<String, String> bodies,
    @Nullable String route,
    @Nullable String trouble,
    @Nullable Integer sent) {
  public Bundle {
    offers = Fields.list(offers);
    bodies = Fields.map(bodies);
  }

  /** One rank's own. The offer gains the view's digest and identity. */
  public static Bundle of(Offer offer, @Nullable Fingerprint view) {
    if (view == null) {
      return new Bundle(List.of(offer), Map.of(), null, null, null);
    }
    Digest digest = view.stack().digest();
    Offer whole =
        new Offer(
            offer.node(),
            offer.rank(),
            offer.step(),
            offer.stepNodes(),
            digest,
            view.identity(),
            offer.told(),
            offer.busy(),
            null);
    return new Bundle(
        List.of(whole), Map.of(digest.toString(), Json.write(view.document())), null, null, null);
  }

  Bundle unaided(@Nullable String why) {
    return new Bundle(offers, bodies, null, why, null);
  }
}
