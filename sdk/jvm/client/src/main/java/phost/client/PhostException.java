package phost.client;

/** A call that failed. The engine should run its batch as it would without phost. */
public abstract sealed class PhostException extends Exception
    permits BadInputException, UnavailableException {
  private static final long serialVersionUID = 1;

  private final String code;

  PhostException(String code, String message) {
    super(message);
    this.code = code;
  }

  /** Returns the API's code, such as "invalid_argument" or "deadline_exceeded". */
  public String code() {
    return code;
  }
}
