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
import java.util.function.Function;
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
  HostSurvey(Function<SourceSettings, Optional<Writable>> role, SourceSettings settings) {
    this.settings = settings;
    List<CompletableFuture<Answer>> asked =
        settings.hosts().stream()
            .map(
                host ->
                    CompletableFuture.supplyAsync(
                        () -> ask(role, settings.at(host)),
                        task -> KafkaThread.daemon("ask " + host, task).start()))
            .toList();
    this.answers = asked.stream().map(CompletableFuture::join).toList();
  }

  /** The settings for the host that is the primary now. A URL's only host is not asked. */
  public static SourceSettings primaryOf(SourceEngine engine, SourceSettings settings) {
    return settings.hosts().size() == 1
        ? settings
        : settings.at(new HostSurvey(engine::writable, settings).primary());
  }

  private static Answer ask(
      Function<SourceSettings, Optional<Writable>> role, SourceSettings host) {
    try {
      return new Answer(host.address(), role.apply(host).orElse(null), null);
    } catch (SourceException e) {
      return new Answer(host.address(), null, e);
    }
  }

  ServerAddress primary() {
    return best().stream().findFirst().orElseThrow(this::noPrimary).host();
  }

  /** The primary, under each of its names. Throws if two servers have an equal claim. */
  private List<Answer> best() {
    long highest = answers.stream().mapToLong(Answer::rank).max().orElseThrow();
    List<Answer> best =
        answers.stream().filter(each -> each.writable() != null && each.rank() == highest).toList();
    if (best.stream().map(Answer::writable).distinct().count() > 1) {
      throw SourceException.outage(
          "%s each take writes, so Firn cannot tell which is the primary. Make the others read-only, or take them out of source.%s.url."
              .formatted(
                  best.stream().map(each -> each.host().toString()).collect(joining(" and ")),
                  settings.name()));
    }
    return best;
  }

  /** Throws if another has taken over. A host that does not answer keeps the rank that it had. */
  void requireSamePrimaryAs(HostSurvey earlier) {
    Answer former = earlier.best().get(0);
    List<Answer> best = best();
    if (best.isEmpty() || best.stream().anyMatch(each -> each.host().equals(former.host()))) {
      return;
    }
    boolean answered =
        answers.stream()
            .anyMatch(each -> each.host().equals(former.host()) && each.failure() == null);
    if (answered || best.get(0).rank() >= former.rank()) {
      throw SourceException.outage(
          "%s has taken over from %s as the primary, so Firn moves there."
              .formatted(best.get(0).host(), former.host()));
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
