package stackprint.internal.config;

import java.util.Locale;

/** A key of stackprint.conf. Its constant's name, less the underscores, is how it is typed. */
public sealed interface Key permits NodeKey, DiagnosisKey, ServerKey {
  /** The constant's name. */
  String name();

  /** The value where the file gives none. Empty stands for unset. */
  String fallback();

  /** The key as the docs spell it: TOKEN_FILE is TokenFile. */
  default String title() {
    StringBuilder title = new StringBuilder();
    for (String word : name().split("_")) {
      title.append(word.charAt(0)).append(word.substring(1).toLowerCase(Locale.ROOT));
    }
    return title.toString();
  }
}
