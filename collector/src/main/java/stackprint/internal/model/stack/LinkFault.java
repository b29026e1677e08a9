package stackprint.internal.model.stack;

import org.jspecify.annotations.Nullable;
import stackprint.internal.model.input.Fields;

/**
 * Something that a file imports and does not get.
 *
 * @param name the soname, symbol version or symbol
 * @param neededBy the file that imports it
 * @param provider the loaded file that should have had it; for a library, its damaged file
 * @param component the component of that file, or of the missing library
 * @param module the file, opened at run time, that fails to load because of this; null if it is the
 *     program, or the framework that it imports, that fails
 * @param owner the component that opens {@code module}, or one of the constants here
 * @param remedy another copy on this node that has what is missing
 */
public record LinkFault(
    Kind kind,
    String name,
    String neededBy,
    @Nullable String provider,
    @Nullable String component,
    @Nullable String module,
    @Nullable String owner,
    @Nullable String remedy) {

  /** The owner of a compiled module that a Python program always imports. */
  public static final String IMPORT = "python";

  /** The owner of a package's library of PyTorch operators. */
  public static final String TORCH_OPERATORS = "torch.ops";

  /** The owner of an extension that PyTorch has built earlier, and keeps in its cache. */
  public static final String TORCH_CACHE = "torch_extensions";

  /** Whether the loader finds the library, and stops because the file is damaged. */
  public boolean isOfDamagedFile() {
    return kind == Kind.LIBRARY && provider != null;
  }

  /** What is missing. */
  public enum Kind {
    LIBRARY,
    VERSION,
    SYMBOL
  }

  public LinkFault {
    Fields.required(kind, "kind");
    Fields.required(name, "name");
    Fields.required(neededBy, "neededBy");
  }

  /** Whether {@code module} is a Python extension. */
  public boolean isOfExtension() {
    return IMPORT.equals(owner) || TORCH_OPERATORS.equals(owner) || TORCH_CACHE.equals(owner);
  }
}
