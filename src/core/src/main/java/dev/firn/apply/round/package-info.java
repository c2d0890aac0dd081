/** A round as an immutable value, with its tables' plans and holds. */
package dev.firn.apply.round;
