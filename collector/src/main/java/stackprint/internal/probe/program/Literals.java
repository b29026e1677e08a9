package stackprint.internal.probe.program;

import java.util.regex.Pattern;

/** Turns the few strings of Python code that matter, and that are not one word, into one. */
final class Literals {
  private static final String LOOPBACK = "(localhost|127\\.0\\.[01]\\.1|0\\.0\\.0\\.0)";
  private static final Pattern ADDRESS = Pattern.compile(LOOPBACK);
  private static final Pattern URL = Pattern.compile("tcp://" + LOOPBACK + ":.*");
  private static final Pattern NUMBERS = Pattern.compile("\\d+(, ?\\d+)+");
  private static final Pattern DEVICE = Pattern.compile("cuda:(\\d+|\\{[\\w.]+})");

  private Literals() {}

  /**
   * Empty for any other string. "127.0.0.1" gives localhost, and a tcp:// address of it
   * tcp_localhost. "env://" gives env, and "2,3" gives 2_3. "cuda:0" gives cuda, "cuda:1" cuda_1,
   * "cuda:{args.gpu}" cuda_of_args_gpu, and another device that is worked out cuda_of_.
   */
  static String word(String text) {
    if (text.startsWith("cuda:")) {
      if (!DEVICE.matcher(text).matches()) {
        return "cuda_of_";
      }
      return text.equals("cuda:0")
          ? "cuda"
          : text.replace(":{", "_of_").replace("}", "").replaceAll("[:.]", "_");
    }
    if (text.startsWith("tcp:")) {
      return URL.matcher(text).matches() ? "tcp_localhost" : "";
    }
    if (text.isEmpty() || !Character.isDigit(text.charAt(0))) {
      return text.equals("env://") ? "env" : "";
    }
    if (ADDRESS.matcher(text).matches()) {
      return "localhost";
    }
    return NUMBERS.matcher(text).matches() ? text.replaceAll(", ?", "_") : "";
  }
}
