package stackprint.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stackprint.testing.Needs;
import stackprint.testing.Shell;

class PackagesTest {
  @TempDir static Path dist;

  @BeforeAll
  static void buildThem() {
    Stream.of("rpmbuild", "dpkg-deb", "cpio").forEach(Needs::program);
    Shell.run(Needs.checkout().resolve("bin/package"), "--built", dist).ok();
  }

  private static Shell bash(String script) {
    return Shell.run(new ProcessBuilder("bash", "-euc", script).directory(dist.toFile()));
  }

  @Test
  void theDebsInstallUpgradeAndLeaveAsTheInstallPageSays() {
    Needs.root();
    assertThat(Shell.run(Needs.checkout().resolve("lab/package-trial"), dist).ok())
        .contains("installed: ", "upgraded: ", "removed: ");
  }

  @Test
  void theTarballNeedsNoJavaAndWritesNothing() {
    bash("mkdir tar && tar -xzf stackprint-[0-9]*.tar.gz -C tar --strip-components=1 && ls -lR --full-time tar >before")
        .ok();
    assertThat(bash("env -i PATH=/nonexistent JAVA_HOME=/nonexistent tar/bin/stackprint show").ok())
        .contains("glibc");
    bash("ls -lR --full-time tar | cmp - before").ok();
    assertThat(bash("zcat tar/share/man/man1/stackprint.1.gz").ok())
        .contains(".SS doctor", "\\-\\-redact", ".SH EXIT STATUS");
    assertThat(bash("zcat tar/share/man/man5/stackprint.conf.5.gz").ok())
        .contains("\n.B ExchangeLimit=10\n");
    assertThat(
            bash("bash -c 'source tar/share/bash-completion/completions/stackprint; complete -p stackprint'")
                .ok())
        .contains("-F _complete_stackprint");
  }

  @ParameterizedTest
  @ValueSource(strings = {"stackprint", "stackprint-server"})
  void theRpmHoldsTheSameWorkingTreeAsTheDeb(String name) {
    bash("mkdir %1$s.r && rpm2cpio %1$s-[0-9]*.rpm | cpio --quiet -idD %1$s.r && dpkg-deb -x %1$s_*.deb %1$s.d && diff -r --no-dereference %1$s.r %1$s.d"
            .formatted(name))
        .ok();
    String version =
        bash("env -i PATH=/usr/bin:/bin JAVA_HOME=/nonexistent %1$s.r/usr/bin/%1$s --version"
                .formatted(name))
            .ok();
    assertThat(version).matches(name + " \\d+\\.\\d+\\.\\d+\n");
    assertThat(bash("java -jar %s-[0-9]*.jar --version".formatted(name)).ok()).isEqualTo(version);
  }
}
