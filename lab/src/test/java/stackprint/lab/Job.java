package stackprint.lab;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A job in the lab. Its programs run until {@link #finish}, so that no test depends on a time. */
final class Job {
  private final Nodes nodes;
  private final String name;
  private final Path base;
  private String id;
  private boolean finished;

  Job(Nodes nodes, String name, Path base) {
    this.nodes = nodes;
    this.name = name;
    this.base = base;
  }

  String name() {
    return name;
  }

  /** The lowest, where it has several tasks or components. */
  String id() {
    if (id == null) {
      id =
          Await.until(
                  name + "'s id",
                  () -> squeue("JobID") + err(),
                  text -> text.matches("(?s)\\d+\n.*"))
              .lines()
              .findFirst()
              .orElseThrow();
    }
    return id;
  }

  /** A field of squeue's, with a line for each task or component. */
  String squeue(String field) {
    return nodes
        .lab
        .as("root", "squeue -h -t all -n " + name + " -O " + field + ": | sort -n")
        .ok();
  }

  /** Its steps in the accounting, each as "id name". */
  String steps() {
    return nodes.lab.as("root", "sacct -nP --delimiter=' ' -o JobID,JobName -j " + id()).ok();
  }

  /** The number of the step that has this name, once it runs. */
  String awaitStep(String step) {
    String line =
        "squeue -hs -j " + id() + " -o '%i %j' | sed -n 's/.*\\.\\(.*\\) " + step + "$/\\1/p'";
    return Await.until(
        "step " + step, () -> nodes.lab.as("root", line).ok().strip(), found -> !found.isEmpty());
  }

  String out() {
    return Lab.read(file("out"));
  }

  String err() {
    return Lab.read(file("err"));
  }

  /** A file of its own, which its scripts know as $NAME.suffix. */
  Path file(String suffix) {
    return Path.of(base + "." + suffix);
  }

  /** Its stderr, once that has the text. */
  String awaitMessage(String text) {
    Await.until(
        "\"" + text + "\" in " + name + "'s stderr",
        () -> List.of(err(), nodes.log()),
        seen -> seen.get(0).contains(text));
    return err();
  }

  /** What the watchers have logged of it. */
  String log() {
    String mark = "job " + id() + ":";
    return nodes
        .log()
        .lines()
        .filter(line -> line.contains(mark))
        .collect(Collectors.joining("\n"));
  }

  String awaitLog(String text) {
    return Await.text(text, this::log);
  }

  /** Waits until so many nodes have compared a view of it, or judged one by itself. */
  void awaitCompared(int count) {
    Await.until(
        name + " to be compared",
        () -> IntStream.range(0, nodes.size()).filter(this::compared).count(),
        seen -> seen >= count);
  }

  private boolean compared(int node) {
    File[] files = nodes.folder(node).resolve("run/stackprint/tickets").toFile().listFiles();
    return files != null
        && Stream.of(files)
            .anyMatch(file -> Lab.read(file.toPath()).contains("\"compared\":[\"") && ours(file));
  }

  private boolean ours(File file) {
    return file.getName().startsWith(id() + "-");
  }

  /** Lets its programs end, and waits until it has. */
  Job finish() {
    id();
    Lab.write(file("gate"), "");
    Await.until(
        name + " to end",
        () -> squeue("State"),
        states -> !states.matches("(?s).*(PENDING|RUNNING|COMPLETING).*"));
    finished = true;
    return this;
  }

  void abandon() {
    if (!finished) {
      nodes.lab.as("root", "scancel -n " + name);
    }
  }
}
