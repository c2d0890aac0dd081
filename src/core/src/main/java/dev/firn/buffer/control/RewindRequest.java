package dev.firn.buffer.control;

/**
 * Apply found records missing from a table's change log, and asks the loader to land them again.
 *
 * @param generation rises with each request; a {@link LandedOffset} of an earlier one says nothing
 * @param afterSeq the table's watermark: records up to it are not needed
 */
public record RewindRequest(String topic, long generation, long afterSeq) {}
