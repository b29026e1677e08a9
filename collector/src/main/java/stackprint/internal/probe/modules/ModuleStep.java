package stackprint.internal.probe.modules;

import java.util.List;
import java.util.Optional;

/**
 * One thing that a module's file does.
 *
 * @param subject a variable, a module or a family
 */
record ModuleStep(Kind kind, String subject, String value) {
  enum Kind {
    SET,
    PREPEND,
    APPEND,
    LOAD,
    /** Loads a module unless it is loaded. */
    DEPEND,
    REQUIRE,
    CONFLICT,
    FAMILY
  }

  boolean loads() {
    return kind == Kind.LOAD || kind == Kind.DEPEND;
  }

  /** The steps of one call, in Lua's or Tcl's spelling. Empty if the call is not understood. */
  static Optional<List<ModuleStep>> of(String function, List<String> arguments) {
    Kind kind =
        switch (function.replace('_', '-')) {
          case "setenv" -> Kind.SET;
          case "prepend-path" -> Kind.PREPEND;
          case "append-path" -> Kind.APPEND;
          case "load" -> Kind.LOAD;
          case "depends-on" -> Kind.DEPEND;
          case "prereq" -> Kind.REQUIRE;
          case "conflict" -> Kind.CONFLICT;
          case "family" -> Kind.FAMILY;
          default -> null;
        };
    if (kind == null || arguments.stream().limit(1).anyMatch(word -> word.startsWith("-"))) {
      return Optional.empty();
    }
    if (kind.compareTo(Kind.LOAD) >= 0) {
      return Optional.of(arguments.stream().map(name -> new ModuleStep(kind, name, "")).toList());
    }
    // Lua's third argument is the separator.
    boolean plain =
        arguments.size() == 2
            || (kind != Kind.SET && arguments.size() == 3 && arguments.get(2).equals(":"));
    return plain
        ? Optional.of(List.of(new ModuleStep(kind, arguments.get(0), arguments.get(1))))
        : Optional.empty();
  }
}
