package dev.firn.buffer.control;

/** The overflows that leave a NULL in a log view or dynamic table, up to a watermark. */
public record CountedOverflows(long watermark, long records, long baseline, long overflows) {}
