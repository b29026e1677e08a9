package stackprint.internal.clues;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import stackprint.internal.clues.Clue.Kind;
import stackprint.internal.model.input.Spelling;
import stackprint.internal.script.Command;

/** Finds which input a parser's error is about, since such errors rarely name the file. */
final class BadInputFile {
  private static final int MOST_BYTES = 64 << 20;
  private static final int MOST_OF_A_FILE = 8 << 20;
  private static final int HEAD_BYTES = 4096;
  private static final String GZIP = "\u001f\u008b";
  private static final String MARK = "\ufeff";
  private static final String NOT_A_NUMBER =
      "could not convert string (?:to float: )?'([^']*+)'|invalid literal for int.*: '([^']*+)'";

  private final Scene scene;
  private long bytesLeft = MOST_BYTES;

  private BadInputFile(Scene scene) {
    this.scene = scene;
  }

  static Optional<Clue> in(Scene scene) {
    BadInputFile look = new BadInputFile(scene);
    Optional<String> value = scene.inMessage(NOT_A_NUMBER);
    if (value.isPresent()) {
      return look.first(file -> look.holding(file, value.get()));
    }
    return switch (scene.error().kind()) {
      case "damaged-file" -> look.first(file -> look.wrongContent(file).or(() -> look.cut(file)));
      // A file that is empty or in another format stops a JSON parser at its start.
      case "bad-input", "weights-only" ->
          scene.inMessage("\\(char [1-9]\\d").isPresent()
                  || scene.inMessage("JSONDecodeError: (?!Expecting value)").isPresent()
              ? Optional.empty()
              : look.first(look::wrongContent);
      case "divided-by-zero", "empty-data" -> look.first(look::empty);
      case "return-in-name", "line-ends", "no-interpreter" -> look.withReturns();
      case "wrong-encoding" -> look.first(look::undecodable);
      case "no-key" ->
          scene
              .inMessage("KeyError: '([^']++)'")
              .flatMap(key -> look.first(file -> look.column(file, key)));
      default -> Optional.empty();
    };
  }

  private Optional<Clue> first(Function<Path, Optional<Clue>> check) {
    return Inputs.of(scene).stream().flatMap(file -> check.apply(file).stream()).findFirst();
  }

  private static String head(Path file) {
    return new String(Disk.start(file, HEAD_BYTES), ISO_8859_1);
  }

  /** Empty for a binary file. */
  private List<String> lines(Path file) {
    if (head(file).contains("\0")) {
      return List.of();
    }
    int most = (int) Math.min(bytesLeft, MOST_OF_A_FILE);
    String text = Disk.text(file, most);
    bytesLeft -= text.length();
    boolean cut = file.toFile().length() > most;
    return (cut ? text.substring(0, text.lastIndexOf('\n') + 1) : text).lines().toList();
  }

  private Optional<Clue> empty(Path file) {
    if (file.toFile().length() > 0) {
      return Optional.empty();
    }
    for (Command command : scene.script().commands()) {
      if (!scene.failedCommand().equals(Optional.of(command))
          && command.redirections().stream()
              .filter(Command.Redirection::writesAFile)
              .anyMatch(output -> command.file(output.target()).equals(Optional.of(file)))) {
        return Clue.of(
            Kind.EMPTY_INPUT,
            "%s is empty: the %s on %s wrote nothing to it"
                .formatted(scene.shown(file), command.name(), command.place()));
      }
    }
    // One that the job made itself may be an output that it never got to write.
    return Disk.changed(file).isBefore(scene.started())
        ? Clue.of(Kind.EMPTY_INPUT, scene.shown(file) + " is empty")
        : Optional.empty();
  }

  private Optional<Clue> wrongContent(Path file) {
    String head = head(file);
    String name = Disk.name(file);
    String content = null;
    if (head.matches("(?is)\\s*<(?:!doctype )?html.*") && !name.matches(".*\\.html?")) {
      content = "a web page, as a failed download leaves";
    } else if (head.startsWith("version https://git-lfs")) {
      content = "only a Git LFS pointer; git lfs pull fetches the data";
    } else if (name.endsWith(".gz") && !head.isEmpty() && !head.startsWith(GZIP)) {
      content = "not compressed with gzip, in spite of its name";
    }
    return content == null
        ? empty(file)
        : Clue.of(Kind.NOT_THE_DATA, scene.shown(file) + " is " + content);
  }

  private Optional<Clue> cut(Path file) {
    long size = file.toFile().length();
    try {
      if (head(file).startsWith("PK\3\4")) {
        // Opening it reads the list of contents, which is at the end.
        new ZipFile(file.toFile()).close();
      } else if (head(file).startsWith(GZIP) && size <= Math.min(bytesLeft, MOST_OF_A_FILE)) {
        bytesLeft -= size;
        try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
          bytesLeft -= in.skip(4L * MOST_BYTES) / 16;
        }
      }
      return Optional.empty();
    } catch (EOFException | ZipException e) {
      return Clue.of(
          Kind.CUT_SHORT,
          "%s is cut short or damaged; it has %s bytes".formatted(scene.shown(file), size));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private Optional<Clue> undecodable(Path file) {
    String head = head(file);
    if (head.startsWith(GZIP) && scene.message().contains("byte 0x8b in position 1:")) {
      return Clue.of(null, scene.shown(file) + " is compressed with gzip, and was read as text");
    } else if (head.startsWith("\u00ff\u00fe") && scene.message().contains("byte 0xff in")) {
      return Clue.of(null, scene.shown(file) + " is in UTF-16");
    }
    List<String> lines = scene.message().contains("'utf-8'") ? lines(file) : List.of();
    return IntStream.range(0, lines.size())
        .filter(at -> lines.get(at).contains("\ufffd"))
        .boxed()
        .findFirst()
        .flatMap(
            at ->
                Clue.of(
                    null,
                    "line %s of %s is not UTF-8; it may be Latin-1 or Windows-1252"
                        .formatted(at + 1, scene.shown(file))));
  }

  /** The list that a script has taken its names from, or the script that it has run. */
  private Optional<Clue> withReturns() {
    return scene.script().commands().stream()
        .flatMap(
            command ->
                command.typed().stream()
                    .flatMap(word -> Stream.of(word.split("[\\s()`<\"]")))
                    .flatMap(word -> command.file(command.variables().expand(word)).stream()))
        .filter(file -> head(file).matches("[^\\x00\\r\\n]++\\r\\n(?s).*") && scene.isAsItWas(file))
        .findFirst()
        .flatMap(file -> Clue.of(null, scene.shown(file) + " has Windows line ends"));
  }

  /** Where a table has the text that was not a number. */
  private Optional<Clue> holding(Path file, String value) {
    List<String> lines = lines(file);
    String separator = value.matches("(?s).*[,;].*") ? "[\t]" : "[,;\t]";
    for (int at = 0; at < lines.size(); at++) {
      String line = lines.get(at);
      List<String> cells = List.of(line.replace("\"", "").split(separator, -1));
      int column = value.isEmpty() && cells.size() == 1 ? -1 : cells.indexOf(value);
      if (column >= 0 || (value.matches("\\S++") && List.of(line.split(" ")).contains(value))) {
        return Clue.of(
            null,
            "line %s of %s has %s%s%s"
                .formatted(
                    at + 1,
                    scene.shown(file),
                    value.isEmpty() ? "an empty field" : "that text",
                    column < 0 || cells.size() == 1 ? "" : " in column " + (column + 1),
                    at == 0 ? ", so a header may have been read as data" : ""));
      }
    }
    return Optional.empty();
  }

  /** Why a table seems to lack a column. */
  private Optional<Clue> column(Path file, String key) {
    String source = Inputs.source(scene);
    if (!Disk.name(file).matches("(?i).*\\.(?:csv|tsv|txt|dat)")
        || !source.matches("(?s).*(?:DictReader|read_csv|read_table).*")) {
      return Optional.empty();
    }
    String header = Disk.text(file, HEAD_BYTES).lines().findFirst().orElse("").replace("\"", "");
    List<String> names = List.of(header.split("[,;\t]"));
    String shown = scene.shown(file);
    if (names.contains(MARK + key)) {
      // pandas drops the mark by itself.
      return source.contains("DictReader") && !source.matches("(?is).*utf.8.sig.*")
          ? Clue.of(
              Kind.BYTE_ORDER_MARK, shown + " starts with an invisible mark, just before " + key)
          : Optional.empty();
    } else if (names.contains(key)) {
      boolean told =
          source.matches("(?s).*(?:sep|delimiter|dialect) *=.*|.*read_table.*|.*split\\(.*");
      return header.contains(",") || names.size() == 1 || told
          ? Optional.empty()
          : Clue.of(
              Kind.OTHER_SEPARATOR,
              "%s has that column, but %s between its columns"
                  .formatted(shown, header.contains(";") ? "semicolons" : "tabs"));
    }
    return Spelling.nearest(key, names)
        // A name that differs in its number is another column, or is data.
        .filter(name -> name.replaceAll("\\D", "").equals(key.replaceAll("\\D", "")))
        .filter(name -> name.strip().equalsIgnoreCase(key) || key.length() > 4)
        .flatMap(
            name ->
                Clue.of(Kind.OTHER_COLUMN, "in %s the column is \"%s\"".formatted(shown, name)));
  }
}
