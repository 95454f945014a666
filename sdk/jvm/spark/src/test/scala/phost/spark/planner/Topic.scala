package phost.spark.planner

import java.util.concurrent.ConcurrentHashMap

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.catalog.{SupportsRead, Table, TableCapability, TableProvider}
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.connector.read.streaming.{MicroBatchStream, Offset}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import phost.spark.LocalSpark

/** A source whose rows are their own offsets. Like Kafka, it has no statistics, and offsets that count rows. */
final class Topic extends TableProvider {
  override def inferSchema(options: CaseInsensitiveStringMap): StructType = Topic.columns

  override def getTable(schema: StructType, partitioning: Array[Transform], options: java.util.Map[String, String]): Table =
    new Topic.Source(options.get("name"))
}

object Topic {
  private val columns = StructType.fromDDL("id long")
  private val ends = new ConcurrentHashMap[String, Long]

  /** Returns the ids of the rows that it adds. */
  def append(name: String, rows: Long): (Long, Long) = {
    val end = ends.merge(name, rows, _ + _)
    (end - rows, end)
  }

  private final case class Position(rows: Long) extends Offset {
    override def json: String = s"""{"topic":{"0":$rows}}"""
  }

  private final case class Slice(from: Long, until: Long) extends InputPartition

  private def rows(offset: String): Long = LocalSpark.json.readTree(offset).at("/topic/0").asLong

  private final class Source(override val name: String) extends SupportsRead with Scan with MicroBatchStream {
    override def schema: StructType = Topic.columns
    override def readSchema: StructType = Topic.columns
    override def capabilities: java.util.Set[TableCapability] = Set(TableCapability.MICRO_BATCH_READ).asJava
    override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = () => this
    override def toMicroBatchStream(checkpoint: String): MicroBatchStream = this
    override def initialOffset: Offset = Position(0)
    override def latestOffset: Offset = Some(ends.getOrDefault(name, 0L)).filter(_ > 0).map(Position).orNull
    override def deserializeOffset(json: String): Offset = Position(rows(json))
    override def commit(end: Offset): Unit = ()
    override def stop(): Unit = ()
    override def createReaderFactory: PartitionReaderFactory = Readers

    override def planInputPartitions(start: Offset, end: Offset): Array[InputPartition] = {
      val cuts = (0 to 3).map(i => rows(start.json) + (rows(end.json) - rows(start.json)) * i / 3)
      cuts.zip(cuts.tail).map { case (from, until) => Slice(from, until) }.toArray
    }
  }

  private object Readers extends PartitionReaderFactory {
    override def createReader(partition: InputPartition): PartitionReader[InternalRow] = new PartitionReader[InternalRow] {
      private val slice = partition.asInstanceOf[Slice]
      private var id = slice.from - 1

      override def next(): Boolean = { id += 1; id < slice.until }
      override def get: InternalRow = InternalRow(id)
      override def close(): Unit = ()
    }
  }
}
