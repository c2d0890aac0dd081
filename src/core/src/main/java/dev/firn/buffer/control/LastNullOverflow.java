package dev.firn.buffer.control;

/**
 * A partition's last change with an overflow that leaves a NULL. Loaders post it before the change
 * lands, so that apply learns of it without a warehouse.
 */
public record LastNullOverflow(String topic, long seq) {}
