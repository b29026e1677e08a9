package stackprint.internal.script;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a shell script into words and operators, and drops comments and here-documents. */
final class Tokens {
  /** A word still has its quotes. The end of a line is the operator "\n". */
  record Token(String text, boolean operator, int line) {}

  private static final Pattern OPERATOR =
      Pattern.compile("\n|;;?|&&|\\|[|&]?|&>>?|\\d?>[>&|]?|<<[<-]?|<|[&()]");
  private static final int DEEPEST = 32;

  private final String text;
  private final List<Token> tokens = new ArrayList<>();
  private int at;
  private int line = 1;

  private Tokens(String text) {
    this.text = text;
  }

  static List<Token> of(String script) {
    return new Tokens(script).read();
  }

  private List<Token> read() {
    Matcher operator = OPERATOR.matcher(text);
    String documentEnd = null;
    boolean indented = false;
    while (at < text.length()) {
      if (text.startsWith("\\\n", at)) {
        moveTo(at + 2);
      } else if (text.charAt(at) == ' ' || text.charAt(at) == '\t') {
        at++;
      } else if (text.charAt(at) == '#') {
        at = endOfLine();
      } else if (text.startsWith("<(", at) || text.startsWith(">(", at)) {
        take(endOfPiece(text, at + 1), false);
      } else if (text.startsWith("((", at)) {
        // In arithmetic, < and > redirect nothing, and = may have spaces around it.
        take(endOfPiece(text, at), false);
      } else if (operator.region(at, text.length()).lookingAt()) {
        take(operator.end(), true);
        if (documentEnd != null && operator.group().equals("\n")) {
          skipDocument(documentEnd, indented);
          documentEnd = null;
        }
      } else {
        boolean ofADocument =
            !tokens.isEmpty() && tokens.get(tokens.size() - 1).text.matches("<<-?");
        indented = ofADocument ? tokens.get(tokens.size() - 1).text.endsWith("-") : indented;
        String word = take(endOfWord(), false);
        documentEnd = ofADocument ? word.replaceAll("[\"'\\\\]", "") : documentEnd;
      }
    }
    tokens.add(new Token("\n", true, line));
    return tokens;
  }

  private String take(int end, boolean operator) {
    String taken = text.substring(at, end);
    tokens.add(new Token(taken, operator, line));
    moveTo(end);
    return taken;
  }

  private void moveTo(int end) {
    for (; at < Math.min(end, text.length()); at++) {
      line += text.charAt(at) == '\n' ? 1 : 0;
    }
  }

  private int endOfLine() {
    int end = text.indexOf('\n', at);
    return end < 0 ? text.length() : end;
  }

  private void skipDocument(String lastLine, boolean indented) {
    for (boolean last = false; !last && at < text.length(); ) {
      String next = text.substring(at, endOfLine());
      last = (indented ? next.strip() : next.stripTrailing()).equals(lastLine.strip());
      moveTo(endOfLine() + 1);
    }
  }

  private int endOfWord() {
    int end = at;
    while (end < text.length()
        && (" \t\n;&|<>()".indexOf(text.charAt(end)) < 0
            || (end > at && text.startsWith("=(", end - 1)))) {
      end = endOfPiece(text, end);
    }
    return end;
  }

  /** Just after the character, escape, quotation, bracket or substitution that starts here. */
  static int endOfPiece(String text, int start) {
    return Math.min(text.length(), endOfPiece(text, start, 0));
  }

  private static int endOfPiece(String text, int start, int depth) {
    char first = text.charAt(start);
    if (first == '\\') {
      return start + 2;
    } else if (first == '\'' || first == '`') {
      int end = text.indexOf(first, start + 1);
      return end < 0 ? text.length() : end + 1;
    }
    boolean substitution = text.startsWith("$(", start) || text.startsWith("${", start);
    int open = substitution ? start + 1 : start;
    int kind = (substitution ? "\"({" : "\"(").indexOf(text.charAt(open));
    if (kind < 0 || depth > DEEPEST) {
      return start + 1;
    }
    int end = open + 1;
    while (end < text.length() && text.charAt(end) != "\")}".charAt(kind)) {
      boolean literal = first == '"' && "'(".indexOf(text.charAt(end)) >= 0;
      end = literal ? end + 1 : endOfPiece(text, end, depth + 1);
    }
    return end + 1;
  }
}
