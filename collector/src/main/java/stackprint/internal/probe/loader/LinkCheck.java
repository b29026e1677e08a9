package stackprint.internal.probe.loader;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.stack.LinkFault;
import stackprint.internal.probe.components.Catalogue;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.Symbols;
import stackprint.internal.probe.files.Unreadable;

/** What {@code ldd -r} would say of a batch of files, with nothing run. */
public final class LinkCheck {
  private static final int MOST_SYMBOLS_A_FILE = 12;
  private static final List<String> TOOLCHAIN_VERSIONS =
      List.of("GLIBC_", "GLIBCXX_", "CXXABI_", "GCC_");
  private static final List<String> TOOLCHAIN =
      List.of(
          "libc.so",
          "libm.so",
          "libdl.so",
          "librt.so",
          "libpthread.so",
          "libutil.so",
          "ld-linux",
          "libgcc_s.so",
          "libstdc++.so");

  /**
   * One thing that a file imports and does not get.
   *
   * @param provider the loaded library that a version names, or the damaged file of a library
   * @param wanted the import, for a symbol
   */
  public record Gap(
      LinkFault.Kind kind,
      String name,
      Loaded importer,
      @Nullable String provider,
      Symbols.@Nullable Import wanted) {
    /** Whether another copy of the provider would fill it. */
    public boolean isFilledBy(Library other) throws Unreadable {
      return switch (kind) {
        case LIBRARY -> name.equals(other.elf().soname());
        case VERSION -> other.symbols().versions().contains(name);
        case SYMBOL -> wanted != null && other.symbols().provides(wanted, Symbols.hash(name));
      };
    }
  }

  private final LinkMap map;

  public LinkCheck(LinkMap map) {
    this.map = map;
  }

  /**
   * Whether every complete system has this library, so that its absence from a capture means
   * nothing.
   */
  public static boolean isToolchain(String soname) {
    return startsWithAny(soname, TOOLCHAIN);
  }

  /**
   * If a needed library is not loaded, any missing symbol could be one of its own. Then only
   * symbols that plainly belong to a loaded component are checked: NCCL's, say, while cuBLAS is
   * missing.
   */
  public List<Gap> gaps(LinkMap.Batch batch) throws Unreadable {
    List<Gap> gaps = new ArrayList<>();
    List<String> unloaded = new ArrayList<>();
    for (LinkMap.Failure failure : batch.failures()) {
      Loaded asker = failure.request().asker();
      String name = failure.request().name();
      if (map.isWholeSystem() || !isToolchain(name)) {
        unloaded.add(name);
        if (asker != null && failure.why() instanceof Lookup.Missing) {
          gaps.add(new Gap(LinkFault.Kind.LIBRARY, name, asker, null, null));
        } else if (asker != null
            && failure.why() instanceof Lookup.Blocked blocked
            && blocked.cause().kind() == Unreadable.Cause.MALFORMED) {
          gaps.add(new Gap(LinkFault.Kind.LIBRARY, name, asker, blocked.cause().path(), null));
        }
      }
    }
    for (Loaded file : batch.added()) {
      Set<String> loadedPackages =
          unloaded.isEmpty() ? Set.of() : packagesOf(file.library().elf().needed());
      if (!loadedPackages.isEmpty()) {
        loadedPackages.removeAll(packagesOf(unloaded));
      }
      Set<String> lacking = checkVersions(file, gaps);
      if (unloaded.isEmpty() || !loadedPackages.isEmpty()) {
        Predicate<String> judged =
            name ->
                unloaded.isEmpty()
                    || Catalogue.exporterOf(name).filter(loadedPackages::contains).isPresent();
        checkSymbols(file, lacking, judged, gaps);
      }
    }
    return gaps;
  }

  private static Set<String> packagesOf(List<String> sonames) {
    Set<String> packages = new HashSet<>();
    sonames.forEach(soname -> Catalogue.packageOf(soname).ifPresent(packages::add));
    return packages;
  }

  /** A library that defines no versions at all only draws a warning from the loader. */
  private Set<String> checkVersions(Loaded file, List<Gap> gaps) throws Unreadable {
    Set<String> lacking = new HashSet<>();
    for (Symbols.Need need : file.library().symbols().needs()) {
      Loaded provider = map.find(need.soname()).orElse(null);
      Collection<String> defined =
          provider == null ? List.of() : provider.library().symbols().versions();
      if (provider != null && !defined.isEmpty() && !defined.contains(need.version())) {
        lacking.add(need.version());
        gaps.add(new Gap(LinkFault.Kind.VERSION, need.version(), file, provider.path(), null));
      }
    }
    return lacking;
  }

  /**
   * Skips the toolchain's symbols: the toolchain never adds a symbol to a released symbol version.
   */
  private void checkSymbols(
      Loaded file, Set<String> lacking, Predicate<String> judged, List<Gap> gaps)
      throws Unreadable {
    Predicate<Symbols.Need> skip =
        need ->
            lacking.contains(need.version()) || startsWithAny(need.version(), TOOLCHAIN_VERSIONS);
    List<Symbols.Import> imports = file.library().symbols().imports(skip);
    if (imports.isEmpty()) {
      return;
    }
    List<Symbols> near = new ArrayList<>();
    for (String name : file.library().elf().needed()) {
      Loaded library = map.find(name).orElse(null);
      if (library != null) {
        near.add(library.library().symbols());
      }
    }
    int left = MOST_SYMBOLS_A_FILE;
    for (Symbols.Import wanted : imports) {
      if (!provided(wanted, near)
          && !isLeftToTheProgram(wanted)
          && judged.test(wanted.name())
          && left-- > 0) {
        String provider =
            wanted.need() == null
                ? null
                : map.find(wanted.need().soname()).map(Loaded::path).orElse(null);
        gaps.add(new Gap(LinkFault.Kind.SYMBOL, wanted.name(), file, provider, wanted));
      }
    }
  }

  /**
   * Looks in the likeliest files first, and then in all that are loaded. The real scope of a module
   * may be narrower, but whether a library is opened with RTLD_GLOBAL cannot be seen from outside.
   */
  private boolean provided(Symbols.Import wanted, List<Symbols> near) throws Unreadable {
    long hash = Symbols.hash(wanted.name());
    for (Symbols symbols : near) {
      if (symbols.provides(wanted, hash)) {
        return true;
      }
    }
    for (Loaded other : map.files()) {
      if (other.library().symbols().provides(wanted, hash)) {
        near.add(other.library().symbols());
        return true;
      }
    }
    return false;
  }

  /**
   * A Python extension gets these symbols from the interpreter, which may not have been readable.
   */
  private boolean isLeftToTheProgram(Symbols.Import wanted) {
    return map.search().program() == null && startsWithAny(wanted.name(), List.of("Py", "_Py"));
  }

  private static boolean startsWithAny(String name, List<String> starts) {
    for (String start : starts) {
      if (name.startsWith(start)) {
        return true;
      }
    }
    return false;
  }
}
