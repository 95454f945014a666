package phost.spark.planner

import org.apache.spark.sql.{DataFrame, SQLContext, SaveMode}
import org.apache.spark.sql.sources.{BaseRelation, CreatableRelationProvider}
import org.apache.spark.sql.types.StructType

/** A sink that takes its rows as Spark's JDBC sink does, or with `as=kafka` as Kafka's does. */
final class Database extends CreatableRelationProvider {
  override def createRelation(context: SQLContext, mode: SaveMode, options: Map[String, String], data: DataFrame): BaseRelation = {
    val rows = if (options("as") == "kafka") data.queryExecution.toRdd else data.rdd
    Database.written = (rows.getNumPartitions, rows.count())
    new BaseRelation {
      override def sqlContext: SQLContext = context
      override def schema: StructType = data.schema
    }
  }
}

object Database {

  /** The partitions and rows of the last write. */
  @volatile var written: (Int, Long) = (0, 0L)
}
