package stackprint.internal.probe;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;

/** For tests that each make a node's files, and copy one empty program there under many names. */
abstract class OnAMadeUpNode {
  static Path program;
  @TempDir Path top;
  NodeTree node;

  @BeforeAll
  static void compileOnce(@TempDir Path folder) {
    program = Elf.program("").at(folder.resolve("program"));
  }
}
