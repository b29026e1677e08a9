package stackprint.internal.slurm;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How a job's last step ended. Stackprint's own steps do not count. */
public record LastStep(int number, Ending ending, Instant started, @Nullable Instant ended) {
  /**
   * A step that was killed may have failed, or may have been left running when its script ended.
   */
  public enum Ending {
    WORKED,
    KILLED,
    FAILED
  }
}
