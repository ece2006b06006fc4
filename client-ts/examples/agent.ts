import { createInterface } from "node:readline";
import { openai } from "@ai-sdk/openai";
import { generateText, type ModelMessage } from "ai";
import { Keepwell } from "keepwell-client";
import { withMemory } from "keepwell-client/ai";

const { KEEPWELL_URL = "http://127.0.0.1:8000", KEEPWELL_KEY, MODEL = "gpt-5" } = process.env;
const client = new Keepwell({ url: KEEPWELL_URL, key: KEEPWELL_KEY });
const memory = withMemory(client, { account: "ada", model: openai(MODEL) });
const messages: ModelMessage[] = [];

for await (const line of createInterface({ input: process.stdin })) {
  messages.push({ role: "user", content: line });
  const result = await generateText({ ...memory, messages });
  messages.push(...result.responseMessages);
  console.log(result.text);
}
