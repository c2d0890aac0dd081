package dev.firn.source;

import dev.firn.change.ValueType;

/**
 * A column as the source defines it.
 *
 * @param sourceType the source's own words for its type
 * @param logged false where the stream may leave out a value that did change, so that capture has
 *     to read it by key
 */
public record SourceColumn(String name, ValueType type, String sourceType, boolean logged) {}
