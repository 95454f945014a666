package phost.spark

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.core.JacksonException
import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import com.fasterxml.jackson.databind.node.MissingNode

/**
 * What a batch's offsets say of its size before it runs.
 *
 * @param distance how far the offsets moved, in the sources' own units
 * @param exact those units are rows
 */
private[spark] final case class Size(distance: Long, exact: Boolean)

private[spark] object Size {
  private val mapper = new ObjectMapper

  /** Takes each source's first and last offset, as JSON. A new source has no first. */
  def between(offsets: Seq[(Option[String], String)]): Size = {
    val sizes = offsets.map {
      case (Some(start), end) => Size(distance(parse(start), parse(end)), countsRecords(parse(end)))
      case _ => Size(0, exact = false)
    }
    Size(sizes.map(_.distance).sum, sizes.forall(_.exact))
  }

  private def parse(offset: String): JsonNode =
    try mapper.readTree(offset)
    catch { case _: JacksonException => MissingNode.getInstance }

  private def distance(start: JsonNode, end: JsonNode): Long =
    if (end.isIntegralNumber) math.max(0, end.asLong - start.asLong)
    else end.fieldNames.asScala.map(key => distance(start.path(key), end.get(key))).sum

  /** Kafka's offsets map topics to partitions to positions. */
  private def countsRecords(offset: JsonNode): Boolean =
    offset.isObject && offset.asScala.forall { topic =>
      topic.isObject && topic.properties.asScala.forall { partition =>
        partition.getKey.forall(_.isDigit) && partition.getValue.isIntegralNumber
      }
    }
}
