// Improves a page of questions. The form works without it, and the server checks everything again.
import { applyConditions } from "./conditions.js";
import { keepAnswers } from "./keep.js";

const bar = document.querySelector(".submit-bar");
if (bar) improve(bar.closest("form"));
else applyConditions(document);
const leave = document.querySelector("[data-leave]");
if (leave) location.replace(leave.href);

function improve(form) {
  const blocks = () => [...form.querySelectorAll(".block:not([hidden])")];
  const progress = bar.querySelector(".progress");
  const send = keepAnswers(form, bar);

  function refresh() {
    applyConditions(form);
    const asked = blocks().filter((block) => "required" in block.dataset);
    const done = asked.filter(isAnswered).length;
    progress.querySelector("span").textContent = progress.dataset.wording
      .replace("{number}", done)
      .replace("{count}", asked.length);
    progress.querySelector("progress").value = done / (asked.length || 1);
    progress.hidden = !asked.length;
  }

  function moveOn(from) {
    const row = from.closest(".row")?.nextElementSibling;
    const next = row ?? blocks()[blocks().indexOf(from.closest(".block")) + 1];
    if (next) focusOn(next);
    else bar.querySelector("button").focus();
  }

  form.addEventListener("input", (event) => {
    const block = event.target.closest(".block");
    if (block && isAnswered(block)) block.querySelector(".error").hidden = true;
    refresh();
  });

  form.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || !target.closest(".block")) return;
    if (event.key === "Enter" && target.matches("input")) {
      event.preventDefault(); // Enter moves on, and does not hand in a half-read page.
      moveOn(target);
    } else if (!event.repeat && !target.matches("textarea, [type=number]")) {
      const options = target.closest(".row, .block").querySelectorAll("[data-key]");
      const option = [...options].find((each) => each.dataset.key === digitOf(event));
      if (!option) return;
      event.preventDefault();
      option.click();
      if (option.type === "radio") moveOn(option);
    }
  });

  form.addEventListener("submit", (event) => {
    const missing = blocks().filter((block) => "required" in block.dataset && !isAnswered(block));
    for (const block of missing) {
      Object.assign(block.querySelector(".error"), { textContent: progress.dataset.missing, hidden: false });
    }
    if (missing.length) focusOn(missing[0]);
    if (missing.length || send) event.preventDefault();
    if (!missing.length) send?.();
  });

  refresh();
  document.querySelector(".keyboard-hint").hidden = false;
  // After the scripts of question types have added their controls.
  document.addEventListener("DOMContentLoaded", () => {
    const wrong = form.querySelector(".error:not([hidden])")?.closest(".block");
    const first = wrong ?? blocks().find((block) => !isAnswered(block));
    if (wrong) focusOn(wrong);
    else if (first && matchMedia("(pointer: fine)").matches) controlOf(first)?.focus({ preventScroll: true });
  });
}

// By the key's place too, so that it works where the digit row types other characters.
export function digitOf(event) {
  return event.code.match(/^Digit(\d)$/)?.[1] ?? event.key;
}

function isAnswered(block) {
  const rows = [...block.querySelectorAll(".row")];
  if (rows.length) return rows.every((row) => row.querySelector(":checked"));
  const typed = [...block.querySelectorAll("textarea, [type=number]")].some((field) => field.value.trim());
  return typed || Boolean(block.querySelector(":checked"));
}

function controlOf(part) {
  const usable = ":is(input, textarea, button, [role=button]):not([hidden], [tabindex='-1'], :disabled)";
  return part.querySelector("[type=radio]:checked") ?? part.querySelector(usable);
}

function focusOn(part) {
  controlOf(part).focus({ preventScroll: true });
  part.closest(".panel").scrollIntoView({ block: "nearest" });
  part.scrollIntoView({ block: "nearest" });
}
