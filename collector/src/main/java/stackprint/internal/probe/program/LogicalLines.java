package stackprint.internal.probe.program;

import java.util.ArrayList;
import java.util.List;

/**
 * Splits Python source into statements, as its tokenizer does, without comments or long strings.
 */
final class LogicalLines {
  private static final int LONGEST_WORD = 64;
  private static final int LONGEST_PATH = 256;
  private static final int TAB = 8;

  /**
   * One simple statement, or the header of a block with its colon.
   *
   * @param indent what follows a header on the same line counts as indented
   * @param text a string in it is in double quotes, and is empty unless it is one word, a folder
   *     for sys.path, or one of the {@link Literals}
   */
  record Line(int indent, String text) {}

  private final char[] source;
  private final List<Line> lines = new ArrayList<>();
  private final StringBuilder text = new StringBuilder();
  private int at;
  private int indent;
  private int depth;

  private LogicalLines(String source) {
    this.source = source.toCharArray();
  }

  static List<Line> of(String source) {
    LogicalLines reader = new LogicalLines(source);
    reader.at = source.startsWith("\uFEFF") ? 1 : 0;
    reader.readIndent();
    while (reader.at < reader.source.length) {
      reader.readNext();
    }
    reader.endStatement();
    return reader.lines;
  }

  private char peek(int ahead) {
    return at + ahead < source.length ? source[at + ahead] : '\n';
  }

  private static boolean endsLine(char c) {
    return c == '\n' || c == '\r';
  }

  private void readIndent() {
    for (indent = 0; peek(0) == ' ' || peek(0) == '\t' || peek(0) == '\f'; at++) {
      indent = peek(0) == ' ' ? indent + 1 : peek(0) == '\t' ? (indent / TAB + 1) * TAB : 0;
    }
  }

  private void readNext() {
    char c = source[at++];
    switch (c) {
      case '#' -> {
        while (!endsLine(peek(0))) {
          at++;
        }
      }
      case '"', '\'' -> readString(c);
      case '\\' -> {
        skipEscaped();
        space();
      }
      case ' ', '\t', '\f' -> space();
      case '\n', '\r' -> {
        if (depth > 0) {
          space();
        } else {
          endStatement();
          readIndent();
        }
      }
      case ';' -> endStatement();
      default -> {
        text.append(c);
        if (c == '(' || c == '[' || c == '{') {
          depth++;
        } else if (depth > 0 && (c == ')' || c == ']' || c == '}')) {
          depth--;
        } else if (c == ':' && depth == 0 && peek(0) != '=') {
          // An annotation or a lambda is taken for a block too. That is harmless, since it holds no
          // import.
          endStatement();
          indent++;
        }
      }
    }
  }

  private void skipEscaped() {
    at += peek(0) == '\r' && peek(1) == '\n' ? 2 : 1;
  }

  private void space() {
    if (text.length() > 0 && text.charAt(text.length() - 1) != ' ') {
      text.append(' ');
    }
  }

  private void readString(char quote) {
    boolean triple = peek(0) == quote && peek(1) == quote;
    at += triple ? 2 : 0;
    int start = at;
    boolean word = true;
    while (at < source.length && (triple || !endsLine(source[at]))) {
      char c = source[at++];
      if (c == quote && (!triple || (peek(0) == quote && peek(1) == quote))) {
        text.append('"').append(kept(start, at - 1 - start, word)).append('"');
        at += triple ? 2 : 0;
        return;
      }
      word = word && at - start <= LONGEST_WORD && (c == '_' || Character.isLetterOrDigit(c));
      if (c == '\\') {
        skipEscaped();
      }
    }
  }

  private String kept(int start, int length, boolean word) {
    boolean folder = text.length() < LONGEST_PATH && text.lastIndexOf("sys.path.", 0) == 0;
    if (length > (folder ? LONGEST_PATH : LONGEST_WORD)) {
      return "";
    }
    String string = new String(source, start, length);
    return word || (folder && string.matches("[\\w./+-]+")) ? string : Literals.word(string);
  }

  private void endStatement() {
    if (text.length() > 0) {
      lines.add(new Line(indent, text.toString().strip()));
      text.setLength(0);
    }
  }
}
