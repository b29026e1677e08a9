package stackprint.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A program that has run to its end. */
public record Shell(int exit, String out, String err) {
  private static final int MINUTES = 10;

  public static Shell run(Object... command) {
    return run(new ProcessBuilder(Stream.of(command).map(Object::toString).toList()));
  }

  public static Shell run(ProcessBuilder builder) {
    try {
      Path out = Files.createTempFile("stackprint-test", ".out");
      Path err = Files.createTempFile("stackprint-test", ".err");
      try {
        Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        process.getOutputStream().close();
        if (!process.waitFor(MINUTES, TimeUnit.MINUTES)) {
          process.destroyForcibly();
          throw new AssertionError(builder.command() + " did not end");
        }
        return new Shell(process.exitValue(), text(out), text(err));
      } finally {
        Files.delete(out);
        Files.delete(err);
      }
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(builder.command().toString(), e);
    }
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }

  /** Its output, having checked that it exited 0. */
  public String ok() {
    if (exit != 0) { // The benchmarks call this with no test library on their class path.
      throw new AssertionError("exit code " + exit + "; it printed:\n" + out + err);
    }
    return out;
  }
}
