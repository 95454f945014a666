package phost.client;

/**
 * A hook's question. A record's components are the message's fields.
 *
 * @param <A> its answer
 */
public sealed interface Query<A> permits ClusterState, PlaceQuery {
  /** Returns the hook's name, which is its key in requests and responses. */
  String hook();

  Class<A> answerType();
}
