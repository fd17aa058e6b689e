// Turns the words of an error-span question into buttons. The marked spans are kept in its text field.
import { digitOf } from "./rater.js";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

for (const box of document.querySelectorAll(".spans")) {
  const field = box.querySelector("textarea");
  const none = box.querySelector("[type=checkbox]");
  const categories = new Map(JSON.parse(box.dataset.categories));
  const words = [...box.querySelectorAll("[data-word]")].map((word, index) => {
    // Not a <button>, which is a box: English words within Arabic would come out in reverse order.
    const state = field.matches(":disabled") ? { ariaDisabled: "true" } : { tabIndex: index ? -1 : 0 };
    const button = element("span", { role: "button", ...state }, word.dataset.word);
    word.replaceWith(button);
    return button;
  });
  const kinds = [...categories].map(([value, label], index) => {
    const key = index < 9 ? [element("kbd", { ariaHidden: "true" }, String(index + 1))] : [];
    return element("button", { type: "button", onclick: () => mark(value) }, label, ...key);
  });
  const list = element("ul", {});
  list.setAttribute("aria-live", "polite");
  let anchor = null;
  let selected = null;

  const spans = () =>
    [...field.value.matchAll(/^(\d+)-(\d+) (.+)$/gm)].map(([line, first, last, category]) => ({
      line,
      first: first - 1,
      last: last - 1,
      category,
    }));
  const covers = (span, index) => span && span.first <= index && index <= span.last;

  function draw() {
    const marked = spans();
    words.forEach((word, index) => {
      word.ariaPressed = String(Boolean(covers(selected, index)));
      word.classList.toggle("marked", marked.some((span) => covers(span, index)));
    });
    kinds.forEach((kind) => (kind.disabled = !selected));
    list.replaceChildren(...marked.map(entry));
  }

  function entry(span) {
    const range = new Range();
    range.setStartBefore(words[span.first]);
    range.setEndAfter(words[span.last]);
    const remove = () => {
      store(spans().filter((other) => other.line !== span.line).map((other) => other.line));
      focusWord(span.first);
    };
    return element(
      "li",
      {},
      element("q", { dir: "auto" }, range.toString()),
      element("strong", {}, categories.get(span.category)),
      element("button", { type: "button", onclick: remove }, box.dataset.remove),
    );
  }

  function store(lines) {
    field.value = [...new Set(lines)].join("\n");
    if (lines.length) none.checked = false;
    anchor = selected = null;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    draw();
  }

  function mark(category) {
    const { first, last } = selected;
    store([...spans().map((span) => span.line), `${first + 1}-${last + 1} ${category}`]);
    focusWord(last);
  }

  function focusWord(index) {
    words.forEach((word, other) => (word.tabIndex = other === index ? 0 : -1));
    words[index].focus();
  }

  // The first word chosen starts a selection, the next ends it, and a third starts another.
  function choose(index) {
    if (anchor === index) anchor = selected = null;
    else if (anchor === null) [anchor, selected] = [index, { first: index, last: index }];
    else [anchor, selected] = [null, { first: Math.min(anchor, index), last: Math.max(anchor, index) }];
    focusWord(index);
    draw();
  }

  words.forEach((word, index) => {
    if (word.ariaDisabled) return;
    word.addEventListener("click", () => choose(index));
    word.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const forward = getComputedStyle(word.parentElement).direction === "rtl" ? -1 : 1;
      const moves = { ArrowRight: index + forward, ArrowLeft: index - forward, Home: 0, End: words.length - 1 };
      const category = [...categories.keys()][digitOf(event) - 1];
      if (words[moves[event.key]]) focusWord(moves[event.key]);
      else if (event.key === " " || event.key === "Enter") choose(index);
      else if (category !== undefined) {
        // A kind's key marks from the first word chosen up to this one.
        const from = anchor ?? index;
        if (anchor !== null || !selected) selected = { first: Math.min(from, index), last: Math.max(from, index) };
        mark(category);
      } else return;
      event.preventDefault();
    });
  });
  none.addEventListener("input", () => none.checked && store([]));

  box.querySelector(".hint").textContent = box.dataset.hint;
  field.hidden = true;
  field.after(element("div", { className: "kinds" }, ...kinds), list);
  draw();
}
