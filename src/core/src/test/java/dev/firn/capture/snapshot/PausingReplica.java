package dev.firn.capture.snapshot;

import dev.firn.capture.FakeSourceDatabase;
import dev.firn.source.CheckupFinding;
import dev.firn.source.ReadReplica;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Instant;
import java.util.List;

/** It has fences, and no server. */
final class PausingReplica extends ReadReplica {
  volatile boolean paused;

  PausingReplica() {
    super(null, null, null);
  }

  @Override
  public Fence fence(List<SourceTable> tables) {
    return () -> !paused;
  }

  @Override
  public Instant now() {
    return Instant.EPOCH;
  }

  @Override
  public boolean canHave(SourceTable table) {
    return true;
  }

  @Override
  protected String whyBehind() {
    return "It is paused.";
  }

  @Override
  protected List<CheckupFinding> checkSettings(List<SourceTable> tables) {
    return List.of();
  }

  @Override
  public TableReader reader() {
    return new FakeSourceDatabase().reader();
  }

  @Override
  public SourceInspector inspector() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return "the replica";
  }
}
