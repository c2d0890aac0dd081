package dev.firn.source.hosts;

import static java.util.stream.Collectors.joining;

import dev.firn.config.ServerAddress;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceEngine.Writable;
import dev.firn.source.SourceException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;

/** What each of a URL's hosts has just said of itself. */
public final class HostSurvey {
  private record Answer(
      ServerAddress host, @Nullable Writable writable, @Nullable SourceException failure) {
    long rank() {
      return writable == null ? -1 : writable.rank();
    }

    @Override
    public String toString() {
      return failure == null ? host + " is read-only." : String.valueOf(failure.getMessage());
    }
  }

  private final SourceSettings settings;
  private final List<Answer> answers;

  /** Asks all at once, since one that is down may take long to fail. */
  HostSurvey(SourceEngine engine, SourceSettings settings) {
    this.settings = settings;
    List<CompletableFuture<Answer>> asked =
        settings.hosts().stream()
            .map(
                host ->
                    CompletableFuture.supplyAsync(
                        () -> ask(engine, settings.at(host)),
                        task -> KafkaThread.daemon("ask " + host, task).start()))
            .toList();
    this.answers = asked.stream().map(CompletableFuture::join).toList();
  }

  /** The settings for the host that is the primary now. A URL's only host is not asked. */
  public static SourceSettings primaryOf(SourceEngine engine, SourceSettings settings) {
    if (settings.hosts().size() == 1) {
      return settings;
    }
    HostSurvey survey = new HostSurvey(engine, settings);
    return settings.at(survey.primary().orElseThrow(survey::noPrimary));
  }

  private static Answer ask(SourceEngine engine, SourceSettings host) {
    try {
      return new Answer(host.address(), engine.writable(host).orElse(null), null);
    } catch (SourceException e) {
      return new Answer(host.address(), null, e);
    }
  }

  /** Throws if two servers have an equal claim. */
  private Optional<ServerAddress> primary() {
    List<Answer> best = best();
    if (best.stream().map(Answer::writable).distinct().count() > 1) {
      throw SourceException.outage(
          "%s each take writes, so Firn cannot tell which is the primary. Make the others read-only, or take them out of source.%s.url."
              .formatted(
                  best.stream().map(each -> each.host().toString()).collect(joining(" and ")),
                  settings.name()));
    }
    return best.stream().map(Answer::host).findFirst();
  }

  private List<Answer> best() {
    long highest = answers.stream().mapToLong(Answer::rank).max().orElseThrow();
    return answers.stream()
        .filter(each -> each.writable() != null && each.rank() == highest)
        .toList();
  }

  /** Throws if this host has answered, and another is the primary. */
  void requireNotSuperseded(ServerAddress host) {
    Optional<ServerAddress> primary = primary();
    boolean answered =
        answers.stream().anyMatch(each -> each.host().equals(host) && each.failure() == null);
    if (answered
        && primary.isPresent()
        && best().stream().noneMatch(each -> each.host().equals(host))) {
      throw SourceException.outage(
          "%s has taken over from %s as the primary, so Firn moves there."
              .formatted(primary.get(), host));
    }
  }

  private SourceException noPrimary() {
    boolean refused =
        answers.stream()
            .map(Answer::failure)
            .filter(Objects::nonNull)
            .anyMatch(failure -> failure.kind() == SourceException.Kind.REFUSED);
    return new SourceException(
        refused ? SourceException.Kind.REFUSED : SourceException.Kind.OUTAGE,
        "Firn finds no primary among the hosts in source.%s.url. %s"
            .formatted(
                settings.name(),
                answers.stream().map(Answer::toString).distinct().collect(joining(" "))));
  }
}
