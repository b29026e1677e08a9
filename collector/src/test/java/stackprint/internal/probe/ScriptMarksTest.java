package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.testing.NodeTree;

/** What a script shows of where its ranks meet, and of the GPU that each takes. */
class ScriptMarksTest extends OnAMadeUpNode {
  private static final String SITE = "/usr/lib/python3.12/site-packages/";

  @BeforeEach
  void makeNode() throws IOException {
    node = new NodeTree(top, "n1").folder("/usr/bin");
    Files.copy(program, node.path("/usr/bin/python3.12"), StandardCopyOption.COPY_ATTRIBUTES);
  }

  private Map<String, String> marks(String arguments) {
    Target target =
        new Target.InRoot(node.top(), List.of(("/usr/bin/python3.12 " + arguments).split(" ")));
    return Objects.requireNonNull(Probe.take(target, Map.of(), false).identity().start()).code();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          os.environ['MASTER_ADDR'] = '127.0.0.1'                         | master-localhost | yes
          os.environ['MASTER_ADDR'] = socket.gethostname()                | master-localhost | yes
          os.environ['MASTER_ADDR'] = '10.0.0.1'                          | master-localhost |
          os.environ['MASTER_ADDR'] = 'localhost' if alone else first     | master-localhost |
          if rank == 0:~ os.environ['MASTER_ADDR'] = socket.gethostname() | master-localhost |
          init_process_group('nccl', init_method=f'tcp://localhost:{p}')  | master-localhost | yes
          init_process_group('nccl', init_method=f'tcp://{host}:{p}')     | master-localhost |
          if a:~ os.environ['MASTER_ADDR'] = first                        | master-chosen | yes
          os.environ['MASTER_ADDR'] = socket.gethostbyname(first)         | master-chosen | yes
          os.environ['MASTER_ADDR'] = socket.gethostname()                | master-chosen |
          def f():~ os.environ['MASTER_ADDR'] = 'localhost'~f()           | master-localhost | yes
          def f():~ os.environ['MASTER_ADDR'] = 'localhost'~if alone:~ f() | master-localhost |
          def f():~ os.environ['MASTER_ADDR'] = 'localhost'               | master-localhost |
          class T:~ def __init__(s):~  os.environ['MASTER_ADDR'] = 'localhost'~T() | master-localhost | yes
          init_process_group('nccl', init_method='file:///a/b')           | needs-no-master | yes
          init_process_group('nccl', rank=0, world_size=1)                | needs-no-master | yes
          init_process_group('nccl', init_method='env://', world_size=16) | needs-no-master |
          os.environ['MASTER_ADDR'] = 'localhost'                         | master-chosen |
          os.environ['MASTER_ADDR'] = os.getenv('MASTER_ADDR', 'localhost') | master-chosen |
          os.environ['MASTER_ADDR'] = os.getenv('MASTER_ADDR', 'localhost') | master-defaults-to-localhost | yes
          os.environ.setdefault('MASTER_ADDR', '127.0.0.1')               | master-defaults-to-localhost | yes
          import submitit~os.environ.setdefault('MASTER_ADDR', '127.0.0.1') | master-defaults-to-localhost |
          os.environ['MASTER_PORT'] = str(find_free_port())               | own-port | yes
          os.environ['MASTER_PORT'] = str(find_free_port())~mp.spawn(f)   | own-port |
          os.environ['MASTER_PORT'] = str(comm.bcast(find_free_port()))   | own-port |
          world_size = int(os.environ['SLURM_NTASKS'])                    | world-of-step | yes
          size = int(os.environ['SLURM_NTASKS_PER_NODE'])                 | world-of-step |
          shards = int(os.environ['SLURM_NTASKS'])                        | world-of-step |
          world_size = int(os.environ['WORLD_SIZE'])~f(world_size=world_size) | own-world |
          init_process_group('gloo', rank=0, world_size=1)                | own-world | yes
          gpu = int(os.environ['SLURM_LOCALID'])~model.to(gpu)            | device-by-local-rank | yes
          g = int(os.getenv('SLURM_LOCALID', 0))~torch.device(f'cuda:{g}') | device-by-local-rank | yes
          torch.cuda.set_device(hvd.local_rank())                         | device-by-local-rank | yes
          gpu = int(os.environ['SLURM_LOCALID']) % n~model.to(gpu)        | device-by-local-rank |
          gpu = int(os.environ['SLURM_LOCALID'])~if one:~ gpu = 0~model.to(gpu) | device-by-local-rank |
          local_rank = int(os.environ['SLURM_LOCALID'])~model.to('cuda')  | device-by-local-rank |
          rank = dist.get_rank()~torch.cuda.set_device(rank)              | device-by-global-rank | yes
          rank = int(os.environ['SLURM_PROCID'])~DDP(m, device_ids=[rank]) | device-by-global-rank | yes
          rank = dist.get_rank()~torch.cuda.set_device(rank % 4)          | device-by-global-rank |
          rank = dist.get_rank()~rank %= 4~torch.cuda.set_device(rank)    | device-by-global-rank |
          rank = node_comm.Get_rank()~comm.Split_type(a)~m.to(rank)       | device-by-global-rank |
          d = torch.device('cuda:2' if torch.cuda.is_available() else 'cpu') | device-number | 2
          torch.cuda.set_device(1)                                        | device-number | 1
          model.to('cuda:0')                                              | device-number |
          device = 'cuda:1'~if args.cpu:~ device = 'cpu'                  | device-number |
          p.set_defaults(device='cuda')                                   | cuda |
          s = torch.amp.GradScaler(device='cuda', enabled=amp)            | cuda |
          local_rank = int(os.environ.get('LOCAL_RANK', 0))               | rank-defaults | yes
          local_rank = int(os.environ.get('LOCAL_RANK', 0))               | reads-task-rank |
          os.environ['LOCAL_RANK'] = str(rank)                            | reads-task-rank | yes
          local_rank = task % 4~torch.cuda.set_device(local_rank)         | rank-wrapped | yes
          p.add_argument('--device', default='cuda:1')                    | device-number |
          n = torch.cuda.device_count()~model.to('cuda:1')                | device-number |
          torch.load(f, map_location={'cuda:1': 'cpu'})                   | device-number |
          os.environ['CUDA_VISIBLE_DEVICES'] = '2,3'                      | first-of-mask | 2
          os.environ['CUDA_VISIBLE_DEVICES'] = '-1'                       | first-of-mask |
          import torch~model.cuda()                                       | default-device | yes
          import torch~torch.cuda.set_device(n)~model.cuda()              | default-device |
          import torch, helper~model.cuda()                               | default-device |
          d = 'cuda' if torch.cuda.is_available() else 'cpu'              | prefers-gpu | yes
          model.to('cuda:0')                                              | cuda | yes
          Trainer(accelerator='gpu')                                      | cuda | yes
          x = torch.ones(3, device='cuda')                                | cuda | yes
          def f(device='cuda'):~ pass                                     | cuda |
          mp.spawn(run, nprocs=4)                                         | spawned | 4
          fleet.init()                                                    | paddle-fleet | yes
          """)
  void aStatementIsMarkedAndItsLookAlikeIsNot(String code, String mark, String value) {
    node.write("/work/a.py", code.replace('~', '\n'));
    assertThat(marks("/work/a.py").get(mark)).isEqualTo(value);
  }

  @Test
  void aBranchOnAFlagRunsIfTheCommandHasTheFlag() {
    node.write(
        "/work/a.py",
        "local_rank = int(os.environ['SLURM_LOCALID'])\nif args.use_ddp:\n m.to(local_rank)");
    assertThat(marks("/work/a.py --use-ddp")).containsKey("device-by-local-rank");
    assertThat(marks("/work/a.py --use_ddp --fast")).containsKey("device-by-local-rank");
    assertThat(marks("/work/a.py --use-ddp False")).doesNotContainKey("device-by-local-rank");
    assertThat(marks("/work/a.py")).doesNotContainKey("device-by-local-rank");
  }

  @Test
  void aModuleIsTheScriptOnlyUnderDashM() {
    node.write(SITE + "tool/__init__.py", "")
        .write(SITE + "tool/train.py", "if __name__ == '__main__':\n model.to('cuda:3')")
        .write("/work/a.py", "import tool.train");
    assertThat(marks("-m tool.train")).containsEntry("device-number", "3");
    assertThat(marks("/work/a.py")).isEmpty();
    assertThat(marks("-c model.to('cuda:3')")).containsEntry("device-number", "3");
  }
}
