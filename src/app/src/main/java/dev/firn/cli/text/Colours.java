package dev.firn.cli.text;

import picocli.CommandLine.Help.Ansi;

/** Colours states and results on a terminal, unless NO_COLOR is set. */
public final class Colours {
  private static final boolean ENABLED = Ansi.AUTO.enabled();

  private Colours() {}

  /** By its first word. Other text stays as it is. */
  public static String state(String text) {
    Ansi.Style colour =
        switch (text.strip().split("[ ,;:]", 2)[0]) {
          case "current", "running", "snapshots", "equal", "ok" -> Ansi.Style.fg_green;
          case "loading", "repairing" -> Ansi.Style.fg_blue;
          case "paused", "stopped", "unfinished", "WARNING" -> Ansi.Style.fg_yellow;
          case "held", "incomplete", "gap", "absent", "waiting", "silent", "different", "FAULT" ->
              Ansi.Style.fg_red;
          default -> null;
        };
    return ENABLED && colour != null ? colour.on() + text + colour.off() : text;
  }
}
