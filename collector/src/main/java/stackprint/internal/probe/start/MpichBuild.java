package stackprint.internal.probe.start;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Software;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.elf.Rodata;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.settings.JobContext;

/** The device that an MPICH or MVAPICH was built with, which decides the networks it can use. */
record MpichBuild(JobContext job, Circumstances circumstances) {
  /** A library that an MPI links to reach a fast network. */
  private static final String OF_FAST_NETWORK =
      "lib(fabric|ucp|ibverbs|psm2|psm_infinipath|efa|cxi|ugni|mxm|portals)\\..*";

  private static final String BINDING = "MV2_(ENABLE_AFFINITY|CPU_|THREADS_|HYBRID_|SUPPORT_DPM)";

  /** Adds to the circumstances, and returns the facts that stand beside the options. */
  Map<String, String> read(Libraries libraries, List<String> command) {
    Optional<Component> mvapich = libraries.find(Software.MVAPICH);
    String path = mvapich.or(() -> libraries.find(Software.MPICH)).map(Component::path).orElse("");
    try {
      Library mpi = path.isEmpty() ? null : Library.at(job.root(), path).orElse(null);
      String device = mpi == null ? null : device(mpi).orElse(null);
      if (mpi == null || device == null) {
        return Map.of();
      }
      circumstances.add(Circumstance.MPICH_ONLY_TCP, hasOnlyTcp(mpi, device));
      // A build with LLNL's options does not bind.
      circumstances.add(
          Circumstance.MVAPICH_BINDS_TO_CORE,
          mvapich.isPresent()
              && device.matches("ch3:(mrail|psm)")
              && !mpi.rodata().contains("--enable-llnl-site")
              && bindsToCore(command));
      return Map.of("mpich-device", device);
    } catch (Unreadable e) {
      return Map.of();
    }
  }

  /**
   * From 4.2 the device is a bare string, and every build has messages that name other devices. Of
   * several network modules, as in "ch4:ofi ucx", the first is the default.
   */
  private static Optional<String> device(Library mpi) throws Unreadable {
    Optional<String> newer = mpi.symbols().text("MPII_Version_device");
    Optional<String> stated = newer.isPresent() ? newer : mpi.symbols().text("MPIR_Version_device");
    List<String> texts = stated.isPresent() ? List.of(stated.get()) : namesOfDevices(mpi.rodata());
    List<String> devices =
        texts.stream()
            .filter(text -> text.matches("ch[34]:[a-z0-9]{1,12}(:[\\w,]+|[ ,]ofi|[ ,]ucx)?"))
            .map(text -> text.replaceFirst("(ch.:\\w+).*", "$1"))
            .distinct()
            .toList();
    return devices.size() == 1 ? Optional.of(devices.get(0)) : Optional.empty();
  }

  private static List<String> namesOfDevices(Rodata strings) throws Unreadable {
    return Stream.concat(
            strings.after("ch3:").stream().map("ch3:"::concat),
            strings.after("ch4:").stream().map("ch4:"::concat))
        .toList();
  }

  /** A ch4:ofi that links no libfabric has its own, with the providers whose libraries it links. */
  private boolean hasOnlyTcp(Library mpi, String device) throws Unreadable {
    return switch (device) {
      case "ch3:sock" -> true;
      case "ch3:nemesis" ->
          !linksFastNetwork(mpi) && mpi.rodata().match("ch3:nemesis:", "(?!tcp( |'|$))").isEmpty();
      case "ch4:ofi" ->
          !linksFastNetwork(mpi)
              && !opensFastNetwork(mpi)
              && job.variable("FI_PROVIDER_PATH").isEmpty();
      default -> false;
    };
  }

  private static boolean opensFastNetwork(Library mpi) throws Unreadable {
    Rodata strings = mpi.rodata();
    return strings.contains("libibverbs.so")
        || strings.contains("libcxi.so")
        || strings.contains("/dev/hfi1");
  }

  /** A wheel renames the libraries that it brings, as in libfabric-1a2b3c4d.so.1. */
  private static boolean linksFastNetwork(Library mpi) {
    return mpi.elf().needed().stream()
        .anyMatch(name -> name.replaceFirst("-\\p{XDigit}{8}", "").matches(OF_FAST_NETWORK));
  }

  /** On some CPUs, MVAPICH2's hwloc_bind.c gives a rank as many cores as OMP_NUM_THREADS says. */
  private boolean bindsToCore(List<String> command) {
    String home = job.variable("HOME");
    return Stream.concat(job.environment().keySet().stream(), command.stream())
            .noneMatch(word -> word.matches("(?s).*(" + BINDING + "|MV2_\\w+_CONFIG|OMP_PLACES).*"))
        && Stream.of("/etc/mvapich2.conf", home + "/.mvapich2.conf").noneMatch(job.root()::has)
        && job.kernel()
            .match("/proc/cpuinfo", "^model name\\s*:(.*)")
            .filter(model -> !model.matches(".*(Platinum|Phi|EPYC).*"))
            .isPresent();
  }
}
