package org.apache.storm.executor;

import java.util.concurrent.CountDownLatch;

/** Has the stack of an executor whose bolt is slow to prepare. */
public final class SlowExecutor {
  private SlowExecutor() {}

  public static Void init(CountDownLatch entered, CountDownLatch prepared)
      throws InterruptedException {
    entered.countDown();
    prepared.await();
    return null;
  }
}
