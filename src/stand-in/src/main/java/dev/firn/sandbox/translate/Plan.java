package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Column;
import java.util.List;

/** A query for DuckDB whose columns are named as {@link Column#storedAs} says. */
public record Plan(String sql, List<Column> columns) {}
