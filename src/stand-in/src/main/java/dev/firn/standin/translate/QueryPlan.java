package dev.firn.standin.translate;

import dev.firn.standin.catalog.CatalogColumn;
import java.util.List;

/** A query for DuckDB whose columns are named as {@link CatalogColumn#storedAs} says. */
public record QueryPlan(String sql, List<CatalogColumn> columns) {}
