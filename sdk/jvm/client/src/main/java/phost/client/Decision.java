package phost.client;

/**
 * The host's response to a query.
 *
 * @param chosenBy a policy's name; "fallback" if it faulted; or "host" if it wanted to explore
 *     beyond the job's budget
 * @param observing the job is only observed: run it as if there were no host, and report that
 */
public record Decision<A>(
    String chosenBy,
    String reason,
    boolean exploring,
    boolean approximate,
    boolean observing,
    A answer) {}
