package dev.firn.change;

/** What capture is doing with a table. */
public enum CapturePhase {
  /** A snapshot is replacing its rows. Until that ends, its changes must not be applied. */
  LOADING,
  /** A snapshot is mending it, or is due to, while its changes keep flowing. */
  REPAIRING,
  /** Kafka has every change. */
  STREAMING,
  /** It cannot be captured until a person acts. */
  HELD,
  /** It no longer exists at the source, or the settings no longer select it. */
  GONE
}
