package stackprint.internal.diagnosis.gpu;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.diagnosis.rule.NodeRule;
import stackprint.internal.diagnosis.rule.Words;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.value.Version;

/** The job is built with a newer CUDA than its driver supports. */
public final class CudaTooNew implements NodeRule {
  private static final int FIRST_WITH_MINOR_COMPATIBILITY = 11;

  /** {@code subject} says what needs this release of CUDA, as the start of a sentence. */
  private record Build(Version cuda, String subject, Optional<Component> component) {}

  @Override
  public List<Fault> faults(NodeGroup node) {
    Optional<Build> newest =
        Stream.of(ofComponents(node), ofCupy(node).stream(), ofProgram(node).stream())
            .flatMap(builds -> builds)
            .max(Comparator.comparing(Build::cuda));
    if (newest.isEmpty() || !node.usage().runsCuda()) {
      return List.of();
    }
    Version needed = newest.get().cuda();
    Optional<Version> supported = Cuda.supported(node);
    Optional<String> least = Cuda.leastDriver(needed);
    Optional<Version> driver = Cuda.driver(node);
    if (supported.isEmpty()
        || needed.compareNumbers(supported.get()) <= 0
        || (least.isEmpty() && driver.isPresent())) {
      return List.of();
    }
    boolean runs =
        needed.major() >= FIRST_WITH_MINOR_COMPATIBILITY
            && needed.major() == supported.get().major()
            && !(driver.isPresent() && driver.get().before(least.orElseThrow()));
    String driverName = driver.map(version -> "driver " + version).orElse("the driver");
    String facts =
        "%s, but %s supports CUDA only up to %s."
            .formatted(newest.get().subject(), driverName, supported.get());
    String target = least.map(version -> " to " + version + " or later").orElse("");
    String outcome =
        runs
            ? " It runs under minor-version compatibility, without PTX compilation or newer driver features."
            : " CUDA will fail with \"driver version is insufficient\".";
    String fix =
        runs
            ? "nothing, unless the job fails with \"unsupported toolchain\"; then upgrade the driver"
            : "use a build for CUDA %s, upgrade the driver%s, or on data-centre GPUs put cuda-compat first in LD_LIBRARY_PATH"
                .formatted(supported.get(), target);
    Fault fault = Fault.of(runs ? Severity.NOTE : Severity.ERROR, facts + outcome, fix);
    return List.of(
        newest
            .get()
            .component()
            .map(fault::becauseOf)
            .orElse(fault)
            .explains(Software.CUDA_DRIVER));
  }

  private static Stream<Build> ofComponents(NodeGroup node) {
    return Stream.of(Software.PYTORCH, Software.PADDLE, Software.NCCL, Software.CUDA_RUNTIME)
        .filter(name -> node.uses(name) && !node.usage().isIdle(name))
        .map(node::require)
        .flatMap(component -> Cuda.of(component).map(cuda -> build(component, cuda)).stream());
  }

  private static Build build(Component component, Version cuda) {
    String state =
        component.name().equals(Software.CUDA_RUNTIME) ? "loaded" : "built with CUDA " + cuda;
    return new Build(cuda, Words.named(component) + " is " + state, Optional.of(component));
  }

  private static Optional<Build> ofProgram(NodeGroup node) {
    return Optional.ofNullable(node.start().options().get("linked-cuda"))
        .map(
            cuda ->
                new Build(
                    Version.of(cuda), "The program is built with CUDA " + cuda, Optional.empty()));
  }

  /** CuPy has the runtime linked in. Its wheel's name, or conda's cuda-version, tells which. */
  private static Optional<Build> ofCupy(NodeGroup node) {
    Optional<String> ofConda =
        node.python()
            .filter(list -> node.imports("cupy") && list.conda().containsKey("cupy-core"))
            .map(list -> list.conda().get("cuda-version"));
    return Stream.of("11", "12", "13")
        .filter(
            major ->
                node.imports("cupy-cuda" + major + "x")
                    || ofConda.orElse("").startsWith(major + "."))
        .findFirst()
        .map(
            major ->
                new Build(
                    Version.of(major + ".0"),
                    "CuPy is built with CUDA " + major,
                    Optional.empty()));
  }
}
