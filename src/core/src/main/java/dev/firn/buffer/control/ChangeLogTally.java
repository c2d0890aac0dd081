package dev.firn.buffer.control;

/**
 * What apply last confirmed of a change log's size.
 *
 * @param seq up to which it was found whole
 * @param records capture's count at {@code seq}
 * @param surplus how many more rows than records it has at least: those of earlier epochs and those
 *     that landed twice, less any that were deleted
 * @param doubted whether its size says nothing, because it was short and may have been rewound
 */
public record ChangeLogTally(long epoch, long seq, long records, long surplus, boolean doubted) {}
