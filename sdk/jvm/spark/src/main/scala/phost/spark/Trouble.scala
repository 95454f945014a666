package phost.spark

import java.util.concurrent.{CompletionException, TimeUnit}

import scala.util.control.NonFatal

import org.slf4j.LoggerFactory

import phost.client.PhostException

/** Keeps failures from Spark, and logs one line for each spell of them. */
private[spark] final class Trouble(subject: String) {
  private var lastNanos: Option[Long] = None

  def note(cause: String): Unit = synchronized {
    val now = System.nanoTime
    val news = lastNanos.forall(now - _ > Trouble.QuietNanos)
    lastNanos = Some(now)
    val line = s"$subject goes on without phost's placement: $cause"
    if (news) Trouble.log.warn(line) else Trouble.log.debug(line)
  }

  def note(error: Throwable): Unit = error match {
    case wrapper: CompletionException if wrapper.getCause != null => note(wrapper.getCause)
    case _: PhostException | _: IllegalArgumentException => note(error.getMessage)
    case _ => note(error.toString)
  }

  /** A LinkageError is what a missing accelerator, or another version of Spark, looks like. */
  def guard[A](fallback: A)(work: => A): A =
    try work
    catch {
      case error @ (NonFatal(_) | _: LinkageError | _: StackOverflowError) =>
        note(error)
        fallback
    }
}

private object Trouble {
  private val log = LoggerFactory.getLogger("phost.spark")

  /** So long without a failure ends a spell. */
  private val QuietNanos = TimeUnit.MINUTES.toNanos(5)
}
