package phost.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static phost.client.Cases.assertSays;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These parse addresses, and connect to none. */
class EndpointTest {
  private static final Path TOKEN = Path.of("engine.token");

  @TempDir Path folder;

  private static Endpoint endpoint(String server, Path token) throws BadInputException {
    return new Endpoint(new Options(server, token, null, null));
  }

  @ParameterizedTest
  @CsvSource({
    ", http://127.0.0.1:7465",
    "localhost:1, http://localhost:1",
    "[::1]:1, http://[::1]:1",
    "HTTP://127.1.2.3:1/, http://127.1.2.3:1",
    "phost.invalid:1, https://phost.invalid:1",
    "https://phost.invalid/under/, https://phost.invalid/under"
  })
  void onlyLoopbackIsPlain(String server, String expected) throws Exception {
    assertEquals(expected + "/x", endpoint(server, TOKEN).uri("/x").toString());
  }

  @ParameterizedTest
  @CsvSource({
    "http://phost.invalid, in the clear",
    "http://127.0.0.1.invalid, in the clear",
    "http://localhost.invalid, in the clear",
    "http://0.0.0.0:1, in the clear",
    "http://[::]:1, in the clear",
    "http://127.999.0.1, give a URL",
    "ftp://localhost, give a URL",
    "localhost:70000, give a URL",
    "http://localhost?x, give a URL",
    "two words, give a URL",
    "https://me:secret@phost.invalid, remove it"
  })
  void badAddressesAreRefused(String server, String says) {
    BadInputException e = assertThrows(BadInputException.class, () -> endpoint(server, TOKEN));
    assertSays(says, e);
    assertFalse(e.getMessage().contains("secret"));
  }

  @Test
  void badOptionsAreRefused() throws Exception {
    String server = "https://phost.invalid";
    Path empty = Files.createFile(folder.resolve("empty"));
    Map.of(
            new Options(server, null, null, null), "no token file",
            new Options(server, TOKEN, folder.resolve("none"), null), "no such file",
            new Options(server, TOKEN, empty, null), "the CA file " + empty,
            new Options(server, TOKEN, null, Duration.ZERO), "the deadline")
        .forEach(
            (options, says) ->
                assertSays(says, assertThrows(BadInputException.class, () -> new Client(options))));
  }

  @Test
  void aTokenIsOneWord() throws Exception {
    Path file = folder.resolve("token");
    Endpoint endpoint = endpoint("localhost:1", file);
    Files.writeString(file, "\uFEFF0123456789abcdef\r\n");
    assertEquals("0123456789abcdef", endpoint.token());
    for (String text : List.of("", "0123456789abcdef\nHeader: x", "x".repeat(5000))) {
      Files.writeString(file, text);
      assertSays("holds no token", assertThrows(UnavailableException.class, endpoint::token));
    }
  }
}
