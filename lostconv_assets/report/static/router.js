// The address decides the view, so each view has a link and the back button works.
"use strict";

async function viewOf(visit) {
  const { conversation, instruction, result } = visit.asked;
  const view = conversation ? conversationView : instruction ? instructionView : result ? resultsView : conversationsView;
  const content = await view(visit).catch(onlyNotInReport);
  return content instanceof NotInReport ? [crumbs(), heading("Not in this report"), el("p.lede", null, content.message)] : content;
}

async function show(event) {
  const visit = new Visit();
  const { asked, rememberedPlace } = visit;
  const view = el("div", { id: "view" }, await viewOf(visit));
  if (!visit.isCurrent) return;
  const control = document.activeElement.closest("select, input")?.id;
  document.getElementById("view").replaceWith(view);
  document.title = `${view.querySelector("h1").textContent} · lostconv`;
  const turn = asked.turn && document.getElementById(asked.turn);
  const sameControl = control && document.getElementById(control);
  if (turn) turn.classList.add("linked");
  if (sameControl) focusOn(sameControl);
  else if (turn || event) focusOn(turn || view.querySelector("h1"));

  // A list may take a while to fill. If the reader has clicked or typed by then, they stay where they are.
  if (!rememberedPlace && !sameControl) scrollTo(0, 0);
  const focus = document.activeElement;
  await visit.settled;
  if (!visit.isCurrent) return;
  visit.isShown = true;
  if (visit.asked !== asked || document.activeElement !== focus) return;
  if (rememberedPlace) {
    if (!sameControl) focusOn(controlAt(rememberedPlace.focus));
    scrollTo(0, rememberedPlace.top);
  } else if (turn) {
    turn.scrollIntoView();
    turn.querySelector("mark.found")?.scrollIntoView({ block: "nearest" });
  }
}

function focusOn(element) {
  element?.focus({ preventScroll: true });
  if (element?.matches("input")) element.setSelectionRange(element.value.length, element.value.length);
}

document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // its fragment would be taken for a view
  document.getElementById("content").focus();
});
addEventListener("popstate", show); // also for a link to a fragment, and sooner than hashchange
addEventListener("pagehide", () => Visit.latest.rememberPlace());
show();
