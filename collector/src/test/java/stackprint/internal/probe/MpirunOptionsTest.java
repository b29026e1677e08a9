package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.testing.Needs;
import stackprint.testing.Shell;

/** The options that only Open MPI's mpirun takes, and those that only MPICH's does. */
class MpirunOptionsTest {
  @ParameterizedTest
  @CsvSource({
    "openmpi, -n 1 -ppn 1, true",
    "openmpi, -genv A 1 -n 1, true",
    "openmpi, -x HOME --mca a b -n 1, false",
    "mpich, -n 1 --mca a b, true",
    "mpich, -l -x HOME, true",
    "mpich, -ppn 1 -n 1, false",
    "mpich, -l true -x, false"
  })
  void anOptionIsForeignWhereTheRealMpirunRefusesIt(String mpi, String options, boolean refused) {
    String root = mpi.equals("openmpi") ? " --allow-run-as-root " : " ";
    List<String> command =
        List.of((Needs.program("mpirun." + mpi) + root + options + " true").split(" "));
    assertThat(Shell.run(command.toArray()).exit() != 0).isEqualTo(refused);
    Fingerprint view =
        Probe.take(new Target.Here(command), Views.variables("PATH=/usr/bin"), false);
    assertThat(Views.loud(view).toString().contains("will refuse it")).isEqualTo(refused);
  }
}
