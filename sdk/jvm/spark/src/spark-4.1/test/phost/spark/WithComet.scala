package phost.spark

import org.apache.comet.CometSparkSessionExtensions
import org.apache.spark.sql.SparkSession

/** Sessions that have Comet. The build gives the tests' Spark the settings that it needs. */
object WithComet {
  def alone(): SparkSession = LocalSpark.session(new CometSparkSessionExtensions)

  def andPhost(settings: Map[String, String]): SparkSession =
    LocalSpark.configure(LocalSpark.session(new Extension, new CometSparkSessionExtensions), Map("binding" -> "comet") ++ settings)
}
