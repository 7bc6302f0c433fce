// The address decides the view, so each view has a link and the back button works.
"use strict";

let latest = 0;

async function viewOf(asked) {
  try {
    if (asked.conversation) {
      const { conversations } = await catalogue;
      const { id, result, instruction } = found(conversations.get(asked.conversation), "conversation");
      const beside = asked.beside && found(conversations.get(asked.beside), "conversation");
      return await instructionView({ result: result.id, instruction: instruction.hash, left: id, right: beside?.id, other: beside?.result?.id });
    }
    return await (asked.instruction ? instructionView : asked.result ? resultsView : conversationsView)(asked);
  } catch (error) {
    if (!(error instanceof NotInReport)) throw error;
    return [crumbs(), heading("Not in this report"), el("p.lede", null, error.message)];
  }
}

async function show(event) {
  const mine = ++latest;
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = el("div", { id: "view" }, await viewOf(asked));
  if (mine !== latest) return;
  const control = document.activeElement.closest("select, input")?.id;
  document.getElementById("view").replaceWith(view);
  document.title = `${view.querySelector("h1").textContent} · lostconv`;
  const turn = asked.turn && document.getElementById(asked.turn);
  if (turn) {
    turn.classList.add("linked");
    turn.scrollIntoView();
    turn.focus({ preventScroll: true });
  } else if (control && document.getElementById(control)) {
    document.getElementById(control).focus({ preventScroll: true });
  } else if (event) {
    scrollTo(0, 0);
    view.querySelector("h1").focus({ preventScroll: true });
  }
}

document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // its fragment would be taken for a view
  document.getElementById("content").focus();
});
addEventListener("hashchange", show);
show();
