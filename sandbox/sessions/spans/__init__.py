"""Sessions from spans and log records, whichever file or API they came through.

`reduce.record_of` reads one `Span` alone, `trace.Trace` tells which session a trace's records
belong to, and `assemble.session_of_traces` joins one session's traces.
"""
