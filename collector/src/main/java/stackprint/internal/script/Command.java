package stackprint.internal.script;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One simple command of a script.
 *
 * @param place such as "line 7 of the batch script"
 * @param typed all its words as they were typed, with assignments and the files of redirections
 * @param words its name and arguments, expanded
 * @param folder the folder that it runs in; null if that is not known
 * @param certain whether it runs whenever the script gets that far, as one in an "if" may not
 * @param tested whether the script goes on if it fails, even under set -e
 * @param background whether it, or its pipeline, ends in &amp;
 */
public record Command(
    String place,
    List<String> typed,
    List<String> words,
    List<Redirection> redirections,
    @Nullable Path folder,
    Variables variables,
    boolean certain,
    boolean tested,
    boolean background,
    Block block) {

  /**
   * Where a command stands among the script's branches and loops.
   *
   * @param branch a number that changes wherever a branch of an if or a case ends
   * @param loops how many loops are around it
   */
  public record Block(int branch, int loops) {}

  /** Such as 2> and a file. */
  public record Redirection(String operator, String target) {
    public boolean writesAFile() {
      return operator.contains(">") && !operator.endsWith("&");
    }
  }

  /** Its first word without the folder; empty if it only sets variables. */
  public String name() {
    return words.isEmpty() ? "" : words.get(0).substring(words.get(0).lastIndexOf('/') + 1);
  }

  public boolean is(String... names) {
    return List.of(names).contains(name());
  }

  public List<String> arguments() {
    return words.subList(Math.min(1, words.size()), words.size());
  }

  /** The file that a word of it names, if the word and, where needed, the folder are known. */
  public Optional<Path> file(String word) {
    if (word.isEmpty() || !Variables.isKnown(word)) {
      return Optional.empty();
    }
    try {
      return word.startsWith("/")
          ? Optional.of(Path.of(word))
          : Optional.ofNullable(folder).map(base -> base.resolve(word));
    } catch (InvalidPathException notInThisLocale) {
      return Optional.empty();
    }
  }

  /** Whether its errors go to /dev/null, which shows that it is allowed to fail. */
  public boolean hidesErrors() {
    return redirections.stream()
        .anyMatch(output -> output.target.equals("/dev/null") && keepsErrorsIn(output));
  }

  /**
   * Whether the argument of this cd leads where it would lead any other command. The shell searches
   * CDPATH, and goes up from $PWD, which may hold a symlink.
   */
  public boolean namesFolderPlainly() {
    String word = arguments().stream().findFirst().orElse("-");
    String logical = variables.get("PWD").map(Variables.Variable::value).orElse("");
    return word.startsWith("/")
        || (!word.equals("-")
            && variables.get("CDPATH").isEmpty()
            && (!word.contains("..")
                || logical.isEmpty()
                || logical.equals(String.valueOf(folder))));
  }

  Command with(@Nullable Path otherFolder, boolean nowTested) {
    return new Command(
        place,
        typed,
        words,
        redirections,
        otherFolder,
        variables,
        certain,
        nowTested,
        background,
        block);
  }

  Command inBackground() {
    return new Command(
        place, typed, words, redirections, folder, variables, certain, tested, true, block);
  }

  /** Whether that output is its errors, or is named like a log and not like a result. */
  public boolean keepsErrorsIn(Redirection output) {
    return output.operator.matches("[2&].*")
        || output.target.matches(".*\\.(?:log|out|err)")
        || redirections.contains(new Redirection("2>&", "1"));
  }

  /** The folders of a variable such as PATH, as far as they are known when it runs. */
  public List<Path> folders(String variable) {
    return variables.folders(variable).stream().flatMap(one -> file(one).stream()).toList();
  }

  public Stream<String> usedVariables() {
    return typed.stream().flatMap(word -> Variables.usedIn(word).stream());
  }
}
