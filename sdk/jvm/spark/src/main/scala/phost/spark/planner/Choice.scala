package phost.spark.planner

import phost.client.Plan

/**
 * A way to run a join or another operator that needs its rows grouped or sorted. To phost it is a device.
 * Every choice gives the same rows, because Spark adds whatever shuffle or sort it leaves wanting.
 */
private[spark] sealed abstract class Choice(val name: String) extends Serializable {

  /** Policies fall back on the kind "cpu". */
  def device: Plan.Device = new Plan.Device(name, if (this == Choice.Spark) "cpu" else name)
}

private[spark] object Choice {

  /** As without phost, with adaptive execution if that is on. It is for all of a plan's operators, or for none. */
  case object Spark extends Choice("spark")

  /** A shuffle to a partition for each core. A join sorts and merges. */
  case object PerCore extends Choice("per-core")

  /** No shuffle: one task reads every partition in turn. A join sorts and merges. */
  case object OneTask extends Choice("one-task")

  case object BroadcastLeft extends Choice("broadcast-left")
  case object BroadcastRight extends Choice("broadcast-right")

  val all: Seq[Choice] = Seq(Spark, PerCore, OneTask, BroadcastLeft, BroadcastRight)

  val named: Map[String, Choice] = all.map(choice => choice.name -> choice).toMap
}
