package dev.firn.apply;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;

/** Collects what one class warns of. */
public final class CapturedWarnings extends AbstractAppender implements AutoCloseable {

  public final List<String> messages = new CopyOnWriteArrayList<>();
  final List<Throwable> causes = new CopyOnWriteArrayList<>();
  private final Logger logger;

  public CapturedWarnings(Class<?> of) {
    super("warnings", null, null, true, Property.EMPTY_ARRAY);
    logger = (Logger) LogManager.getLogger(of);
    start();
    logger.addAppender(this);
  }

  @Override
  public void append(LogEvent event) {
    if (event.getLevel().equals(Level.WARN)) {
      messages.add(event.getMessage().getFormattedMessage());
      Optional.ofNullable(event.getThrown()).ifPresent(causes::add);
    }
  }

  @Override
  public void close() {
    logger.removeAppender(this);
  }
}
