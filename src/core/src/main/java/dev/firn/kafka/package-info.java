/**
 * Kafka's clients as Firn sets them up: reading a partition, making topics, and checking a cluster.
 */
package dev.firn.kafka;
