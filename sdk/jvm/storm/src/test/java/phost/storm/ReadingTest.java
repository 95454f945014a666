package phost.storm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ReadingTest {
  private static Reading of(Map<Integer, Double> sent) {
    List<Reading.Part> parts = List.of(new Reading.Part(2, 3, 0.25, sent));
    return new Reading(10, 30, 0.5, 300, Double.NaN, new Reading.Latency(4, 2), parts);
  }

  @Test
  void survivesTheTrip() {
    Reading reading = of(Map.of(1, 12.5, 7, 3.0));
    assertEquals(reading, Reading.decode(reading.encode()));
  }

  @Test
  void aHugeOneKeepsItsHeaviestLinksAndFitsInZooKeeper() {
    Map<Integer, Double> sent = new HashMap<>();
    for (int task = 1; task <= 140_000; task++) {
      sent.put(task, (double) task);
    }
    byte[] bytes = of(sent).encode();
    assertTrue(bytes.length < 1_000_000, bytes.length + " bytes");
    assertTrue(Reading.decode(bytes).executors().get(0).sent().containsKey(140_000));
  }

  @Test
  void damageIsRefusedOrLeavesFiguresThatPhostTakes() {
    Random random = new Random(1);
    byte[] sound = of(Map.of(1, 12.5, 7, 3.0)).encode();
    int refused = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] bytes = Arrays.copyOf(sound, sound.length - random.nextInt(2) * random.nextInt(60));
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        for (Reading.Part part : Reading.decode(bytes).executors()) {
          assertTrue(!(part.cpu() < 0 || part.cpu() > 1e6));
          assertTrue(part.sent().values().stream().allMatch(x -> x >= 0 && x < 1e15));
        }
      } catch (IllegalArgumentException e) {
        refused++;
      }
    }
    assertTrue(refused > 1000 && refused < 19_000, refused + " were refused");
  }
}
