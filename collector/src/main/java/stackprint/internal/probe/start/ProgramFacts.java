package stackprint.internal.probe.start;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import stackprint.internal.model.stack.Circumstance;
import stackprint.internal.model.stack.Software;
import stackprint.internal.probe.elf.Library;
import stackprint.internal.probe.host.FileSystems;
import stackprint.internal.probe.settings.JobContext;

/**
 * What the program's file, and the files that load with it, show about a launch.
 *
 * @param files all that loads with the program
 */
record ProgramFacts(
    JobContext job,
    TaskCommand task,
    Circumstances circumstances,
    Library executable,
    List<Library> files) {
  /** Adds to the circumstances, and returns the facts that stand beside the options. */
  Map<String, String> read(Set<String> components, boolean inImage) {
    Map<String, String> facts = new HashMap<>();
    ProgramLinks links = new ProgramLinks(executable, files);
    addOfProgram(links);
    facts.putAll(new ProgramKernels(executable).read());
    facts.putAll(new RocmCode(job, executable, files).read(task.words()));
    links.blacs().ifPresent(kind -> facts.put("blacs", kind));
    if (!inImage) {
      new Hdf5Locks(job)
          .refusedBy(executable, files, task.words())
          .ifPresent(system -> facts.put("no-flock", system));
      if (facts.containsKey("no-flock") && new Hdf5Locks(job).isNeededBy(task.words())) {
        facts.put("hdf5-file", "yes");
      }
    }
    if (circumstances.found().contains(Circumstance.OPENMP_PROGRAM) && links.setsThreads()) {
      facts.put("sets-threads", "yes");
    }
    if (Software.MPIS.stream().anyMatch(components::contains)) {
      addOfMpiProgram(links);
      links.parallelHdf5().ifPresent(release -> facts.put("parallel-hdf5", release));
    }
    BuiltReleases releases = new BuiltReleases(job, files);
    if (components.contains(Software.CUDNN)) {
      releases.cudnnOfTorch().ifPresent(release -> facts.put("torch-cudnn", release));
    }
    task.otherLauncher().ifPresent(launcher -> facts.putAll(releases.ofMpt(launcher)));
    return facts;
  }

  private void addOfProgram(ProgramLinks links) {
    circumstances.add(Circumstance.GPU_PROGRAM, links.usesGpu());
    circumstances.add(Circumstance.TWO_OPENBLAS, links.copiesOfOpenBlas() > 1);
    if (links.keepsArraysOnStack()) {
      circumstances.add(Circumstance.ARRAYS_ON_STACK, true);
      circumstances.add(Circumstance.GRIDDED_DATA, links.handlesGrids());
    }
  }

  private void addOfMpiProgram(ProgramLinks links) {
    if (links.usesGpu()) {
      circumstances.add(Circumstance.STATIC_CUDA_RUNTIME, links.hasStaticCudaRuntime());
      circumstances.addGpuSharing();
    }
    circumstances.add(Circumstance.SPAWNS_RANKS, links.spawnsRanks());
    circumstances.add(Circumstance.ALL_TO_ALL, links.callsAllToAll());
    circumstances.add(Circumstance.MPI_SESSIONS, links.startsOnlySessions());
    if (links.callsParallelIo()) {
      circumstances.add(Circumstance.PARALLEL_IO, true);
      circumstances.add(
          Circumstance.WORKS_ON_LUSTRE,
          new FileSystems(job).isOnLustre(job.path(job.variable("PWD"))));
    }
  }
}
