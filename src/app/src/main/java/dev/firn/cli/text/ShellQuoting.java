package dev.firn.cli.text;

import java.nio.file.Path;

/** For commands that are printed to be pasted. */
public final class ShellQuoting {

  private ShellQuoting() {}

  /** The path as one argument, in quotes only where it needs them. */
  public static String quote(Path path) {
    String text = path.toString();
    return text.matches("[\\w./:@,+-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
