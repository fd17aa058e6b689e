// Keeps a task's answers in the browser until the server has them, and sends them until it does.
const PREFIX = "evalsite:";
const RETRY_MS = 3000;
const TIMEOUT_MS = 30000;
const STALE_MS = 30 * 24 * 3600 * 1000;

// Storage can be blocked or full. The page then works as any form does.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

// Restores what was kept. Returns the function that hands the task in, or null where nothing is stored.
export function keepAnswers(form, bar) {
  const token = form.elements.assignment?.value;
  const key = PREFIX + (token || `${location.pathname}${location.search}${form.id}${form.elements.attempt?.value}:${form.elements.wording?.value}`);
  if (token === "") return null; // A preview.

  const kept = withStorage((storage) => JSON.parse(storage.getItem(key)));
  if (kept && !form.querySelector(".error:not([hidden])")) restore(form, kept.answers);
  const save = () => {
    const draft = JSON.stringify({ at: Date.now(), answers: [...new FormData(form)] });
    withStorage((storage) => storage.setItem(key, draft));
  };
  const forget = () => withStorage((storage) => storage.removeItem(key));
  form.addEventListener("input", save);
  withStorage(forgetStale);

  let timer = null;
  async function send() {
    clearTimeout(timer);
    bar.querySelector("button").disabled = true;
    const response = await fetch(location.pathname, {
      method: "POST",
      body: new URLSearchParams(new FormData(form)),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => null);
    bar.querySelector("button").disabled = false;
    if (response?.type === "opaqueredirect") {
      forget();
      location.replace(location.pathname);
    } else if (response?.ok) {
      form.submit(); // The server has something to say about the answers.
    } else {
      bar.querySelector(".offline").hidden = false;
      timer = setTimeout(send, RETRY_MS);
    }
  }
  if (token) return send;
  // The test, the practice and a HIT answer with a page of their own, so they are posted as any form is.
  return () => {
    bar.querySelector(".offline").hidden = navigator.onLine;
    if (!navigator.onLine) return addEventListener("online", () => form.requestSubmit(), { once: true });
    if (!form.elements.assignmentId) forget(); // A marketplace may fail to take it, and the worker come back.
    form.submit();
  };
}

function restore(form, answers) {
  for (const input of form.querySelectorAll(".block [name]")) {
    const values = answers.filter(([name]) => name === input.name).map(([, value]) => value);
    if (input.matches("[type=radio], [type=checkbox]")) input.checked = values.includes(input.value);
    else input.value = values[0] ?? "";
  }
}

function forgetStale(storage) {
  for (const key of Object.keys(storage).filter((each) => each.startsWith(PREFIX))) {
    if (Date.now() - JSON.parse(storage.getItem(key)).at > STALE_MS) storage.removeItem(key);
  }
}
