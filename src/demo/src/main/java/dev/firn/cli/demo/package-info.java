/** The demo, and the throwaway databases that it and the tests run on. */
package dev.firn.cli.demo;
