package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import stackprint.internal.config.Config;
import stackprint.internal.diagnosis.Diagnosis;
import stackprint.internal.model.input.Json;
import stackprint.internal.model.report.Finding;
import stackprint.internal.model.report.Severity;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.stack.Step;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** Short ways to take a view in a test. */
final class Views {
  private Views() {}

  /** Variables written as NAME=value. */
  static Map<String, String> variables(String... assignments) {
    return Stream.of(assignments)
        .map(text -> text.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }

  /** What {@code show --root} would say of a command, written with spaces. */
  static Stack of(NodeTree node, String command, String... assignments) {
    return Probe.take(new Target.InRoot(node.top(), words(command)), variables(assignments), true)
        .stack();
  }

  /** What {@code check} would go by on this machine. */
  static Libraries here(Object command, String... assignments) {
    return Probe.take(new Target.Here(words(command.toString())), variables(assignments), false)
        .stack()
        .libraries();
  }

  private static List<String> words(String command) {
    return command.isEmpty() ? List.of() : List.of(command.split(" "));
  }

  /** One node's warnings and errors, each as "SEVERITY rule: message". */
  static List<String> loud(Fingerprint view) {
    return Diagnosis.configured(Config.DEFAULTS).of(Step.of(List.of(view))).findings().stream()
        .filter(finding -> finding.severity() != Severity.NOTE)
        .map(one -> one.severity() + " " + one.rule() + ": " + one.message())
        .toList();
  }

  /** The messages of one rule's warnings and errors. */
  static List<String> found(String rule, Fingerprint view) {
    return Diagnosis.configured(Config.DEFAULTS).of(Step.of(List.of(view))).findings().stream()
        .filter(finding -> finding.rule().equals(rule) && finding.severity() != Severity.NOTE)
        .map(Finding::message)
        .toList();
  }

  /** Each as "name version via". */
  static List<String> brief(List<Component> components) {
    return components.stream()
        .map(
            component ->
                component.name()
                    + " "
                    + component.version()
                    + (component.via() == null ? "" : " " + Json.word(component.via())))
        .toList();
  }

  /**
   * Starts a program that prints a line once it has loaded all, and then waits for its input to
   * end.
   */
  static Process started(Map<String, String> variables, Object... command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.of(command).map(Object::toString).toList())
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().keySet().retainAll(List.of("PATH"));
    builder.environment().putAll(variables);
    Process process = builder.start();
    assertThat(process.inputReader().readLine()).isEqualTo("ready");
    return process;
  }

  /** Such a program, which opens each of its arguments with dlopen. */
  static Elf waiting() {
    return Elf.program(
        "for (int i = 1; i < argc; i++) if (!dlopen(argv[i], RTLD_LAZY)) { puts(dlerror()); return 1; } puts(\"ready\"); fflush(stdout); getchar();");
  }
}
