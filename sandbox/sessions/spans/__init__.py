"""Sessions from spans and log records, whichever file or API they came through.

`reduce.record_of` reads one `Span` alone, and `assemble.session_of` joins one session's records.
`trace.Trace` tells which session a trace's records belong to.
"""
