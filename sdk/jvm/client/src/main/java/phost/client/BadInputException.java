package phost.client;

/** The options or the request are wrong, and the message says how. */
public final class BadInputException extends PhostException {
  private static final long serialVersionUID = 1;

  BadInputException(String message) {
    this("invalid_argument", message);
  }

  BadInputException(String code, String message) {
    super(code, message);
  }
}
