/** The batch in its phases, and the three steps that a capture route takes it through. */
package dev.firn.capture.steps;
