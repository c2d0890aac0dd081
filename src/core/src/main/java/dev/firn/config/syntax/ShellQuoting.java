package dev.firn.config.syntax;

/** For commands that are printed to be pasted. */
public final class ShellQuoting {

  private ShellQuoting() {}

  /** A path or a table's name as one argument, in quotes only where it needs them. */
  public static String quote(Object argument) {
    String text = argument.toString();
    return text.matches("[\\w./:@,+-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
