package dev.firn.wiring;

import dev.firn.config.Settings;
import org.apache.camel.main.Main;
import org.apache.camel.main.SimpleMainShutdownStrategy;

/** camel-main inside a command, which starts and stops it. */
final class EmbeddedCamelMain extends Main {

  EmbeddedCamelMain(Settings settings) {
    // Camel's own shutdown hook would race the command's stop, and make it wait for run() to end.
    setShutdownStrategy(new SimpleMainShutdownStrategy());
    configure().withSourceLocationEnabled(true).withStreamCachingEnabled(false);
    settings.properties().forEach(this::addOverrideProperty);
  }
}
