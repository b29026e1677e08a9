package stackprint.internal.probe.elf;

import java.util.EnumSet;
import java.util.Set;

/**
 * Counts the kinds of instruction in a stretch of x86-64 code. It works out only each instruction's
 * length and encoding, by the opcode maps in volume 2 of Intel's manual.
 */
final class X86Instructions {
  /**
   * What follows each one-byte opcode. m is a ModRM byte; b is one byte, w two, e three and d four;
   * z is two or four, and v up to eight. B and Z are m with b or z. p is a prefix, x is invalid,
   * and * needs more than a table.
   */
  private static final String ONE_BYTE =
      """
      mmmmbzxxmmmmbzx* mmmmbzxxmmmmbzxx mmmmbzpxmmmmbzpx mmmmbzpxmmmmbzpx
      pppppppppppppppp ................ xx*mppppzZbB.... bbbbbbbbbbbbbbbb
      BZxBmmmmmmmmmmm* ..........x..... ****....bz...... bbbbbbbbvvvvvvvv
      BBw.**BZe.w..bx. mmmmxxx.mmmmmmmm bbbbbbbbddxb.... p.pp..**......mm
      """
          .replaceAll("\\s", "");

  /** The same after 0F. */
  private static final String TWO_BYTES =
      """
      mmmmx.....x.xm.B mmmmmmmmmmmmmmmm mmmmxxxxmmmmmmmm ......x.*x*xxxxx
      mmmmmmmmmmmmmmmm mmmmmmmmmmmmmmmm mmmmmmmmmmmmmmmm BBBBmmm.mmxxmmmm
      dddddddddddddddd mmmmmmmmmmmmmmmm ...mBmxx...mBmmm mmmmmmmmmmBmmmmm
      mmBmBBBm........ mmmmmmmmmmmmmmmm mmmmmmmmmmmmmmmm mmmmmmmmmmmmmmmm
      """
          .replaceAll("\\s", "");

  private static final int LONGEST = 15;

  /** Decoding that starts inside an instruction falls into step within a few more. */
  private static final int BYTES_TO_SETTLE = 128;

  final Set<X86Extension> extensions = EnumSet.noneOf(X86Extension.class);

  /** Vector and floating-point instructions in the encoding from before AVX. */
  int oldVectors;

  /** Those in the encodings of AVX and AVX-512. */
  int newVectors;

  boolean asksCpu;

  /** Whether some bytes were no instruction, as in a table that is kept among the code. */
  boolean hasData;

  private final byte[] code;
  private int at;
  private boolean narrow;
  private boolean wide;

  private X86Instructions(byte[] code) {
    this.code = code;
  }

  /** {@code aligned} tells whether an instruction is known to begin at the first byte. */
  static X86Instructions in(byte[] code, boolean aligned) {
    X86Instructions lead = new X86Instructions(code);
    while (!aligned && lead.at < BYTES_TO_SETTLE) {
      lead.readOne();
    }
    X86Instructions all = new X86Instructions(code);
    all.at = lead.at;
    while (all.at < code.length - LONGEST) {
      all.readOne();
    }
    return all;
  }

  private int peek() {
    return at < code.length ? code[at] & 0xff : 0;
  }

  private int next() {
    int value = peek();
    at++;
    return value;
  }

  private void readOne() {
    narrow = false;
    wide = false;
    int opcode = next();
    for (; ONE_BYTE.charAt(opcode) == 'p'; opcode = next()) {
      narrow |= opcode == 0x66;
      wide = (opcode & 0xf8) == 0x48;
    }
    switch (opcode) {
      case 0x0f -> readEscaped(next());
      case 0x62 -> readEvex();
      case 0xc4 -> readVex(next() & 0x1f);
      case 0xc5 -> readVex(1);
      case 0x8f -> readPopOrXop();
      case 0xa0, 0xa1, 0xa2, 0xa3 -> at += 8;
      case 0xf6 -> skip((peek() & 0x30) == 0 ? 'B' : 'm');
      case 0xf7 -> skip((peek() & 0x30) == 0 ? 'Z' : 'm');
      default -> skip(ONE_BYTE.charAt(opcode));
    }
  }

  private void readEscaped(int opcode) {
    if (opcode == 0x38 || opcode == 0x3a) {
      at++;
      skip(opcode == 0x38 ? 'm' : 'B');
      return;
    }
    asksCpu |= opcode == 0xa2;
    if (within(opcode, 0x10, 0x17)
        || within(opcode, 0x28, 0x2f)
        || within(opcode, 0x51, 0x7f)
        || opcode >= 0xd0) {
      oldVectors++;
    }
    skip(TWO_BYTES.charAt(opcode));
  }

  private void readPopOrXop() {
    int map = peek() & 0x1f;
    at += map >= 8 ? 3 : 0;
    skip(map == 8 ? 'B' : map == 10 ? 'Z' : 'm');
  }

  private void readVex(int map) {
    boolean long256 = (next() & 4) != 0;
    int opcode = next();
    hasData |= !within(map, 1, 3);
    if (map > 1 && opcode >= 0xf0) {
      // These work on ordinary registers. F2 and F3 are of BMI1, and F7 may be.
      if (opcode == 0xf0 || opcode == 0xf5 || opcode == 0xf6) {
        extensions.add(X86Extension.BMI2);
      }
    } else {
      newVectors++;
      extensions.add(X86Extension.AVX);
      extensions.add(ofVex(map, opcode, long256));
    }
    skipVectorOperands(map, opcode);
  }

  private static X86Extension ofVex(int map, int opcode, boolean long256) {
    if (map == 1) {
      if (within(opcode, 0x41, 0x4b) || within(opcode, 0x90, 0x99)) {
        return X86Extension.AVX512; // These work on its mask registers.
      }
      boolean integers =
          within(opcode, 0x60, 0x6d)
              || within(opcode, 0x70, 0x76)
              || (opcode > 0xd0 && opcode != 0xe6 && opcode != 0xe7 && opcode != 0xf0);
      return integers && long256 ? X86Extension.AVX2 : X86Extension.AVX;
    }
    if (map == 2) {
      boolean broadcasts = within(opcode, 0x58, 0x5a) || within(opcode, 0x78, 0x79);
      return within(opcode, 0x96, 0xbf)
          ? X86Extension.FMA
          : broadcasts ? X86Extension.AVX2 : X86Extension.AVX;
    }
    if (within(opcode, 0x68, 0x7f)) {
      return X86Extension.FMA4;
    }
    return opcode <= 2 || within(opcode, 0x38, 0x39) ? X86Extension.AVX2 : X86Extension.AVX;
  }

  private void readEvex() {
    int map = next() & 7;
    hasData |= map == 0 || (next() & 4) == 0;
    at++;
    int opcode = next();
    newVectors++;
    extensions.add(X86Extension.AVX);
    extensions.add(X86Extension.AVX512);
    if (map == 5 || map == 6) {
      extensions.add(X86Extension.AVX512_FP16);
    } else if (map == 2 && (opcode == 0x83 || within(opcode, 0x70, 0x73))) {
      extensions.add(X86Extension.AVX512_VBMI);
    } else if (map == 3 && within(opcode, 0x70, 0x73)) {
      extensions.add(X86Extension.AVX512_VBMI); // Of VBMI2, which no CPU has without VBMI.
    }
    skipVectorOperands(map, opcode);
  }

  private void skipVectorOperands(int map, int opcode) {
    char form = map == 1 ? TWO_BYTES.charAt(opcode) : map == 3 ? 'B' : 'm';
    // Of the first map, only vzeroupper has no ModRM byte.
    skip(form == 'B' ? 'B' : map == 1 && opcode == 0x77 ? '.' : 'm');
  }

  private void skip(char form) {
    if (form == 'm' || form == 'B' || form == 'Z') {
      int modrm = next();
      int mode = modrm >> 6;
      int base = mode != 3 && (modrm & 7) == 4 ? next() & 7 : modrm & 7;
      at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    }
    hasData |= form == 'x';
    at +=
        switch (form) {
          case 'b', 'B' -> 1;
          case 'w' -> 2;
          case 'e' -> 3;
          case 'd' -> 4;
          case 'z', 'Z' -> narrow && !wide ? 2 : 4;
          case 'v' -> wide ? 8 : narrow ? 2 : 4;
          default -> 0;
        };
  }

  private static boolean within(int value, int least, int most) {
    return value >= least && value <= most;
  }
}
