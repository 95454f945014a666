package phost.client;

import java.nio.file.Path;
import java.time.Duration;

/**
 * How to reach {@code phost serve}. All but the token file may be null.
 *
 * @param server a URL or HOST:PORT, by default http://127.0.0.1:7465. Any address but loopback
 *     needs https.
 * @param tokenFile the server's engine.token, or a copy. It is read for each call, so it may appear
 *     or change later.
 * @param caFile certificates in PEM form, to trust in place of the JVM's
 * @param deadline for each decision and report, by default 250 ms
 */
public record Options(String server, Path tokenFile, Path caFile, Duration deadline) {}
