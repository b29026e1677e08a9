package stackprint.internal.probe.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import stackprint.internal.model.hardware.Gpu;
import stackprint.internal.model.hardware.Hardware;
import stackprint.internal.model.hardware.NetInterface;
import stackprint.internal.model.hardware.Nic;
import stackprint.internal.model.settings.Settings;
import stackprint.internal.model.stack.Absence;
import stackprint.internal.model.stack.Component;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.model.stack.Identity;
import stackprint.internal.model.stack.Libraries;
import stackprint.internal.model.stack.Software;
import stackprint.internal.model.stack.Stack;
import stackprint.internal.model.stack.Unknown;
import stackprint.internal.model.stack.View;
import stackprint.internal.probe.components.Installations;
import stackprint.internal.probe.elf.Arch;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.files.Unreadable;
import stackprint.internal.probe.loader.Cpu;

/** What belongs to the node whatever runs on it: hardware, kernel, driver and identity. */
public final class HostFacts {
  private static final List<String> MODULES =
      List.of(
          """
          nvidia nv_peer_mem nouveau gdrdrv amdgpu mlx4_ mlx5_ ib_core ib_uverbs rdma_ucm efa cxi
          kdreg2 bnxt_re irdma hfi1
          """
              .split("\\s"));

  private final Root kernel;
  private final boolean captured;
  private final List<Component> components = new ArrayList<>();
  private final List<Absence> absent = new ArrayList<>();
  private final List<Unknown> unknown = new ArrayList<>();

  public HostFacts(Root kernel, boolean captured) {
    this.kernel = kernel;
    this.captured = captured;
  }

  public static Optional<String> hostname(Root kernel) {
    return kernel.value("/proc/sys/kernel/hostname").or(() -> kernel.value("/etc/hostname"));
  }

  public static Optional<String> bootId(Root kernel) {
    return kernel.value("/proc/sys/kernel/random/boot_id");
  }

  /**
   * A host view that has no libraries yet.
   *
   * @param nvml a question to NVML that is under way
   * @param known what NVML said earlier in this boot
   */
  public Fingerprint read(String node, Arch arch, Optional<Nvml> nvml, List<Gpu> known) {
    Map<String, List<String>> addresses = new HashMap<>();
    Pci pci = new Pci(kernel);
    Cpu cpu = new Cpu(kernel);
    List<Nic> nics = new Nics(kernel, addresses).read();
    List<NetInterface> interfaces = new Interfaces(kernel, addresses).read();
    Integer switches = Nvidia.switches(kernel, pci);
    boolean switched = switches != null && switches > 0;
    List<Gpu> listed = Nvidia.gpus(kernel);
    Boolean managed =
        (switched || listed.stream().anyMatch(Gpu::isOnBridgedBoard))
            ? Daemons.isRunning("nv-fabricmanage", kernel, captured)
            : null;
    // Product data is slow to read, so look for a bridge only if the daemon is not running.
    boolean needed =
        switched
            || (Boolean.FALSE.equals(managed)
                && Nvidia.hasBridgedSwitches(kernel, pci, listed, cpu));
    readComponents(needed, managed);
    Optional<Nvml.Answer> answer = nvml.flatMap(Nvml::answer);
    Hardware hardware =
        new Hardware(
            arch.uname(),
            cpu.vendor().orElse(null),
            kernel
                .value("/sys/class/dmi/id/product_name")
                .or(() -> kernel.value("/sys/devices/virtual/dmi/id/product_name"))
                .orElse(null),
            cpu.virtual().orElse(null),
            gpus(pci, listed, answer.map(Nvml.Answer::gpus).orElse(known)),
            answer.map(Nvml.Answer::error).orElse(null),
            switches,
            needed ? managed : null,
            nics,
            pci.isListed() ? idleAdapters(pci, nics) : null,
            interfaces,
            modules(),
            kernel.has("/sys/kernel") || kernel.has("/sys/module")
                ? kernel.list("/sys/kernel/mm/memory_peers")
                : null,
            pci.iommu(),
            pci.acs());
    Identity identity =
        new Identity(
            hostname(kernel).orElse(null), bootId(kernel).orElse(null), addresses, Map.of());
    Libraries libraries =
        new Libraries(components, List.of(), List.of(), absent, unknown, List.of(), Map.of());
    return new Fingerprint(
        node, View.HOST, identity, new Stack(hardware, libraries, Settings.NONE));
  }

  private void readComponents(boolean switches, @Nullable Boolean managed) {
    Optional<Component> driver = Nvidia.driver(kernel);
    driver.ifPresent(components::add);
    // A capture may just have left /proc out.
    boolean notAmongModules =
        kernel.has("/proc/modules") && kernel.match("/proc/modules", "^(nvidia) ").isEmpty();
    if (driver.isEmpty() && (!captured || notAmongModules)) {
      absent.add(new Absence(Software.NVIDIA_DRIVER, List.of(), null));
    }
    try {
      Optional<Component> manager = Installations.fabricManager(kernel);
      manager.ifPresent(components::add);
      // A container never has Fabric Manager's files, so it can tell only whether it is running.
      if (manager.isEmpty()
          && switches
          && (managed == null ? captured : !managed)
          && !Daemons.isContainer(kernel)) {
        absent.add(new Absence(Software.FABRIC_MANAGER, List.of("nv-fabricmanager"), null));
      }
    } catch (Unreadable e) {
      unknown.add(new Unknown(Software.FABRIC_MANAGER, e.getMessage()));
    }
    kernel
        .value("/proc/sys/kernel/osrelease")
        .map(release -> Installations.installed(Software.KERNEL, release, null, "kernel"))
        .ifPresent(components::add);
  }

  /**
   * The GPUs as the driver lists them, or else NVML, or else the PCI bus, with what NVML knows of
   * each model.
   */
  private @Nullable List<Gpu> gpus(Pci pci, List<Gpu> listed, List<Gpu> described) {
    List<Gpu> gpus = new ArrayList<>();
    for (Gpu gpu : listed) {
      Gpu like =
          described.stream()
              .filter(other -> gpu.model() == null || gpu.model().equals(other.model()))
              .findFirst()
              .orElse(gpu);
      String vbios = gpu.vbios() == null ? like.vbios() : gpu.vbios();
      gpus.add(new Gpu(gpu.vendor(), like.model(), like.capability(), like.memoryMib(), vbios));
    }
    if (gpus.isEmpty()) {
      described.stream().filter(gpu -> gpu.capability() != null).forEach(gpus::add);
    }
    boolean nvidiaListed = !gpus.isEmpty();
    for (Pci.Device device : pci.devices()) {
      if (device.isGpu() && !(nvidiaListed && device.vendor().equals(Pci.NVIDIA))) {
        String vendor = device.vendor().equals(Pci.AMD) ? "amd" : "nvidia";
        String model = kernel.value(device.folder() + "/product_name").orElse(null);
        gpus.add(new Gpu(vendor, model, null, null, null));
      }
    }
    boolean leftOut =
        captured
            ? !kernel.has("/proc/driver/nvidia/gpus")
                && (Nvidia.isLoaded(kernel) || !pci.isListed())
            : Nvidia.isLoaded(kernel);
    return gpus.isEmpty() && leftOut ? null : gpus;
  }

  /**
   * Fast NICs that have no RDMA device. A virtual function, or a card that is passed to a virtual
   * machine, has none by design and is left out.
   */
  private List<String> idleAdapters(Pci pci, @Nullable List<Nic> nics) {
    List<String> idle = new ArrayList<>();
    int working = 0;
    for (Pci.Device device : pci.devices()) {
      boolean forGuest =
          kernel.has(device.folder() + "/physfn")
              || kernel.target(device.folder() + "/driver").orElse("").contains("vfio");
      if (device.isFastNic() && kernel.has(device.folder() + "/infiniband")) {
        working++;
      } else if (device.isFastNic() && !forGuest) {
        idle.add(device.id());
      }
    }
    // A capture may have the devices without the links that tie them to their cards.
    return working == 0 && nics != null && !nics.isEmpty() && captured ? List.of() : idle;
  }

  private @Nullable List<String> modules() {
    Set<String> names = new TreeSet<>(kernel.list("/sys/module"));
    for (String line : kernel.lines("/proc/modules")) {
      names.add(line.split(" ", 2)[0]);
    }
    boolean known = !names.isEmpty();
    names.removeIf(name -> MODULES.stream().noneMatch(name::startsWith));
    return known ? List.copyOf(names) : null;
  }
}
