package phost.spark

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}

import phost.spark.accelerator.{AcceleratedRun, Fence}
import phost.spark.planner.{PlannedRun, Strategy}

/**
 * Lets phost choose how each micro-batch runs. List it in `spark.sql.extensions`, before the
 * accelerator's extension if there is one.
 */
final class Extension extends (SparkSessionExtensions => Unit) {
  private val trouble = new Trouble("Spark")

  override def apply(extensions: SparkSessionExtensions): Unit = {
    // Analysis is the first thing that Spark does once a batch has its offsets.
    extensions.injectCheckRule(session => _ => trouble.guard(())(Queries.current(session)))
    extensions.injectPlannerStrategy(new Strategy(_, trouble))
    inject(extensions, (session, plan) => AcceleratedRun.place(session, PlannedRun.withoutAdaptation(plan)))

    // Rules run in the order of injection, and this one must follow the accelerator's. Spark builds
    // a session's parser after it has applied every extension, and before it collects their rules.
    lazy val injectLast: Unit = inject(extensions, (_, plan) => Fence.removeAll(plan))
    extensions.injectParser { (_, parser) =>
      injectLast
      parser
    }
  }

  /** A whole plan reaches one rule under adaptive execution, and the other without it. */
  private def inject(extensions: SparkSessionExtensions, rewrite: (SparkSession, SparkPlan) => SparkPlan): Unit = {
    extensions.injectQueryStagePrepRule(new Rewrite(_, rewrite))
    extensions.injectColumnar { session =>
      new ColumnarRule {
        override def preColumnarTransitions: Rule[SparkPlan] = new Rewrite(session, rewrite)
      }
    }
  }

  private final class Rewrite(session: SparkSession, rewrite: (SparkSession, SparkPlan) => SparkPlan)
      extends Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan = trouble.guard(plan)(rewrite(session, plan))
  }
}
