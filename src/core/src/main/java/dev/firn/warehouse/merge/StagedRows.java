package dev.firn.warehouse.merge;

import dev.firn.warehouse.chunk.StagingTable;
import java.util.List;

/**
 * Rows of a snapshot that go from their staging table straight into an empty table, and so are not
 * in the change log.
 *
 * @param columns those of the staging table
 * @param overflows how many values overflowed and leave a NULL
 * @param approximations how many overflowed and leave an approximation
 */
public record StagedRows(
    StagingTable table, List<String> columns, long rows, long overflows, long approximations) {}
