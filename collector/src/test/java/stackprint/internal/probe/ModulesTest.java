package stackprint.internal.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stackprint.internal.model.stack.Fingerprint;
import stackprint.internal.probe.files.Deadline;
import stackprint.internal.probe.files.Folder;
import stackprint.internal.probe.files.Root;
import stackprint.internal.probe.modules.ModuleCommand;
import stackprint.internal.script.Script;
import stackprint.internal.script.ScriptFiles;
import stackprint.internal.script.Variables;
import stackprint.testing.Conda;
import stackprint.testing.Elf;
import stackprint.testing.NodeTree;
import stackprint.testing.Shell;

/** A script's module commands, against real Lmod and Environment Modules. A ~ ends a line. */
class ModulesTest {
  private static final List<String> COMPARED =
      List.of("PATH", "LD_LIBRARY_PATH", "MODULEPATH", "LOADEDMODULES", "ROOT");

  @TempDir Path top;
  private NodeTree node;

  @BeforeEach
  void writeModules() {
    node = new NodeTree(top, "n1");
    tcl(
        "gcc/12",
        """
        proc ModulesHelp { } {
            puts stderr { A compiler {really} }
        }
        module-whatis {Description: a compiler}
        set root /sw/gcc
        conflict gcc
        prepend-path\tPATH\t\t$root/bin
        prepend-path LD_LIBRARY_PATH ${root}/lib64:$root/lib ;# both
        setenv ROOT "$root"
        """);
    tcl("mpi/4", "if { ![ is-loaded gcc/12 ] } {~ module load gcc/12~}~append-path PATH /sw/mpi");
    tcl(
        "fftw/3",
        "if {![info exists ::env(LMOD_VERSION_MAJOR)]} {~ module load mpi/4~} else {~"
            + " depends-on mpi/4~}~prepend-path --delim {:} LD_LIBRARY_PATH {/sw/fftw}");
    tcl("system/1", "prepend-path PATH /bin");
    tcl("python/3.11", "setenv ROOT /a");
    tcl("python/3.12", "setenv ROOT /b");
    tcl("needy/1", "prereq gcc");
    tcl("rival/1", "conflict gcc");
    tcl("clever/1", "setenv ROOT [exec hostname]");
    tcl("homely/1", "setenv ROOT $env(HOME)");
    tcl("ends/1", "# saved on Windows\r\nset a /sw/a\r\nsetenv ROOT $a\r\n");
    tcl("mac/1", "# saved on an old Mac\rsetenv ROOT /a");
    tcl("slash/1", "prepend-path LD_LIBRARY_PATH /sw/slash/");
    node.write("/modules/tilde/1", "#%Module\nprepend-path PATH ~/bin")
        .write("/modules/.modulerc", "#%Module\nmodule-alias renamed/1 gcc/12")
        .write("/more/system/1", "#%Module");
    tcl("renamed/1", "");
    tcl("hiding/1", "");
    tcl("hiding/.2", "");
    tcl("loop/1", "module load loop/1");
    node.write("/more/hdf5/1", "#%Module\nprepend-path PATH /sw/hdf5");
    lua(
        "app/2",
        """
        help([==[
        It has ]] and setenv("ROOT", "/no") in its help.
        ]==])
        whatis("Version: 2") -- a comment
        local root = "/sw/app"
        if not ( isloaded("mpi/4") ) then
            load("mpi/4")
        end
        prepend_path("PATH", pathJoin(root, "bin"))
        prepend_path("LD_LIBRARY_PATH", root .. "/lib", ":")
        family("app")
        """);
    lua("other/1", "family(\"app\")");
    lua("tier/1", "prepend_path('MODULEPATH', '%s')".formatted(node.path("/more")));
    lua("sticky/1", "add_property(\"lmod\", \"sticky\")");
    lua("wise/1", "if os.getenv(\"A\") then setenv(\"ROOT\", \"/a\") end");
  }

  private void tcl(String name, String text) {
    node.write("/modules/" + name, "#%Module1.0\n" + text.replace('~', '\n'));
  }

  private void lua(String name, String text) {
    node.write("/modules/" + name + ".lua", text);
  }

  /** The variables after these lines, in a shell that has the real module command. */
  private Map<String, String> real(boolean lmod, String lines) {
    Path init =
        lmod
            ? Conda.whole("lmod=8.7.25").resolve("lmod/lmod/init/bash")
            : Conda.whole("environment-modules=5.1.1").resolve("init/bash");
    String script =
        ". %s~export MODULEPATH=%s~%s~env -0".formatted(init, node.path("/modules"), lines);
    ProcessBuilder bash = new ProcessBuilder("/bin/bash", "-c", script.replace('~', '\n'));
    bash.environment().clear();
    bash.environment().putAll(Map.of("PATH", "/usr/bin:/bin", "HOME", top.toString()));
    return Views.variables(Shell.run(bash).ok().split("\0"));
  }

  private Optional<Map<String, String>> predicted(Map<String, String> given, String lines) {
    return Deadline.within(60, time -> predicted(new Root(new Folder("/"), time), given, lines));
  }

  private Optional<Map<String, String>> predicted(
      Root root, Map<String, String> given, String lines) {
    ScriptFiles files =
        new ScriptFiles(
            folder -> false, file -> Optional.empty(), line -> ModuleCommand.of(line, root));
    Script script = Script.read((lines + "~env").replace('~', '\n'), top, given, files);
    Variables last = script.commands().get(script.commands().size() - 1).variables();
    Map<String, String> all = new HashMap<>();
    last.byName().forEach((name, variable) -> all.put(name, variable.value()));
    return script.whole() ? Optional.of(all) : Optional.empty();
  }

  private static List<String> compared(Map<String, String> variables) {
    return COMPARED.stream().map(name -> name + "=" + variables.getOrDefault(name, "")).toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true                | module load gcc/12
          true                | module purge~module load fftw needy
          true                | module load system~module list
          true                | ml python/3.12 mpi
          true                | module use MORE~module add hdf5/1
          module load gcc/12  | module load mpi/4 gcc
          module load fftw    | module purge
          true                | module load ends
          module load slash   | module purge
          true                | unset LD_LIBRARY_PATH~module load gcc
          export LD_LIBRARY_PATH=:/x | module load gcc
          module load mpi     | module purge~module load python/3.11
          """)
  void bothSystemsSetWhatWasPredicted(String earlier, String typed) {
    String lines = typed.replace("MORE", node.path("/more").toString());
    for (boolean lmod : List.of(true, false)) {
      assertThat(predicted(real(lmod, earlier), lines).map(ModulesTest::compared))
          .as("Lmod: " + lmod)
          .contains(compared(real(lmod, earlier + "~" + lines)));
    }
  }

  @ParameterizedTest
  @CsvSource({"true, module load app", "true, ml tier hdf5", "ml app, ml purge~ml other"})
  void onlyLmodReadsLua(String earlier, String lines) {
    assertThat(predicted(real(true, earlier), lines).map(ModulesTest::compared))
        .contains(compared(real(true, earlier + "~" + lines)));
    assertThat(predicted(real(false, "true"), lines)).isEmpty();
  }

  @Test
  void nothingIsPredictedWhereTheFilesDoNotSettleIt() {
    Map<String, String> plain = real(true, "true");
    Stream.of(
            "python",
            "python/3.11 python/3.12",
            "needy",
            "gcc rival",
            "app other",
            "clever",
            "homely",
            "wise",
            "loop",
            "tilde",
            "mac",
            "renamed/1",
            "hiding",
            "tier system/1",
            "system tier",
            "mpi mpi",
            "absent",
            "$UNSET",
            "gcc~module swap gcc mpi",
            "gcc~module purge")
        .forEach(names -> assertThat(predicted(plain, "module load " + names)).as(names).isEmpty());
    for (String earlier :
        List.of("ml gcc~export PATH=/sw/gcc/bin:$PATH", "ml tier hdf5~module unload tier")) {
      assertThat(predicted(real(true, earlier), "module purge~ml tier")).as(earlier).isEmpty();
    }
    for (String kept : List.of("sticky", "system")) {
      assertThat(predicted(real(true, "ml " + kept), "module purge")).as(kept).isEmpty();
    }
  }

  private Fingerprint job(String lines) {
    node.write("/proj/job.sh", "#!/bin/bash\n#SBATCH -n1\n" + lines.replace('~', '\n'));
    assertThat(node.path("/proj/job.sh").toFile().setExecutable(true)).isTrue();
    Map<String, String> variables =
        Views.variables("PATH=/usr/bin", "MODULEPATH=/modules", "SLURM_JOB_ID=7", "SLURM_PROCID=0");
    return Probe.take(new Target.InRoot(node.top(), List.of("/proj/job.sh")), variables, false);
  }

  @Test
  void aBatchScriptsProgramIsCheckedWithItsModules() {
    Elf.program("").at(node.path("/bin/bash"));
    Path runtime = Elf.library("libsolver.so.5").at(node.path("/sw/gcc/lib/libsolver.so.5"));
    Elf.program("").needs(runtime).at(node.path("/proj/model"));
    assertThat(Views.loud(job("module load system~/proj/model")))
        .singleElement()
        .asString()
        .startsWith("ERROR link-failure")
        .contains("libsolver.so.5");
    assertThat(Views.loud(job("module load system gcc~/proj/model"))).isEmpty();

    assertThat(Views.loud(job("module load gcc~mpirun /proj/model")))
        .singleElement()
        .asString()
        .contains("Line 4 of the script cannot find mpirun");
    assertThat(Views.loud(job("module load clever~mpirun /proj/model"))).isEmpty();
  }
}
