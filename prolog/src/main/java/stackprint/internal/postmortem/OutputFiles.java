package stackprint.internal.postmortem;

import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import stackprint.internal.log.LogFile;
import stackprint.internal.model.input.BadInput;
import stackprint.internal.output.JobOutput;
import stackprint.internal.slurm.JobRecord;

/**
 * Finds and reads the files of a job's output. It follows the user's paths, so it runs as the user.
 */
public final class OutputFiles {
  private static final int MOST_FILES = 256;
  private static final int SHORT_ID = 1000;
  private static final int MOST_LISTED = 100_000;

  /** The share of a large file's allowance that goes to its start. */
  private static final int START_SHARE = 8;

  /** A file system with less room than this is full. */
  private static final long NO_ROOM = 64 << 10;

  /** A job's files are written for a while after Slurm has ended it, and clocks differ. */
  private static final Duration SLACK = Duration.ofMinutes(5);

  private final JobRecord job;
  private final List<Path> files = new ArrayList<>();
  private final List<String> unread = new ArrayList<>();

  OutputFiles(JobRecord job) {
    this.job = job;
    Set<Path> named = new LinkedHashSet<>(List.of(job.errorFile(), job.outputFile()));
    named.forEach(this::add);
    Stream.concat(named.stream().map(Path::getParent), Stream.of(Path.of(job.workDir())))
        .filter(Objects::nonNull)
        .distinct()
        .forEach(this::addTaskFiles);
  }

  /** The notes name no file, since they are sent to the server even under Excerpts=off. */
  private void add(Path file) {
    if (!Files.exists(file)) {
      unread.add("Its output file was not found. If it is elsewhere, run: stackprint why FILE");
    } else if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      unread.add("Its output is not a regular file that its user can read.");
    } else if (isNewer(file, job)) {
      unread.add(
          "Its output file has changed since the job ended. To read it anyway, run: stackprint why FILE");
    } else {
      files.add(file);
    }
  }

  /** Whether the file has been written since the job ended. */
  static boolean isNewer(Path file, JobRecord job) {
    Instant ended = job.outcome().ended();
    Instant modified = modified(file);
    // A time in the future shows only that the file server's clock is ahead.
    return ended != null
        && modified.isAfter(ended.plus(SLACK))
        && !modified.isAfter(Instant.now().plus(Duration.ofMinutes(1)));
  }

  private static Instant modified(Path file) {
    return Instant.ofEpochMilli(file.toFile().lastModified());
  }

  /**
   * Slurm does not say where "srun --output" wrote, so look for logs with the job's id in their
   * names.
   */
  private void addTaskFiles(Path folder) {
    try (Stream<Path> listing = Files.list(folder)) {
      listing
          .limit(MOST_LISTED)
          .filter(file -> isNamedFor(name(file)))
          .sorted()
          .filter(this::isOfThisRun)
          .forEach(files::add);
    } catch (IOException | UncheckedIOException e) {
      // The files that Slurm names are enough.
    }
    if (files.size() > MOST_FILES) {
      unread.add("Only " + MOST_FILES + " of its " + files.size() + " output files were read.");
      files.subList(MOST_FILES, files.size()).clear();
    }
  }

  /** A short id counts only as the first number, since in slurm-4211-7.out the 7 is a task. */
  private boolean isNamedFor(String name) {
    long id = job.run().job();
    // An array's id is also the id of its last task.
    String ids = job.label() + (job.outcome().arrayTask() == null ? "" : "|" + id + "(?!_\\d)");
    return (name.contains(job.label()) || name.contains(Long.toString(id)))
        && name.matches(
            (id < SHORT_ID ? "\\D*+" : ".*(?<!\\d)")
                + "(?:"
                + ids
                + ")(?!\\d).*\\.(?:out|err|log)");
  }

  /** Adds those that were last written during the job, and returns whether there were any. */
  boolean addLogs(List<Path> logs) {
    return files.addAll(
        logs.stream().filter(this::isOfThisRun).limit(MOST_FILES - files.size()).toList());
  }

  private boolean isOfThisRun(Path file) {
    return !files.contains(file)
        && Files.isRegularFile(file)
        && !isNewer(file, job)
        && !modified(file).isBefore(job.run().prolog());
  }

  List<Path> files() {
    return files;
  }

  List<String> unread() {
    return unread.stream().distinct().toList();
  }

  /**
   * Reads at most {@code allowance} bytes. Small files are read whole, and leave more for the large
   * ones.
   */
  JobOutput read(long allowance, UnaryOperator<InputStream> counted) {
    // Only a person's own command reads without a limit. The watcher's reader shares a busy node.
    int cores = allowance == Long.MAX_VALUE ? Runtime.getRuntime().availableProcessors() : 1;
    JobOutput output = new JobOutput(files.stream().map(OutputFiles::name).toList(), cores);
    long share = share(allowance);
    long skipped = 0;
    for (Path file : files) {
      long size = file.toFile().length();
      try (InputStream in = new FileInputStream(file.toFile())) {
        if (size <= share) {
          // The file may still be growing.
          output.read(
              name(file),
              LogFile.text(
                  counted.apply(
                      share == Long.MAX_VALUE
                          ? in
                          : new ByteArrayInputStream(in.readNBytes((int) size)))));
        } else {
          byte[] start = in.readNBytes((int) (share / START_SHARE));
          in.skipNBytes(size - share);
          output.read(
              name(file),
              LogFile.text(new ByteArrayInputStream(start)),
              new ByteArrayInputStream(in.readNBytes((int) share - start.length)));
          skipped += size - share;
        }
      } catch (IOException | BadInput e) {
        unread.add(
            "An output file could not be read: "
                + (e instanceof IOException io
                    ? BadInput.cause(io).replace(file.toString(), "")
                    : e.getMessage())
                + ".");
      }
    }
    if (skipped > 0) {
      unread.add(
          "%s MiB in the middle of its output was skipped. To read all of it, run: stackprint why FILE"
              .formatted((skipped >> 20) + 1));
    }
    return output;
  }

  /** The most bytes that may be read from any one file. */
  private long share(long allowance) {
    long[] sizes = files.stream().mapToLong(file -> file.toFile().length()).sorted().toArray();
    long left = allowance;
    for (int i = 0; i < sizes.length; i++) {
      if (sizes[i] > left / (sizes.length - i)) {
        return left / (sizes.length - i);
      }
      left -= sizes[i];
    }
    return allowance;
  }

  private static String name(Path file) {
    return String.valueOf(file.getFileName());
  }

  /**
   * Whether the file system of a job's output has no room left, so that its last lines may be lost.
   */
  public static boolean isOnFullDisk(Path file) {
    Path place = Files.exists(file) ? file : file.resolveSibling(".");
    return (Files.isRegularFile(place) || Files.isDirectory(place))
        && place.toFile().getTotalSpace() > 0
        && place.toFile().getUsableSpace() < NO_ROOM;
  }
}
