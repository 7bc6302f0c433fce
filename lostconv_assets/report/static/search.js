// Finds a phrase in what was said. There is no index: it reads the transcripts, a few milliseconds at a time.
"use strict";

const LONGEST_SEARCH = 500;
const SHORTEST_ID = 6;
const FILES_AHEAD = 4;
const MILLISECONDS_AT_A_TIME = 12;
const AROUND_A_MATCH = { before: 60, after: 110 };

// The small Latin letters that are a plain one with an accent.
const ACCENTED = [[0xc0, 0x250], [0x1e00, 0x1f00]]
  .flatMap(([from, to]) => Array.from({ length: to - from }, (_, at) => String.fromCharCode(from + at)))
  .filter((letter) => /^[a-z]./.test(letter.normalize("NFD")));
const plain = (text) => text.replace(/\p{Script=Latin}\p{M}*/gu, (letter) => letter.normalize("NFD")[0]);

// Capitals, accents, the kind of quote or space, and bold or code marks between words make no difference. Null for no words.
function patternOf(words) {
  const typed = plain((words ?? "").slice(0, LONGEST_SEARCH)).trim();
  const phrase = typed.replace(/^["“]([^"“”]+)["”]?$/, "$1").trim(); // quotes ask for a phrase, which it is anyway
  const parts = phrase.match(/[\p{L}\p{N}]+|\s+|./gu)?.map((part) => (part.trim() ? [...part].map(patternOfCharacter).join("") : "\\s+"));
  return parts ? new RegExp(`(${parts.join(/[*`]/.test(phrase) ? "" : "(?:\\*\\*|`)?")})`, "i") : null;
}

function patternOfCharacter(character) {
  const accented = ACCENTED.filter((letter) => letter.normalize("NFD")[0] === character.toLowerCase());
  if (accented.length) return `[${character}${accented.join("")}][\\u0300-\\u036f]?`;
  return ["['‘’]", '["“”]'].find((quotes) => quotes.slice(1, -1).includes(character)) ?? character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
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
  // An id is hexadecimal, so "42" or "add" is in many by chance.
  if (sought.exec(id)?.[0].length >= SHORTEST_ID) return { speaker: "Conversation id", text: id };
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
