/** The part of Confluent's schema registry API that producers and consumers use. */
package dev.firn.standin.registry;
