package dev.firn.kafka;

import dev.firn.config.properties.SettingsException;
import java.util.Arrays;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;

/** Sorts the Kafka clients' failures by who has to act. */
public final class KafkaFaults {

  private KafkaFaults() {}

  /** A {@link SettingsException} where a person must act, and otherwise a failure to retry. */
  public static RuntimeException explain(KafkaException failure, String brokers) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String said = String.valueOf(cause.getMessage());
      if (cause instanceof AuthenticationException) {
        return new SettingsException(
            "Kafka refused the login: %s. Check the kafka.sasl.* and kafka.ssl.* settings."
                .formatted(said));
      } else if (cause instanceof AuthorizationException) {
        return new SettingsException(
            "Kafka denied access: %s. Allow Firn's user the topics, groups and transactional ids that start with the name setting."
                .formatted(said));
      } else if (cause instanceof InvalidReplicationFactorException) {
        return new SettingsException(
            "Kafka cannot make a topic: " + said + " Lower kafka.topic.replication.");
      } else if (refusesTopic(cause)) {
        return new SettingsException(
            "Kafka cannot make a topic: %s Set kafka.max.request.size, kafka.topic.retention, kafka.topic.partitions and kafka.topic.replication within the cluster's limits."
                .formatted(said));
      } else if (cause instanceof RecordTooLargeException) {
        return new KafkaException(
            "Kafka refused a record as too large. Raise max.message.bytes of Firn's topics, as `firn doctor` shows, or lower kafka.max.request.size.",
            failure);
      } else if (isAboutJaas(cause)) {
        // The parser quotes the word that it stumbled on, which may be the password.
        return new SettingsException(
            "kafka.sasl.jaas.config is missing or cannot be read. Write it as: org.apache.kafka.common.security.plain.PlainLoginModule required username=\"NAME\" password=\"SECRET\";");
      } else if (cause instanceof ConfigException && !said.contains("bootstrap")) {
        return new SettingsException("A kafka.* setting is wrong: " + said);
      } else if (cause instanceof RetriableException || cause instanceof ConfigException) {
        return new KafkaException(
            "Kafka at %s cannot be reached (%s). Check kafka.brokers and kafka.security.protocol, and that it is up."
                .formatted(brokers, said),
            failure);
      } else if (cause instanceof KafkaException && said.matches("(?s).*\\b(SSL|PEM)\\b.*")) {
        return new SettingsException("A kafka.ssl.* setting is wrong: " + said);
      }
    }
    return failure;
  }

  /** Whether a new topic is outside the cluster's limits. The subclasses mean other things. */
  static boolean refusesTopic(Throwable failure) {
    return failure instanceof PolicyViolationException
        || failure.getClass() == InvalidConfigurationException.class;
  }

  private static boolean isAboutJaas(Throwable cause) {
    return cause instanceof IllegalArgumentException
        && Arrays.stream(cause.getStackTrace())
            .limit(1)
            .anyMatch(frame -> frame.getClassName().contains(".security.Jaas"));
  }

  /** Whether another producer has taken over this one's transactional id. */
  public static boolean isFenced(Throwable failure) {
    return ExceptionUtils.indexOfType(failure, ProducerFencedException.class) >= 0
        || ExceptionUtils.indexOfType(failure, InvalidProducerEpochException.class) >= 0;
  }
}
