package phost.client;

/** The host is away, late, garbled or at one of its limits, or does not take the token. */
public final class UnavailableException extends PhostException {
  private static final long serialVersionUID = 1;

  static final String PREFIX = "phost is unavailable: ";

  UnavailableException(String message) {
    this("unavailable", message);
  }

  UnavailableException(String code, String message) {
    super(code, PREFIX + message);
  }
}
