package dev.firn.change.rename;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.time.Instant;
import java.util.Map;

/**
 * A captured table, the ghost, has taken over a name that has a table in the warehouse. The name
 * gets a snapshot whose records are not in Kafka: apply makes one of each record that the ghost has
 * had since its own last snapshot began. Part of a stored format.
 *
 * @param seq at which that snapshot starts
 * @param ghost as it ended under its own name
 * @param ghostIds by the id of each column of the schema, that of the ghost's column
 */
public record TableTakeover(
    long seq,
    TableState ghost,
    TableId to,
    long schemaVersion,
    Instant time,
    Map<Integer, Integer> ghostIds) {}
