package phost.spark

import java.util.concurrent.CompletableFuture

import scala.collection.mutable

import phost.client.Plan

/** What is known of one batch of a query, until it is reported. */
private[spark] final class MicroBatch(val number: Long, val size: Size, val expectedRows: Long) {
  private val plans = mutable.Map.empty[Shape, Plan]
  private val questions = mutable.Map.empty[Shape, CompletableFuture[Option[Answer]]]
  private val answers = mutable.LinkedHashMap.empty[Shape, Option[Answer]]
  private val outcomes = mutable.LinkedHashMap.empty[Shape, Outcome]
  private var enclosed = List.empty[(Long, Run)]

  /** A question and its report name the same plan. */
  def plan(shape: Shape): Plan = synchronized(plans.getOrElseUpdate(shape, shape.plan(size)))

  def ask(shape: Shape, link: Link): CompletableFuture[Option[Answer]] = synchronized {
    questions.getOrElseUpdate(shape, link.ask(this, plan(shape)))
  }

  /** The first answer for a shape stands for the whole batch, even if it is none. */
  def settle(shape: Shape, answer: Option[Answer]): Option[Answer] = synchronized {
    answers.getOrElseUpdate(shape, answer)
  }

  def answer(shape: Shape): Option[Option[Answer]] = synchronized(answers.get(shape))

  def planned: Seq[Shape] = synchronized(answers.keys.toList)

  /** Phost takes one report for a plan and batch, so runs of one shape add up. */
  def add(outcome: Outcome): Unit = synchronized {
    val shape = outcome.run.shape
    outcomes(shape) = outcomes.get(shape).fold(outcome)(o => o.copy(seconds = o.seconds + outcome.seconds))
  }

  /** Notes that a run was planned inside the write with that id. */
  def enclose(write: Long, run: Run): Unit = synchronized(enclosed ::= write -> run)

  /** Returns the run that a write's time stands for: its only one that Spark has not timed. */
  def runInside(write: Long): Option[Run] = synchronized {
    val untimed = enclosed.collect { case (`write`, run) if !outcomes.contains(run.shape) => run }
    untimed.headOption.filter(last => untimed.forall(_.shape eq last.shape))
  }

  def finished: Seq[Outcome] = synchronized(outcomes.values.toList)
}

/** Where each operator of a run ran, and how long the run took. */
private[spark] final case class Outcome(run: Run, ran: Shape.Devices, seconds: Double)
