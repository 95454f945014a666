/**
 * Connects a stream engine to {@code phost serve}, and hides that server's restarts. Start with
 * {@link phost.client.Client}.
 */
package phost.client;
