package phost.storm;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.storm.scheduler.ExecutorDetails;

/** A thread that runs a range of one component's tasks. To phost, it is one task. */
record Executor(String topology, String component, int first, int last) {
  /** Two of these and a range fit in phost's 256 bytes. */
  private static final int PART_BYTES = 110;

  ExecutorDetails details() {
    return new ExecutorDetails(first, last);
  }

  /** Returns a name that is the same for every Nimbus. */
  String name() {
    return operator() + "/" + (first == last ? first : first + "-" + last);
  }

  String operator() {
    return clip(topology) + "/" + clip(component);
  }

  /** Keeps the end, where a topology's id has the number that makes it unique. */
  static String clip(String text) {
    StringBuilder kept = new StringBuilder();
    text.codePoints().forEach(c -> kept.appendCodePoint(Character.isISOControl(c) ? '?' : c));
    String name = kept.substring(Math.max(0, kept.length() - PART_BYTES));
    while (name.getBytes(UTF_8).length > PART_BYTES) {
      name = name.substring(name.offsetByCodePoints(0, 1));
    }
    return name;
  }
}
