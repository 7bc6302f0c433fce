// A turn's tool calls, and the expected ones that never came.
"use strict";

const CALL_KINDS = { expected: "won", read_only: "harmless" };
const CALL_OUTCOMES = { expected: "as expected", premature: "too early", read_only: "read only, not scored" };
const callOutcome = (call) => CALL_OUTCOMES[call.outcome] ?? spaced(call.outcome);
// JSON may spell "Tromsø" with a \u escape. Control characters and backslashes stay as they are.
const unescaped = (json) => json.replace(/\\\\|\\u(?!00[0-9])([\da-f]{4})/gi, (all, code) => (code ? String.fromCharCode(parseInt(code, 16)) : all));
const kindOf = (call) => CALL_KINDS[call.outcome] ?? "lost";
const hasWrongCall = (turn) => Boolean(turn.tools?.calls.some((call) => kindOf(call) === "lost"));

// The calls in their order, with what the model said between them. Only a counted turn's have an outcome.
function stepsView({ steps, calls }, sought) {
  const messages = JSON.parse(steps);
  const results = new Map(messages.map((message) => [message.tool_call_id, message.content]));
  const reviews = calls.values();
  return messages.filter((message) => message.role === "assistant").flatMap((message) => [
    message.content.trim() && replyView(message.content, null, sought),
    ...message.tool_calls.map((call) => callView(call.function, results.get(call.id), reviews.next().value, sought)),
  ]);
}

function callView(call, result, review, sought) {
  const lines = [["Call", `${review?.name ?? call.name} ${unescaped(call.arguments)}`, sought]];
  if (review?.expected) lines.push(["Expected", callText(review.expected)]);
  if (review?.expected && !["expected", "repeated"].includes(review.outcome)) {
    lines.push(...differences(call, review).map((text) => ["Differs", text]));
  }
  lines.push(["Result", result ? unescaped(result) : "(not reported)", sought]);
  const kind = review ? kindOf(review) : "unscored";
  return el(`div.call.is-${kind}`, null, el("p", null, "Tool call", review && tag(callOutcome(review), kind)), linesView(lines));
}

function differences(call, { expected, differing, awaited }) {
  if (!differing.length) return ["its arguments are not a JSON object"];
  const [given, wanted] = [parsed(call.arguments), parsed(expected).arguments];
  const value = (values, name) => (Object.hasOwn(values, name) ? JSON.stringify(values[name]) : "left out");
  return differing.map((name) => {
    const early = awaited.includes(name) ? ", which the user had not given yet" : "";
    return `${name} is ${value(given, name)}, and should be ${value(wanted, name)}${early}`;
  });
}

function missingView(missing) {
  return el("div.call.is-lost", null, el("p", null, "Expected, and never called", tag("missing", "lost")),
    linesView(missing.map((call) => ["Call", callText(call)])));
}

function linesView(lines) {
  return el("dl", null, lines.map(([name, text, sought]) => [el("dt", null, name), el("dd", null, said(text, null, sought))]));
}

function callText(json) {
  const call = parsed(json);
  return `${call.name} ${JSON.stringify(call.arguments)}`;
}

// Numbers stay as written where the browser can: 1.0 or a long id may be the very difference.
function parsed(json) {
  return JSON.parse(json, (key, value, context) => (typeof value === "number" && context ? JSON.rawJSON(context.source) : value));
}

function messageText(message) {
  const calls = (message.tool_calls ?? []).map((call) => `${call.function.name} ${call.function.arguments}`);
  return `${message.role}: ${[message.content, ...calls].filter(Boolean).join("\n")}`;
}
