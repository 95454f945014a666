package phost.client;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real {@code phost serve}, which keeps its port when it is started again. */
final class Server implements AutoCloseable {
  private final Path state;
  private final Path log;
  private Process process;
  private int port;
  private String address;

  Server(Path folder) {
    state = folder.resolve("state");
    log = folder.resolve("log");
  }

  void start(String... flags) throws Exception {
    Path program = Path.of(System.getenv().getOrDefault("PHOST", "../../../bin/phost"));
    assertTrue(Files.isExecutable(program), program + " is missing; build it, or set PHOST");
    List<String> command = new ArrayList<>(List.of(program.toString(), "serve"));
    command.addAll(List.of("--listen", "127.0.0.1:" + port, "--state", state.toString()));
    command.addAll(List.of(flags));
    Path file = state.resolve("address");
    Files.deleteIfExists(file);
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Cases.eventually(
        () -> {
          assertTrue(process.isAlive(), Files.readString(log));
          return Files.exists(file) && Files.size(file) > 0;
        });
    address = Files.readString(file).strip();
    port = URI.create(address).getPort();
  }

  String address() {
    return address;
  }

  Path token(String role) {
    return state.resolve(role + ".token");
  }

  Options options() {
    return new Options(address, token("engine"), null, Cases.AMPLE);
  }

  void kill() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }

  @Override
  public void close() {
    kill();
  }
}
