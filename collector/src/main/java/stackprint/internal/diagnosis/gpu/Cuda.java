package stackprint.internal.diagnosis.gpu;

import java.util.List;
import java.util.Optional;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.value.Version;

/** Which drivers and GPUs each CUDA release works with. */
public final class Cuda {
  private static final List<Table.Row> RELEASES = Table.read(Cuda.class, "cuda-drivers.tsv");

  private Cuda() {}

  /** The release, as major.minor, that a component was built with. */
  static Optional<Version> of(Component component) {
    boolean runtime = component.name().equals(Software.CUDA_RUNTIME);
    Version cuda = runtime ? component.version() : component.built().cuda();
    return Optional.ofNullable(cuda).filter(Version::numbered).map(Version::series);
  }

  /** The newest release that the job's libcuda supports in full. */
  static Optional<Version> supported(NodeGroup node) {
    Optional<Version> logged = node.component(Software.CUDA_DRIVER).flatMap(Cuda::of);
    if (logged.isPresent()) {
      return logged;
    }
    Optional<Version> driver = driver(node);
    Version newest = null;
    for (Table.Row row : RELEASES) {
      if (driver.isPresent() && driver.get().major() >= Version.of(row.get("driver")).major()) {
        newest = Version.of(row.get("cuda"));
      }
    }
    return Optional.ofNullable(newest);
  }

  /** The same, but none for the table's last release, since the driver may be a later one. */
  public static Optional<Version> surelyNewest(NodeGroup node) {
    String last = RELEASES.get(RELEASES.size() - 1).get("cuda");
    return supported(node).filter(release -> release.before(last));
  }

  static Optional<Version> driver(NodeGroup node) {
    return node.version(Software.CUDA_DRIVER).or(() -> node.version(Software.NVIDIA_DRIVER));
  }

  /** The oldest driver that runs the release at all; none for one newer than the table. */
  static Optional<String> leastDriver(Version cuda) {
    String least = null;
    for (Table.Row row : RELEASES) {
      Version release = Version.of(row.get("cuda"));
      if (release.major() == cuda.major() && release.compareNumbers(cuda) <= 0) {
        least = row.get("least").isEmpty() ? row.get("driver") : row.get("least");
      }
    }
    return Optional.ofNullable(least);
  }
}
