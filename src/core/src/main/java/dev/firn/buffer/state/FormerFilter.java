package dev.firn.buffer.state;

import dev.firn.change.TableId;
import java.util.Set;

/**
 * The steps that may have dropped some of a table's rows under another name.
 *
 * @param routes a digest of each route that has such steps
 * @param columns those that the steps read, by the steps' names for them
 */
public record FormerFilter(TableId table, Set<String> routes, Set<String> columns) {}
