package stackprint.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static stackprint.internal.model.report.Severity.ERROR;
import static stackprint.internal.model.report.Severity.WARNING;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import stackprint.internal.model.stack.Access;
import stackprint.internal.model.stack.Step;
import stackprint.internal.probe.Probe;
import stackprint.internal.probe.Target;
import stackprint.testing.NodeTree;
import stackprint.testing.StandIns;

/** HGX B200 boards and GB200 trays, from their files to the findings. */
class BlackwellTest {
  private static final String DRIVER = "580.95.05";
  private static final String CHANNEL = "/dev/nvidia-caps-imex-channels/channel0";
  private static final Map<String, String> IN_STEP = Map.of("SLURM_STEP_NUM_NODES", "2");

  @TempDir Path top;

  private NodeTree node(String name, String model) {
    NodeTree node =
        new NodeTree(top.resolve(name), name)
            .driver(DRIVER, true)
            .driverLibraries(DRIVER)
            .gpus(4, model);
    StandIns.nccl("2.28.9", "13.0").at(node.lib().resolve("libnccl.so.2"));
    return node.devices("null", "nvidiactl", "nvidia-uvm");
  }

  private static Judged judged(Map<String, String> variables, NodeTree... nodes) {
    return Judged.of(
        Step.of(
            Stream.of(nodes)
                .map(node -> Probe.take(new Target.InRoot(node.top(), List.of()), variables, false))
                .toList()));
  }

  @Test
  void aB200BoardNeedsFabricManagerThoughNoSwitchIsOnTheBus() {
    NodeTree node = node("gpu01", "NVIDIA B200").cpu("GenuineIntel", false);
    judged(Map.of(), node).finds("fabric-manager-down", ERROR, "not installed", "nvlsm");
    judged(Map.of(), node.fabricManager(DRIVER, false))
        .finds("fabric-manager-down", ERROR, "not running");
    judged(Map.of(), node.fabricManager(DRIVER, true)).isQuiet();
  }

  @Test
  void aContainerThatSeesTheHostsProcessesKnowsOnlyWhetherItRuns() {
    NodeTree node =
        node("gpu01", "NVIDIA B200")
            .cpu("GenuineIntel", false)
            .write("/etc/rc", "")
            .write("/proc/2/comm", "kthreadd");
    judged(Map.of(), node).finds("fabric-manager-down", ERROR, "not running");
    judged(Map.of(), node.write("/proc/90/comm", "nv-fabricmanage")).isQuiet();
  }

  @Test
  void aVirtualMachineNeedsItOnlyIfItHasTheBridge() {
    NodeTree guest =
        node("gpu01", "NVIDIA B200")
            .cpu("GenuineIntel", true)
            .rdma("mlx5_0", "InfiniBand", "ACTIVE", 100, "28.1");
    judged(Map.of(), guest).isQuiet();
    guest.write("/sys/class/infiniband/mlx5_0/device/vpd", "MLX:MN=MLNX:SMDL=SW_MNG:MODL=C7010Z");
    judged(Map.of(), guest).finds("fabric-manager-down", ERROR);
  }

  @Test
  void aTraysFabricManagerRunsOnTheSwitches() {
    judged(Map.of(), node("gpu01", "NVIDIA GB200").cpu("GenuineIntel", false)).isQuiet();
  }

  @Test
  void theTrayThatLacksItsChannelOrDaemonIsNamed() {
    NodeTree good =
        node("gpu01", "NVIDIA GB200").write(CHANNEL, "").write("/proc/90/comm", "nvidia-imex");
    NodeTree odd = node("gpu02", "NVIDIA GB200");
    Judged noChannel = judged(IN_STEP, good, odd);
    noChannel.finds("imex-missing", WARNING, "no IMEX channel").blames("gpu02");
    assertThat(noChannel.report().groups()).as("it is outside the digest").hasSize(1);
    judged(Map.of(), good, odd).isQuiet();
    judged(IN_STEP, good, odd.write(CHANNEL, "")).finds("imex-missing", WARNING, "daemon");
    judged(IN_STEP, good, odd.write("/proc/90/comm", "nvidia-imex")).isQuiet();
  }

  @Test
  void imexMattersOnlyWhereNcclTriesNvlinkBetweenNodes() {
    Supplier<Rig> tray =
        () -> Rig.gpu().gpus(4, "NVIDIA GB200").missing(Access.Facility.IMEX_CHANNEL);
    tray.get().set("NCCL_MNNVL_ENABLE=1").twice().finds("imex-missing", ERROR);
    tray.get().set("NCCL_MNNVL_ENABLE=0").twice().isQuiet();
    tray.get().set("NCCL_CUMEM_ENABLE=0").twice().isQuiet();
    tray.get().alone().isQuiet();
    tray.get().cpuOnly().twice().isQuiet();
    tray.get().gpus(4, "NVIDIA GH200 120GB").set("NCCL_MNNVL_ENABLE=1").twice().isQuiet();
  }
}
