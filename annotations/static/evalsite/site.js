// Small conveniences for the researcher's site. Every page works without them.
for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.value);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

let leaving = false; // A reload would cancel the link that has just been followed.
addEventListener("beforeunload", () => {
  leaving = true;
  setTimeout(() => (leaving = false), 5000); // A download leaves the page where it is.
});

// An element with data-live is fetched again every so many seconds. When it stops being live, the page reloads.
async function keepLive(id) {
  const shown = document.getElementById(id);
  await new Promise((resolve) => setTimeout(resolve, shown.dataset.live * 1000));
  const busy = document.hidden || shown.contains(document.activeElement) || !getSelection().isCollapsed;
  const response = busy ? null : await fetch(location.href, { redirect: "manual" }).catch(() => null);
  if (response && response.status < 500 && !leaving) {
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
    if (!fresh?.dataset.live) return location.reload();
    if (fresh.innerHTML !== shown.innerHTML) shown.replaceWith(fresh);
  }
  keepLive(id);
}
for (const live of document.querySelectorAll("[data-live]")) keepLive(live.id);
