package dev.firn.standin.catalog;

/**
 * One kind of the small records that are kept about objects.
 *
 * @param name part of the stored format
 */
public record MetadataTopic<T extends Record>(String name, Class<T> type) {}
