/* global document, location, requestAnimationFrame */
// The page. An agent's words only ever become text nodes, never HTML.
const views = new Map();
/** What each turn has shown, by session and turn. */
const shown = new Map();
let [current, page, limit] = [null, { turns: [], next: null }, 20];

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const line = (className, text) => text && element("p", { className }, text);
const button = (label, onclick) => element("button", { onclick }, label);

async function post(action, params) {
  const body = JSON.stringify({ session: current, ...params });
  const response = await fetch(action, { method: "POST", body, headers: { authorization: location.hash.slice(1) } });
  byId("error").textContent = response.ok ? "" : await response.text();
  if (!response.ok) throw new Error(byId("error").textContent);
  return response;
}

/** Pieces of text join up, and a later state of a tool call, plan or count replaces the earlier one. */
function remember(event) {
  const key = JSON.stringify([event.session, event.turn]);
  const items = shown.get(key) ?? shown.set(key, []).get(key);
  const isState = ["tool_call", "plan", "usage"].includes(event.kind);
  const earlier = isState && items.find((item) => item.kind === event.kind && item.call?.id === event.call?.id);
  if (earlier) Object.assign(earlier, event);
  else if (["text", "thought"].includes(event.kind) && items.at(-1)?.kind === event.kind) items.at(-1).text += event.text;
  else items.push(event);
}

function drawItem({ kind, text, call, entries, usage }) {
  if (kind === "plan") return line("thought", entries.map((step) => `${step.status === "completed" ? "☑" : "☐"} ${step.content}`).join("\n"));
  if (kind === "usage") return line("usage", usage.context_tokens && `${usage.context_tokens} tokens in its context`);
  if (kind !== "tool_call") return line(kind, text);
  const diffs = call.diffs.map((diff) => diff.patch ?? `${diff.path}\n- ${diff.old_text ?? ""}\n+ ${diff.new_text}`);
  const summary = element("summary", {}, `${call.title} (${call.status.replace("_", " ")})`);
  return element("details", { className: "tool" }, summary, element("pre", {}, [...diffs, call.output ?? ""].join("\n")));
}

function drawTurns() {
  const turns = page.turns.flatMap(({ turn, messages }) => [
    ...messages.map((message) => line("message", message.text)),
    ...(shown.get(JSON.stringify([current, turn.turn])) ?? []).map(drawItem),
    line(`label ${turn.mark ?? ""}`, turn.label),
    line(turn.error_row ? "red" : "muted", turn.detail),
  ]);
  const earlier = page.next && button("Earlier turns", () => ((limit += 20), loadTurns()));
  byId("turns").replaceChildren(...[earlier, ...turns].filter(Boolean));
}

async function loadTurns() {
  const session = current;
  const loaded = await (await post("turns", { limit })).json();
  if (session !== current) return;
  page = loaded;
  drawTurns();
}

function drawPrompt({ id, tool, input, questions, warning, can_allow_always }) {
  const respond = (response) => () => post("respond", { prompt: id, response });
  const fields = questions.map(({ options, multiple }) =>
    options.length ? element("select", { multiple }, ...options.map((option) => element("option", {}, option))) : element("input", {}),
  );
  const chosen = (field) => (field.selectedOptions ? [...field.selectedOptions].map((option) => option.value) : [field.value]);
  const body = questions.length
    ? [...questions.map((question, place) => element("p", {}, `${question.text} `, fields[place])), button("Answer", () => respond({ kind: "choices", choices: fields.map(chosen) })())]
    : [element("pre", {}, `${tool} ${JSON.stringify(input, null, 2)}`), button("Allow", respond({ kind: "allow" })), can_allow_always && button("Always", respond({ kind: "allow_always" }))];
  return element("div", { className: "prompt" }, line("notice", warning), ...body, button("Deny", respond({ kind: "deny" })));
}

function drawWaiting({ send, text, state, detail }) {
  const canWithdraw = ["queued", "pending"].includes(state);
  const words = `${state.replace("_", " ")}: ${text}${detail ? ` (${detail})` : ""} `;
  return element("p", { className: "muted" }, words, canWithdraw && button("Withdraw", () => post("withdraw", { send })));
}

function drawSidebar() {
  const rows = [...views.values()].sort((a, b) => b.active_at - a.active_at);
  const row = ({ session, label }) => element("button", { ariaCurrent: `${session === current}`, onclick: () => select(session) }, `${session}\n${label ?? "New"}`);
  byId("sessions").replaceChildren(...rows.map(row));
}

function drawSession() {
  const view = views.get(current);
  if (!view) return;
  document.querySelector("main").hidden = false;
  byId("prompts").replaceChildren(...view.prompts.map(drawPrompt));
  const unsent = view.sends.filter((send) => send.state === "queued" || (send === view.sends.at(-1) && !["delivered", "withdrawn"].includes(send.state)));
  byId("queue").replaceChildren(...unsent.map(drawWaiting));
  byId("stop").disabled = !view.busy;
  byId("resume").hidden = !["stopped", "failed", "limit"].includes(view.hold);
  loadTurns();
}

function select(session) {
  [current, limit] = [session, 20];
  drawSidebar();
  drawSession();
}

let isDrawDue = false;

function take(news) {
  if (news.kind === "view") {
    views.set(news.view.session, news.view);
    drawSidebar();
    if (news.view.session === current) drawSession();
  } else {
    remember(news);
    if (news.session === current && !isDrawDue) requestAnimationFrame(() => ((isDrawDue = false), drawTurns()));
    isDrawDue ||= news.session === current;
  }
}

async function follow() {
  const response = await post("follow");
  shown.clear();
  let rest = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    for (const json of lines) {
      try {
        take(JSON.parse(json));
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
      }
    }
  }
}

async function send(queue) {
  if (!byId("text").value.trim()) return;
  await post("send", { text: byId("text").value, queue });
  byId("text").value = "";
}

for (const kind of ["claude", "codex"]) byId(kind).onclick = async () => select(await (await post("create", { kind })).json());
for (const action of ["stop", "resume"]) byId(action).onclick = () => post(action);
byId("send").onclick = () => send(false);
byId("later").onclick = () => send(true);

for (;;) {
  await follow().catch(() => (byId("error").textContent ||= "The server is not running."));
  await new Promise((retry) => setTimeout(retry, 1000));
}
