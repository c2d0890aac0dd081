/** Throwaway database servers, for the demo and the tests. */
package dev.firn.demo.database;
