package stackprint.internal.probe.program;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Table;
import stackprint.internal.model.python.PackageList;
import stackprint.internal.model.python.UnmetRequirement;
import stackprint.internal.model.value.Version;

/** Checks the Requires-Dist lines of installed packages against what is installed. */
final class Requirements {
  private static final int MOST_BYTES = 1 << 16;
  private static final int MOST_PACKAGES = 64;

  /** The markers that hold on every node, and JAX's extra for CUDA's wheels. */
  private static final String ALWAYS =
      "(?:[() ]|and|platform_system == .Linux.|sys_platform == .linux.|platform_machine == .x86_64.|extra == .with.cuda.)*";

  private final Pattern line =
      Pattern.compile(
          "(?m)^Requires-Dist: *([\\w.-]+) *(?:\\[[^\\]\\n]*\\])?([^;@\\r\\n]*)(?:;(.*))?$");
  private final Pattern bound = Pattern.compile("(~=|==|<=|>=|<|>) *(\\d[\\w.*+]{0,40})");
  private final Python python;
  private final Distributions distributions;

  Requirements(Python python, Distributions distributions) {
    this.python = python;
    this.distributions = distributions;
  }

  List<UnmetRequirement> unmetOf(List<String> packages) {
    return packages.stream()
        .distinct()
        .limit(MOST_PACKAGES)
        .flatMap(name -> distributions.copies(name).stream().limit(1))
        .flatMap(by -> unmetOf(by, packages))
        .toList();
  }

  private Stream<UnmetRequirement> unmetOf(Distributions.Installed by, List<String> imported) {
    String metadata = python.root().text(by.metadata() + "/METADATA", MOST_BYTES).orElse("");
    return line.matcher(metadata)
        .results()
        .filter(found -> applies(found.group(3), PackageList.normalName(found.group(1)), imported))
        .flatMap(
            found -> unmet(by, PackageList.normalName(found.group(1)), found.group(2)).stream());
  }

  /** Most extras are loose, but Transformers checks its bound on DeepSpeed as training starts. */
  private static boolean applies(@Nullable String marker, String name, List<String> imported) {
    return marker == null
        || marker.matches(ALWAYS)
        || (name.equals("deepspeed")
            && imported.contains(name)
            && marker.matches(" *extra == .deepspeed. *"));
  }

  private Optional<UnmetRequirement> unmet(Distributions.Installed by, String name, String bounds) {
    String above =
        Table.read(Requirements.class, "strict-requirements.tsv").stream()
            .filter(row -> name.matches(row.get("package").replace("*", ".*")))
            .map(row -> row.get("above"))
            .findFirst()
            .orElse(null);
    Version found =
        above == null
            ? null
            : distributions.copies(name).stream()
                .findFirst()
                .map(one -> Version.of(one.version()))
                .orElse(null);
    if (above == null || found == null || !found.numbered()) {
      return Optional.empty();
    }
    return bound
        .matcher(bounds)
        .results()
        .filter(one -> breaks(found, one.group(1), Version.of(one.group(2)), above))
        .findFirst()
        .map(
            one ->
                new UnmetRequirement(
                    by.name() + " " + by.version(),
                    name,
                    one.group(1) + one.group(2),
                    found.toString()));
  }

  private static boolean breaks(Version found, String operator, Version bound, String above) {
    int order = found.series().compareNumbers(bound.series());
    if (order < 0) {
      return !operator.startsWith("<");
    }
    if (operator.startsWith(">") || above.equals("never")) {
      return false;
    }
    // "<2" allows 1.x, "<2.1" allows 2.0, and "~=2.1" and "==2.*" allow 2.x.
    boolean wholeMajor =
        (operator.equals("~=") && bound.fields() == 2)
            || (bound.fields() == 1 && !operator.equals("<"));
    boolean excluded = operator.equals("<") && bound.field(2) == 0;
    if (above.equals("major") || wholeMajor) {
      return found.major() > bound.major() || (excluded && bound.minor() == 0);
    }
    return order > 0 || excluded;
  }
}
