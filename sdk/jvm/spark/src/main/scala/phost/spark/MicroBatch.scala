package phost.spark

import java.util.concurrent.CompletableFuture

import scala.collection.mutable

/** What is known of one batch of a query, until it is reported. */
private[spark] final class MicroBatch(val number: Long, val size: Size, val expectedRows: Long) {
  private val questions = mutable.Map.empty[Shape, CompletableFuture[Option[Answer]]]
  private val answers = mutable.LinkedHashMap.empty[Shape, Option[Answer]]
  private val outcomes = mutable.LinkedHashMap.empty[Shape, Outcome]

  def ask(shape: Shape, link: Link): CompletableFuture[Option[Answer]] = synchronized {
    questions.getOrElseUpdate(shape, link.ask(this, shape))
  }

  /** The first answer for a shape stands for the whole batch, even if it is none. */
  def settle(shape: Shape, answer: Option[Answer]): Option[Answer] = synchronized {
    answers.getOrElseUpdate(shape, answer)
  }

  def answer(shape: Shape): Option[Option[Answer]] = synchronized(answers.get(shape))

  def planned: Seq[Shape] = synchronized(answers.keys.toSeq)

  /** Phost takes one report for a plan and batch, so runs of one shape add up. */
  def add(outcome: Outcome): Unit = synchronized {
    val shape = outcome.run.shape
    outcomes(shape) = outcomes.get(shape).fold(outcome)(o => o.copy(seconds = o.seconds + outcome.seconds))
  }

  def finished: Seq[Outcome] = synchronized(outcomes.values.toSeq)
}

/** Whether each operator of a run was accelerated, and how long the run took. */
private[spark] final case class Outcome(run: Run, ran: Vector[Boolean], seconds: Double)
