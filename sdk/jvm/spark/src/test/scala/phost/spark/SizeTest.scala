package phost.spark

import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

class SizeTest {
  private val kafka = Some("""{"a":{"0":10,"1":20},"b":{"0":5}}""") -> """{"a":{"0":15,"1":20,"2":3},"b":{"0":9}}"""

  @Test def kafkasOffsetsCountRows(): Unit = {
    assertEquals(Size(12, exact = true), Size.between(Seq(kafka)))
    assertEquals(Size(24, exact = true), Size.between(Seq(kafka, kafka)))
  }

  @Test def otherOffsetsGiveOnlyADistance(): Unit = {
    assertEquals(Size(3, exact = false), Size.between(Seq(Some("4") -> "7")))
    val files = Some("""{"logOffset":1}""") -> """{"logOffset":2}"""
    assertEquals(Size(13, exact = false), Size.between(Seq(kafka, files)))
  }

  @Test def offsetsThatSayNothingGiveNoDistance(): Unit =
    for (offsets <- Seq(None -> kafka._2, Some("{") -> "shard-9", Some("9") -> "2", Some("") -> "")) {
      assertEquals(Size(0, exact = false), Size.between(Seq(offsets)))
    }
}
