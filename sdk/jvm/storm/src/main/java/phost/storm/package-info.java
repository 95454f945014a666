/**
 * Lets phost schedule Storm's executors. {@link phost.storm.TrafficHook} measures in each worker,
 * and {@link phost.storm.Scheduler} asks from within Nimbus.
 */
package phost.storm;
