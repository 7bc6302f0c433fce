// Loads the files in data/. Each is a script that calls `receive`, since a page on disk cannot fetch.
"use strict";

const received = new Map();
const requested = new Map();

class NotInReport extends Error {}

// For `catch`: gives back a NotInReport, and lets any other error through.
function onlyNotInReport(error) {
  if (error instanceof NotInReport) return error;
  throw error;
}

function receive(name, content) {
  received.set(name, content);
}

function load(name) {
  if (!requested.has(name)) {
    const loading = new Promise((resolve, reject) => {
      const fail = () => reject(new NotInReport(`data/${name}.js is missing. Keep the report's folder whole.`));
      document.head.append(el("script", { src: `data/${name}.js`, load: () => resolve(received.get(name)), error: fail }));
    });
    requested.set(name, loading);
  }
  return requested.get(name);
}

function found(value, what) {
  if (value === undefined) {
    throw new NotInReport(`This report has no such ${what}. If it has just been built again, reload the page.`);
  }
  return value;
}

const catalogue = load("catalogue").then((packed) => {
  const instructions = packed.instructions.map(([hash, id, opening, file]) => ({ hash, id, opening, file }));
  const conversations = packed.conversations.map(
    ([result, instruction, id, repetition, status, score, nTurns, labels, hasAttempt, cause, file]) => ({
      result: packed.results[result], instruction: instructions[instruction],
      id, repetition, status, score, nTurns, labels, hasAttempt, cause, file,
    }),
  );
  return {
    nStored: packed.nStored,
    results: new Map(packed.results.map((result) => [result.id, result])),
    instructions: new Map(instructions.map((instruction) => [instruction.hash, instruction])),
    conversations: new Map(conversations.map((conversation) => [conversation.id, conversation])),
  };
});

const instructionsOf = (result) => load(`result-${result.id}`);

async function recordOf(instruction) {
  const records = await load(`instructions-${instruction.file}`);
  return found(records.find((record) => record.hash === instruction.hash), "instruction");
}

const indexed = new Map();

// One file's transcripts, by id.
function transcriptsIn(file) {
  if (!indexed.has(file)) {
    indexed.set(file, load(`transcripts-${file}`).then((all) => new Map(all.map((each) => [each.id, each]))));
  }
  return indexed.get(file);
}

// Null for one that the sample left out.
async function transcriptOf(id) {
  const listed = (await catalogue).conversations.get(id);
  return listed ? found((await transcriptsIn(listed.file)).get(id), "conversation") : null;
}
