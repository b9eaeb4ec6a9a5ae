// A host that keeps the Claude Agent SDK, with a hook and a tool of its own: `node sdk.mjs "Paint the fence."`
import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { claudeSdk, Supervisor } from "lastword";

const colour = tool("colour", "Says which colour to paint things.", {}, async () => ({ content: [{ type: "text", text: "Blue." }] }));
const agent = claudeSdk(query, {
  mcpServers: { house: createSdkMcpServer({ name: "house", tools: [colour] }) },
  allowedTools: ["mcp__house"],
  hooks: { PreToolUse: [{ hooks: [async () => (console.log("The hook saw a tool call."), {})] }] },
});

const supervisor = await Supervisor.open("state");
const chat = await supervisor.session("chat", { agent });
process.on("SIGINT", async () => console.log(`Stop: ${await chat.stop()}`));
if (process.argv[2]) {
  for await (const event of await chat.send(process.argv[2])) {
    if (event.kind === "text") process.stdout.write(event.text);
    if (event.kind === "prompt") await chat.respond(event.prompt.id, { kind: "deny" });
  }
}
console.log((await chat.view()).label);
await supervisor.close();
