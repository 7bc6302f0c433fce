// Finds a phrase in what was said. There is no index: it reads the transcripts, a few milliseconds at a time.
"use strict";

const LONGEST_SEARCH = 500;
const FILES_AHEAD = 4;
const MILLISECONDS_AT_A_TIME = 12;
const AROUND_A_MATCH = { before: 60, after: 110 };

// Capitals, the kind of apostrophe and the kind of space make no difference. Null for no words.
function patternOf(words) {
  const escaped = (words ?? "").slice(0, LONGEST_SEARCH).trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return escaped ? new RegExp(`(${escaped.replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]")})`, "i") : null;
}

// Gives a map from each matching conversation to its first match; or null, once `isWanted` says no.
async function search(conversations, sought, isWanted, showProgress) {
  const byFile = new Map();
  for (const each of conversations) (byFile.get(each.file) ?? byFile.set(each.file, []).get(each.file)).push(each);
  const files = [...byFile.keys()];
  const matches = new Map();
  let rested = performance.now();
  for (const [at, file] of files.entries()) {
    for (const next of files.slice(at, at + FILES_AHEAD)) transcriptsIn(next).catch(() => {}); // its own turn reports it
    const transcripts = await transcriptsIn(file);
    if (performance.now() - rested > MILLISECONDS_AT_A_TIME) {
      if (isWanted()) showProgress(at / files.length);
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
    if (!isWanted()) return null;
    for (const each of byFile.get(file)) {
      const match = firstMatch(transcripts.get(each.id), sought) ?? matchInNames(each, sought);
      if (match) matches.set(each, match);
    }
  }
  return matches;
}

function firstMatch(transcript, sought) {
  transcript.passages ??= transcript.turns.flatMap(passagesOf);
  return transcript.passages.find((passage) => sought.test(passage.text));
}

function matchInNames({ id, instruction }, sought) {
  if (sought.test(id)) return { speaker: "Conversation id", text: id };
  return sought.test(instruction.id) || sought.test(instruction.opening) ? {} : null; // the row shows these anyway
}

function passagesOf(turn) {
  const steps = JSON.parse(turn.tools?.steps ?? "[]").flatMap((message) => [
    [message.role === "tool" ? "tool result" : "model", message.role === "tool" ? unescaped(message.content ?? "") : message.content],
    ...(message.tool_calls ?? []).map((call) => ["tool call", `${call.function.name} ${unescaped(call.function.arguments)}`]),
  ]);
  return [["user", turn.user], ...steps, ["model", turn.reply], ["thinking", turn.thinking]]
    .filter(([, text]) => text)
    .map(([speaker, text]) => ({ turn: turn.turn, speaker, text }));
}

function excerptOf(text, sought) {
  const match = sought.exec(text);
  const [from, to] = [Math.max(0, match.index - AROUND_A_MATCH.before), match.index + match[0].length + AROUND_A_MATCH.after];
  const before = from ? `…${text.slice(from, match.index).replace(/^\S*\s+/, "")}` : text.slice(0, match.index);
  const rest = text.slice(match.index + match[0].length, to);
  return marked(before + match[0] + (to < text.length ? `${rest.replace(/\s+\S*$/, "")}…` : rest), sought);
}
