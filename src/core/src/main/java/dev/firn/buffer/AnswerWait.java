package dev.firn.buffer;

import java.util.concurrent.Future;

/** How a caller waits for the cluster's answer. A failure is thrown as Kafka gave it. */
interface AnswerWait {

  <T> T await(Future<T> answer);
}
