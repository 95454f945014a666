package phost.client;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Locale;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Where the server is, how to know it, and the token to show it. */
final class Endpoint {
  private static final String DEFAULT_SERVER = "http://127.0.0.1:7465";
  private static final int TOKEN_FILE_BYTES = 4096;
  private static final Pattern TOKEN = Pattern.compile("[\\w.~+/=-]{16,512}");

  private final String base;
  private final Path tokenFile;
  private final Path caFile;

  Endpoint(Options options) throws BadInputException {
    tokenFile = options.tokenFile();
    caFile = options.caFile();
    String server = options.server() == null ? "" : options.server().strip();
    base = parse(server.isEmpty() ? DEFAULT_SERVER : server, caFile != null);
    if (tokenFile == null || tokenFile.toString().isEmpty()) {
      throw new BadInputException(
          "no token file is named; give engine.token, from the server's state folder");
    }
  }

  private static String parse(String server, boolean hasCa) throws BadInputException {
    if (server.contains("@")) {
      throw new BadInputException("the server's address holds a user or a password; remove it");
    }
    BadInputException malformed =
        new BadInputException("the server is \"" + server + "\"; give a URL or HOST:PORT");
    URI uri;
    try {
      uri = new URI(server.contains("://") ? server : "//" + server);
    } catch (URISyntaxException e) {
      throw malformed;
    }
    if (uri.getHost() == null
        || uri.getPort() > 65535
        || uri.getRawQuery() != null
        || uri.getRawFragment() != null) {
      throw malformed;
    }
    boolean loopback = isLoopback(uri.getHost());
    String scheme = loopback && !hasCa ? "http" : "https";
    if (uri.getScheme() != null) {
      scheme = uri.getScheme().toLowerCase(Locale.ROOT);
    }
    if (!scheme.matches("https?")) {
      throw malformed;
    }
    if (scheme.equals("http") && !loopback) {
      throw new BadInputException(
          server + " would send the token in the clear; use https:// for any address but loopback");
    }
    return scheme + "://" + uri.getRawAuthority() + uri.getRawPath().replaceFirst("/+$", "");
  }

  /** Looks up no name, since its address could change before the token is sent. */
  private static boolean isLoopback(String host) {
    if (host.startsWith("[")) {
      try {
        return InetAddress.getByName(host).isLoopbackAddress();
      } catch (UnknownHostException e) {
        return false;
      }
    }
    return host.equalsIgnoreCase("localhost") || host.matches("127(\\.(0|[1-9][0-9]{0,2})){3}");
  }

  URI uri(String path) {
    return URI.create(base + path);
  }

  Path tokenFile() {
    return tokenFile;
  }

  /** A missing file is no mistake: the server makes it when it first starts. */
  String token() throws UnavailableException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(tokenFile)) {
      bytes = in.readNBytes(TOKEN_FILE_BYTES);
    } catch (IOException e) {
      throw new UnavailableException("cannot read the token file " + tokenFile + ": " + why(e));
    }
    // An editor may have saved it as UTF-16, or with a byte order mark.
    boolean wide = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
    String token = new String(bytes, wide ? UTF_16 : UTF_8).replace("\uFEFF", "").strip();
    if (!TOKEN.matcher(token).matches()) {
      throw new UnavailableException(
          tokenFile + " holds no token; one is a single word of 16 to 512 letters and digits");
    }
    return token;
  }

  /** Never the JVM's default context, which an engine may have set to trust anyone. */
  SSLContext tls() throws BadInputException {
    try {
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(caFile == null ? null : authorities());
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      String source = caFile == null ? "the JVM's trust store" : "the CA file " + caFile;
      throw new BadInputException("cannot read certificates from " + source + ": " + why(e));
    }
  }

  private KeyStore authorities() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream in = Files.newInputStream(caFile)) {
      for (Certificate found : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("ca" + store.size(), found);
      }
    }
    if (store.size() == 0) {
      throw new IOException("it holds none");
    }
    return store;
  }

  private static String why(Exception e) {
    return e instanceof NoSuchFileException ? "there is no such file" : String.valueOf(e);
  }
}
