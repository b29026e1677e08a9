package stackprint.internal.diagnosis.access;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import stackprint.internal.diagnosis.rule.Fault;
import stackprint.internal.diagnosis.rule.IdentityRule;
import stackprint.internal.diagnosis.rule.NodeGroup;
import stackprint.internal.model.stack.UnusablePath;

/** A variable names a temporary folder, cache or file that the job cannot use. */
public final class PathUnusable implements IdentityRule {
  @Override
  public List<Fault> faults(NodeGroup node) {
    List<Fault> faults = new ArrayList<>();
    for (UnusablePath path : node.start().paths()) {
      if (path.problem() != null) {
        faults.add(fault(path, path.problem()).subject(path.variable()));
      }
    }
    return faults;
  }

  private static Fault fault(UnusablePath path, UnusablePath.Problem problem) {
    boolean isDefault = path.variable().startsWith("/");
    String variable = isDefault ? "TMPDIR" : path.variable();
    String lead = isDefault ? path.variable() + " is" : variable + " names";
    String reader = Objects.requireNonNullElse(path.reader(), "the job");
    String elsewhere =
        variable.equals("HOME")
            ? "give the job a home folder that it can write to, or point the cache of "
                + reader
                + " at one"
            : "point " + variable + " at a folder that the job can write to";
    return switch (problem) {
      case MISSING ->
          Fault.warning(
              lead + " a path that is not there, and " + reader + " needs it.",
              "correct " + variable + ", create or mount that path, or unset the variable");
      case READ_ONLY ->
          Fault.warning(
              lead + " a folder that cannot be written, and " + reader + " keeps files there.",
              elsewhere);
      case FULL ->
          Fault.warning(
              lead + " a folder on a full file system, and " + reader + " keeps files there.",
              elsewhere);
      case NO_LOCKS ->
          Fault.warning(
              lead
                  + " a folder on a Lustre that is mounted without flock, and "
                  + reader
                  + " locks files there.",
              "point "
                  + (reader.equals("nextflow") ? "NXF_CACHE_DIR" : "HF_HOME")
                  + " at another file system, or have an admin mount this one with flock");
      case TOO_LONG ->
          Fault.warning(
              "%s a path of over %s characters. The sockets that %s makes there will fail with \"AF_UNIX path too long\"."
                  .formatted(lead, path.longest(), reader),
              "point " + variable + " at a shorter path");
    };
  }
}
