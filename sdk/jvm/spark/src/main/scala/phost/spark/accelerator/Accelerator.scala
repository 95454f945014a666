package phost.spark.accelerator

import org.apache.spark.sql.execution.SparkPlan

import phost.client.Plan.Device

/**
 * Steers a plug-in that replaces Spark's operators with its own wherever it can. It has no state,
 * and a constructor without arguments.
 */
private[spark] trait Accelerator {

  /** Where Spark's own operators run. */
  def host: Device

  def device: Device

  /** Says what is possible for a plan that the accelerator has not seen yet. Called once a shape. */
  def survey(plan: SparkPlan): Survey

  /**
   * Returns a plan in which the accelerator will leave the `held` nodes alone. It is called just
   * before each of the accelerator's rules, so also on single stages and partly converted plans.
   */
  def hold(plan: SparkPlan, held: SparkPlan => Boolean): SparkPlan

  /** Whether a node of an executed plan is the accelerator's. */
  def accelerated(node: SparkPlan): Boolean

  /**
   * Returns the node that this one replaced, if it keeps it. Otherwise the replacement is
   * recognised by the kind in its class's name.
   */
  def original(node: SparkPlan): SparkPlan = node
}

/** What is possible for the nodes of one plan. Keeping them all on the host must be. */
private[spark] trait Survey {

  /** Whether the accelerator takes the node when nothing is held. */
  def movable(node: SparkPlan): Boolean

  /** Whether `child` can feed `parent`, when each is on the accelerator or not, as given. */
  def allows(
      child: SparkPlan,
      childAccelerated: Boolean,
      parent: SparkPlan,
      parentAccelerated: Boolean): Boolean
}

private[spark] object Accelerator {

  /** Loads one by its class's name, so that only the accelerator in use need be installed. */
  def named(className: String): Accelerator =
    Class.forName(s"phost.spark.accelerator.$className").asSubclass(classOf[Accelerator]).getConstructor().newInstance()
}
