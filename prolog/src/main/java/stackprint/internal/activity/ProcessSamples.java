package stackprint.internal.activity;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import stackprint.internal.activity.unwind.CodeNames;
import stackprint.internal.activity.unwind.CompiledStack;
import stackprint.internal.job.ProcFiles;
import stackprint.internal.model.activity.ProcessActivity;
import stackprint.internal.model.activity.ProcessState;

/** The samples of one process, as they come in. */
final class ProcessSamples {
  final ProcFiles proc;
  private final List<KernelWait> waits = new ArrayList<>();
  private final List<PythonStack> stacks = new ArrayList<>();
  private final List<NativeStack> nativeStacks = new ArrayList<>();
  private volatile @Nullable CompiledStack firstCompiledStack;
  private volatile CompiledStack.Position position = CompiledStack.Position.UNKNOWN;

  ProcessSamples(long pid) {
    proc = ProcFiles.of(pid);
  }

  synchronized void readState() {
    waits.add(KernelWait.of(proc));
  }

  void readStack(String pySpy) {
    PythonStack.read(pySpy, proc.pid()).ifPresent(this::add);
  }

  private synchronized void add(PythonStack stack) {
    stacks.add(stack);
  }

  void readNativeStack(List<String> tool) {
    NativeStack.read(tool, proc).ifPresent(this::add);
  }

  private synchronized void add(NativeStack stack) {
    nativeStacks.add(stack);
  }

  /** The second reading gives the position, from the frames that both readings have. */
  void readCompiledStack(CodeNames names) {
    CompiledStack first = firstCompiledStack;
    if (first == null) {
      firstCompiledStack = CompiledStack.read(proc);
    } else if (!first.frames().isEmpty()) {
      position = first.sharedWith(CompiledStack.read(proc)).position(proc, names);
    }
  }

  CompiledStack.Position position() {
    return position;
  }

  synchronized Optional<PythonStack> lastStack() {
    return stacks.stream().reduce((earlier, later) -> later);
  }

  synchronized boolean hasStack() {
    return !stacks.isEmpty();
  }

  synchronized boolean hasNativeStack() {
    return !nativeStacks.isEmpty();
  }

  synchronized KernelWait kernelWait() {
    return KernelWait.over(waits);
  }

  /** One stack shows where the process is. Two are needed to show that it stays there. */
  synchronized ProcessActivity activity() {
    KernelWait wait = kernelWait();
    PythonStack last = lastStack().orElse(null);
    boolean moving = stacks.stream().distinct().count() > 1;
    boolean inCollective =
        (stacks.size() > 1 && !moving && stacks.get(0).isInCollective())
            || (nativeStacks.size() > 1
                && nativeStacks.stream().allMatch(NativeStack::isInCollective));
    boolean inBackwardPass =
        last != null && !moving && wait.state() == ProcessState.SLEEPING && last.isInBackwardPass();
    // Ranks that compute are each somewhere else, and would no longer form a group.
    CodeNames.Place place =
        position.mpiCall() != null || wait.state() != ProcessState.RUNNING
            ? position.place()
            : null;
    return new ProcessActivity(
        wait.state(),
        inBackwardPass ? ProcessActivity.ON_BACKWARD_PASS : wait.waitsOn(),
        wait.file(),
        last != null ? last.where() : place != null ? place.words() : null,
        last == null || moving ? List.of() : last.words(),
        nativeStacks.isEmpty() ? List.of() : nativeStacks.get(nativeStacks.size() - 1).functions(),
        moving,
        inCollective,
        position.mpiCall(),
        null);
  }
}
