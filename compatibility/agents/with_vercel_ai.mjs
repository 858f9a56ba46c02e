// The Vercel AI SDK on the Responses API, with an agent as a tool.
import { openai } from "@ai-sdk/openai";
import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, registerTelemetry, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const { FIRST_QUESTION, SECOND_QUESTION, SESSION_ID } = process.env;
const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
registerTelemetry(
  new OpenTelemetry({ enrichSpan: () => ({ "gen_ai.conversation.id": SESSION_ID }) }),
);

const agent = (functionId, tools) => ({
  model: openai("gpt-4.1"),
  tools,
  stopWhen: stepCountIs(10),
  telemetry: { functionId },
});
const inputSchema = z.object({ order: z.string() });
const look_up = tool({ inputSchema, execute: async ({ order }) => `${order} is in transit` });
const refund = tool({
  inputSchema,
  execute: async ({ order }) => {
    throw new Error(`the bank refused to refund ${order}`);
  },
});
const ask_billing = tool({
  inputSchema: z.object({ task: z.string() }),
  execute: async ({ task }) =>
    (await generateText({ ...agent("billing", { look_up }), prompt: task })).text,
});
const support = agent("support", { look_up, refund, ask_billing });

const messages = [{ role: "user", content: FIRST_QUESTION }];
const first = await generateText({ ...support, messages });
messages.push(...first.responseMessages, { role: "user", content: SECOND_QUESTION });
await streamText({ ...support, messages }).consumeStream();
await provider.shutdown();
