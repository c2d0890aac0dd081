package dev.firn.change;

import org.apache.commons.codec.digest.DigestUtils;

/** The one hash that stored names and keys are built from. Changing it changes stored formats. */
public final class Digests {

  private Digests() {}

  /** The first 128 bits of the text's SHA-256, as 32 hexadecimal digits. */
  public static String hex(String text) {
    return DigestUtils.sha256Hex(text).substring(0, 32);
  }
}
