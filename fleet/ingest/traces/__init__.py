"""OpenTelemetry's spans and log records coming in, and finding the sessions that they belong to."""
