package phost.spark

import java.util.concurrent.{CompletableFuture, ExecutionException, TimeUnit, TimeoutException}

import scala.jdk.CollectionConverters._

import phost.client.{Batch, Client, PlaceQuery, PlaceReport, Plan}

/** Phost's answer for one plan and batch. Its placement is legal, and only advice if `observing`. */
private[spark] final case class Answer(chosenBy: String, observing: Boolean, devices: Option[Shape.Devices])

/** A streaming query's job in phost. No call throws, and only `await` blocks. */
private[spark] final class Link(settings: Settings, trouble: Trouble) {
  private val client = new Client(settings.options)
  private val job = client.attach(settings.job)

  @volatile private var answering = true

  def ask(batch: MicroBatch, plan: Plan): CompletableFuture[Option[Answer]] =
    job
      .decideAsync(new Batch(batch.number), new PlaceQuery(plan, batch.expectedRows, !batch.size.exact))
      .handle { (decision, error) =>
        answering = error == null
        if (error != null) {
          trouble.note(error)
          None
        } else if (decision.observing) {
          Some(Answer(decision.chosenBy, observing = true, Shape.read(plan, decision.answer.advice.asScala).toOption))
        } else {
          val placed = Shape.read(plan, decision.answer.devices.asScala)
          placed.left.foreach(fault => trouble.note(s"phost's answer is wrong: $fault"))
          placed.toOption.map(p => Answer(decision.chosenBy, observing = false, Some(p)))
        }
      }

  /** Waits only if the last question was answered, so a silent phost costs one deadline in all. */
  def await(question: CompletableFuture[Option[Answer]]): Option[Answer] =
    try question.get(if (answering) settings.options.deadline.toNanos else 0, TimeUnit.NANOSECONDS)
    catch {
      case _: TimeoutException | _: ExecutionException => None
      case _: InterruptedException =>
        Thread.currentThread.interrupt()
        None
    }

  def report(batch: MicroBatch, outcome: Outcome, rows: Long, latencySeconds: Option[Double]): Unit = {
    val plan = batch.plan(outcome.run.shape)
    val names = plan.operators.asScala.map(_.name)
    val operators = names.zip(outcome.ran).map { case (name, device) => new PlaceReport.OperatorRun(name, device, null) }
    // Spark's timers overlap, and miss costs that a placement changes, such as planning and starting
    // native code. Only the query's wall time has them all.
    val whole = new PlaceReport.GroupRun(names.asJava, outcome.seconds)
    val report = new PlaceReport(
      plan,
      rows,
      operators.asJava,
      Seq(whole).asJava,
      java.util.List.of(),
      latencySeconds.map(Double.box).orNull)
    job.reportAsync(new Batch(batch.number), report).whenComplete { (_, error) =>
      if (error != null) trouble.note(error)
    }
  }

  def close(): CompletableFuture[Void] = job.detach().thenRunAsync(() => client.close())
}
