package phost.client;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static phost.client.Cases.QUERY;
import static phost.client.Cases.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a stand-in, and a client of it. */
@Timeout(90)
abstract class StandInCase {
  static final Batch BATCH = new Batch(1);
  static final Duration SHORT = Duration.ofMillis(200);
  static final String TOKEN = "0123456789abcdef";

  @TempDir Path folder;
  StandIn host;
  Client client;

  @BeforeEach
  void start() throws IOException {
    host = new StandIn();
  }

  @AfterEach
  void stop() {
    host.release();
    if (client != null) {
      client.close();
    }
    host.close();
  }

  Job attach(Duration deadline) throws Exception {
    Path token = Files.writeString(folder.resolve("token"), TOKEN);
    client = new Client(new Options(host.address(), token, null, deadline));
    return client.attach("tolls");
  }

  static UnavailableException unavailable(Job job) {
    return assertThrows(UnavailableException.class, () -> job.decide(BATCH, QUERY));
  }

  static void recovers(Job job) throws Exception {
    eventually(() -> job.decide(BATCH, QUERY).observing());
  }
}
