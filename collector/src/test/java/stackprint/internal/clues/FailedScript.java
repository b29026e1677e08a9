package stackprint.internal.clues;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import stackprint.internal.log.LogFile;
import stackprint.internal.model.evidence.FirstError;
import stackprint.internal.model.report.Excerpt;
import stackprint.internal.model.value.Hostlist;
import stackprint.internal.output.JobOutput;
import stackprint.internal.script.Script;
import stackprint.testing.Shell;

/** Runs a real script that fails, as Slurm would on node1, and looks at what it left. */
final class FailedScript {
  final Path work;
  final Map<String, String> variables = new HashMap<>();
  String nodes = "node1";
  private final Path copy;

  FailedScript(Path folder) throws IOException {
    work = Files.createDirectory(folder.resolve("work"));
    copy = Files.createDirectories(folder.resolve("slurmd/job00007")).resolve("slurm_script");
    variables.put("HOME", work.toString());
  }

  private Shell bash(String... arguments) {
    ProcessBuilder builder = new ProcessBuilder(arguments).directory(work.toFile());
    builder.environment().clear();
    builder.environment().putAll(variables);
    builder.environment().putAll(Map.of("PATH", "/usr/bin:/bin", "LC_ALL", "C.UTF-8"));
    return Shell.run(builder.redirectErrorStream(true));
  }

  FailedScript given(String commands) {
    bash("bash", "-ec", commands).ok();
    return this;
  }

  /** A time on the file system's coarse clock that is later than every change so far. */
  private Instant nextTick() throws IOException {
    Path mark = copy.resolveSibling("mark");
    Instant first = Disk.changed(Files.writeString(mark, "1"));
    while (!Disk.changed(Files.writeString(mark, "2")).isAfter(first)) {
      Thread.onSpinWait();
    }
    return Disk.changed(mark);
  }

  Scene run(String body) throws IOException {
    String text = "#!/bin/bash\n" + body + "\n";
    Files.writeString(copy, text);
    Instant started = nextTick();
    Shell ran = bash("bash", copy.toString());
    Instant ended = nextTick();
    nextTick();
    assertThat(ran.exit()).as(ran.out()).isNotZero();
    JobOutput output = new JobOutput(List.of("job.out"), 1);
    output.read("job.out", LogFile.text(new ByteArrayInputStream(ran.out().getBytes(UTF_8))));
    return new Scene(
        output.firstError(true).orElseThrow(),
        Script.read(text, work, variables),
        work,
        Hostlist.parse(nodes),
        "node1",
        started,
        ended,
        ran.exit() + ":0");
  }

  /** The kind of the error, and then the sentences of its clue. */
  String answer(Scene scene) throws IOException {
    FirstError error = Clues.explain(scene);
    return (error.kind()
            + error.excerpts().stream()
                .filter(line -> line.source().equals(Excerpt.PROGRAM))
                .map(line -> ": " + line.text())
                .collect(Collectors.joining()))
        .replace(work.toString(), "WORK")
        .replace(work.getParent().toString(), "TOP");
  }

  String answer(String body) throws IOException {
    return answer(run(body));
  }
}
