/**
 * The {@code snowflake:} Camel component (camel-snowflake-ingest-custom): key-pair login, SQL
 * connections, and rows sent through Snowpipe Streaming or staged files. It needs nothing else of
 * Firn.
 *
 * <p>Firn's public API is {@link SnowflakeComponent}, {@link SnowflakeEndpoint}, {@link
 * SnowflakeConfiguration}, {@link SnowflakeAccount}, {@link Append}, {@link SnowflakeFault} and
 * {@link InvalidOptionException}. Any other public class is for Camel or for Firn's other packages,
 * and may change in any release.
 */
package dev.firn.snowflake;
