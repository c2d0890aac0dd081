package dev.firn.transform.action;

import dev.firn.change.ActionCall;
import dev.firn.change.ValueType;
import java.util.Map;
import java.util.function.Consumer;

/**
 * What an action does to a row of one table.
 *
 * @param types of the columns that it finds
 * @param byColumn whether it works on each value alone, and so on a part of a row too
 */
public record BoundAction(
    ActionCall action,
    Map<String, ValueType> types,
    boolean byColumn,
    Consumer<RowInProgress> effect) {}
