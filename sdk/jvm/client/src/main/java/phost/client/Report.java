package phost.client;

/** Tells a hook what really happened. A record's components are the message's fields. */
public sealed interface Report permits ClusterState, PlaceReport {
  /** Returns the hook's name, which is its key in requests. */
  String hook();
}
