package stackprint.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import stackprint.testing.Elf;
import stackprint.testing.Needs;
import stackprint.testing.NodeTree;
import stackprint.testing.Shell;
import stackprint.testing.StandIns;

/** A healthy GPU node as files and real ELF libraries. A test changes its fields, then shows it. */
final class Capture {
  private static final Map<String, byte[]> COMPILED = new HashMap<>();

  final NodeTree tree;
  final Map<String, String> environment = new HashMap<>();
  final List<String> command = new ArrayList<>();
  String module = "570.86.15";
  boolean openModule = true;

  /** Null for the module's own version. */
  @Nullable String userSpace;

  /** Null for no NCCL in the system's folder. */
  @Nullable String nccl = "2.27.7";

  String cuda = "12.8";
  int gpus = 8;
  String model = "NVIDIA H100 80GB HBM3";
  boolean verbs = true;
  List<String> interfaces = List.of("lo", "eth0");

  Capture(Path top, String hostname) {
    tree = new NodeTree(top, hostname);
  }

  /** Installs a library as packages do. Most tests want the same few, so each is compiled once. */
  Path install(String key, Supplier<Elf> library, String folder, String soname, String ending) {
    Path file =
        tree.path(folder)
            .resolve(
                ending.isEmpty()
                    ? soname
                    : soname.substring(0, soname.indexOf(".so")) + ".so." + ending);
    try {
      Files.createDirectories(tree.path(folder));
      if (!COMPILED.containsKey(key)) {
        COMPILED.put(key, Files.readAllBytes(library.get().at(file)));
      }
      Files.write(file, COMPILED.get(key));
      return ending.isEmpty()
          ? file
          : Files.createSymbolicLink(tree.path(folder).resolve(soname), file.getFileName());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path nccl(String folder, String version) {
    return install(
        "nccl " + version + cuda,
        () -> StandIns.nccl(version, cuda),
        folder,
        "libnccl.so.2",
        folder.contains("-packages") ? "" : version);
  }

  Path libcuda(String folder, String version) {
    return install(
        "libcuda " + version, () -> StandIns.libcuda(version), folder, "libcuda.so.1", version);
  }

  Path nvml(String version) {
    return install(
        "nvml " + version, () -> StandIns.nvml(version), "/usr/lib", "libnvidia-ml.so.1", version);
  }

  Path byName(String folder, String soname, String ending) {
    return install(soname, () -> Elf.library(soname), folder, soname, ending);
  }

  Path libfabric(String folder, String version) {
    return install(
        "libfabric " + version, () -> StandIns.libfabric(version), folder, "libfabric.so.1", "");
  }

  Path plugin(String folder, String version, Path libfabric) {
    return install(
        "plugin " + version,
        () -> StandIns.awsPlugin(version, 4, 5, 6, 7, 8).needs(libfabric),
        folder,
        "libnccl-net.so",
        "");
  }

  /** An EFA device with a working plugin. */
  void efa() {
    tree.efa("efa_0");
    plugin("/usr/lib", "1.12.1-aws", libfabric("/usr/lib", "1.22.0"));
  }

  void infiniband(int ports) {
    tree.module("mlx5_ib");
    IntStream.range(0, ports)
        .forEach(i -> tree.rdma("mlx5_" + i, "InfiniBand", "ACTIVE", 400, "28.39.1002"));
  }

  /** Asks about a Python whose libtorch_cuda is this, and returns its site-packages. */
  String torch(String version, Elf libtorchCuda) {
    command.addAll(List.of("/venv/bin/python3", "job.py"));
    return tree.torch("/venv", version, libtorchCuda);
  }

  /** Asks about a program that links this library. */
  void program(Elf program) {
    program.at(tree.path("/opt/app"));
    command.add("/opt/app");
  }

  void set(String name, String value) {
    environment.put(name, value);
  }

  /** Writes what the fields say. */
  Capture finish() {
    tree.driver(module, openModule).gpus(gpus, model);
    interfaces.forEach(name -> tree.netInterface(name, true, 9000));
    String libraries = userSpace == null ? module : userSpace;
    libcuda("/usr/lib", libraries);
    if (!Files.exists(tree.path("/usr/lib/libnvidia-ml.so.1"))) {
      nvml(libraries);
    }
    if (nccl != null) {
      nccl("/usr/lib", nccl);
    }
    if (verbs) {
      byName("/usr/lib", "libibverbs.so.1", "1.14.56.0");
    }
    if (Files.exists(tree.path("/etc/ld.so.conf"))) {
      Shell.run(Needs.program("ldconfig"), "-r", tree.top(), "-X").ok();
    }
    return this;
  }

  /** Runs show or check on it. */
  Ran run(String name, String... options) {
    List<Object> args = new ArrayList<>(List.of(name, "--root", tree.top()));
    args.addAll(List.of(options));
    args.add("--");
    args.addAll(command);
    return Ran.with(environment, args.toArray());
  }

  /** Saves its fingerprint beside it. */
  Path saved() {
    Ran shown = run("show", "--format", "json");
    assertThat(shown.exit()).as(shown.err()).isZero();
    try {
      return Files.writeString(Path.of(tree.top() + ".json"), shown.out());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
