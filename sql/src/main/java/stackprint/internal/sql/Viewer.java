package stackprint.internal.sql;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Who asks, and so what they may see. Every query of runs or of users takes one. A proxy names a
 * user, and MUNGE gives a uid.
 */
public record Viewer(boolean admin, @Nullable String name, @Nullable Long uid) {
  /** Whoever reads over loopback from a server that has no sign-in. */
  public static final Viewer LOCAL = new Viewer(true, null, null);

  boolean sees(String owner, long ownerUid) {
    return admin || (uid != null ? uid == ownerUid : owner.equals(name));
  }

  boolean sees(RunRow run) {
    return sees(run.hooks().user(), run.key().uid());
  }

  /** What every run that they see has in the index. */
  Optional<String> term() {
    return admin
        ? Optional.empty()
        : Optional.of(uid != null ? Term.UID.is(uid) : Term.USER.is(String.valueOf(name)));
  }
}
