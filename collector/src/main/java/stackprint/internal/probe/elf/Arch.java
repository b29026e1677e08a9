package stackprint.internal.probe.elf;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The machines that are supported, with glibc's names for each. */
public enum Arch {
  X86_64(62, 0x0303, "/lib64/ld-linux-x86-64.so.2"),
  AARCH64(183, 0x0a03, "/lib/ld-linux-aarch64.so.1");

  private final int machine;
  private final int cacheFlags;
  private final String loader;

  Arch(int machine, int cacheFlags, String loader) {
    this.machine = machine;
    this.cacheFlags = cacheFlags;
    this.loader = loader;
  }

  static @Nullable Arch ofMachine(int machine) {
    for (Arch arch : values()) {
      if (arch.machine == machine) {
        return arch;
      }
    }
    return null;
  }

  public static Arch ofThisMachine() {
    return System.getProperty("os.arch").equals("aarch64") ? AARCH64 : X86_64;
  }

  int cacheFlags() {
    return cacheFlags;
  }

  /** The path of the dynamic loader. */
  public String loader() {
    return loader;
  }

  /** As {@code uname -m} prints it. */
  public String uname() {
    return name().toLowerCase(Locale.ROOT);
  }
}
