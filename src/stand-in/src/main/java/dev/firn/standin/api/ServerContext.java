package dev.firn.standin.api;

import dev.firn.standin.Faults;
import dev.firn.standin.Meter;
import dev.firn.standin.Timing;
import dev.firn.standin.engine.AccountStore;

/** What the handlers of one stand-in share. */
public record ServerContext(
    AccountStore store, String baseUrl, Timing timing, Meter meter, Faults faults) {}
