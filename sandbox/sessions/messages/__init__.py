"""The one parser of providers' messages, whether they stand in a log, a span or a log record.

Known are those of OpenTelemetry, OpenInference, OpenAI (chat and Responses), Anthropic, Gemini,
Bedrock, LangChain, LlamaIndex and the Vercel AI SDK. `reading.read_message` takes a message apart.
`plain` gives what it found as plain JSON, which can be stored with a span.
"""
