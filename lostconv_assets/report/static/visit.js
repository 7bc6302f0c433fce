// One stay at an address. It remembers where the reader was, so that Back returns there.
"use strict";

history.scrollRestoration = "manual"; // the browser would restore it before the view is built

class Visit {
  static latest = null;
  // A view that fills itself in later puts a promise here.
  settled = null;
  isShown = false;

  constructor() {
    Visit.latest?.rememberPlace();
    Visit.latest = this;
    this.asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    this.#take("replaceState", history.state?.key, location.href);
  }

  // False from the moment that a link is followed, so that late work cannot undo that.
  get isCurrent() {
    return Visit.latest === this && location.hash === this.hash;
  }

  // These change the address, and leave the view as it is. Only `push` adds a step to the history.
  replace(changes) {
    this.#change("replaceState", this.key, changes);
  }

  push(changes) {
    this.rememberPlace();
    this.#change("pushState", null, changes);
  }

  rememberPlace() {
    if (!this.isShown) return;
    const place = { top: scrollY, focus: focusedControl() };
    unlessRefused(() => sessionStorage.setItem(this.key, JSON.stringify(place)));
  }

  get rememberedPlace() {
    return unlessRefused(() => JSON.parse(sessionStorage.getItem(this.key)));
  }

  #change(method, key, changes) {
    if (!this.isCurrent) return;
    this.asked = { ...this.asked, ...changes };
    this.#take(method, key, link(this.asked));
  }

  #take(method, key, address) {
    this.key = key ?? `lostconv-${Math.random()}`;
    unlessRefused(() => history[method]({ key: this.key }, "", address));
    this.hash = location.hash;
  }
}

// A browser may have storage turned off, or limit how often the address changes. The page works without either.
function unlessRefused(action) {
  try {
    return action();
  } catch (error) {
    if (error instanceof DOMException) return null;
    throw error;
  }
}

// The focused link or control, in a form that outlives its element.
function focusedControl() {
  return { id: document.activeElement.id, href: document.activeElement.getAttribute("href") };
}

function controlAt({ id, href }) {
  return id ? document.getElementById(id) : [...document.querySelectorAll("#view a")].find((each) => each.getAttribute("href") === href);
}
