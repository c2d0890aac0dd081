package dev.firn.change;

/**
 * A captured column.
 *
 * @param id its identity within the table's lineage. A rename or a widening keeps it; any other new
 *     type, or a drop and re-add, takes a new one. In a source that cannot be read again, every
 *     type keeps it
 * @param sourceType the source's own words for its type, for people to read
 */
public record Column(int id, String name, ValueType type, String sourceType) {}
