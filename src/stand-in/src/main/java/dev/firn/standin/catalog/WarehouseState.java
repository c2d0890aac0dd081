package dev.firn.standin.catalog;

/** What the account's warehouses are doing. They count as one. */
public interface WarehouseState {
  boolean isStarted();

  int runningStatements();

  /** Lets running statements end first. Returns false if it is not started. */
  boolean suspend();
}
