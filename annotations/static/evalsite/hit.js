// Connects a HIT's page to the worker's assignment, and gives each worker an order of their own.
{
  const form = document.getElementById("task");
  const assignment = new URLSearchParams(location.search).get("assignmentId") ?? "";
  const previewing = !assignment || assignment === "ASSIGNMENT_ID_NOT_AVAILABLE";
  form.elements.assignmentId.value = assignment;
  document.getElementById("accept-first").hidden = !previewing;
  for (const control of form.querySelectorAll("fieldset, button")) control.disabled = previewing;

  // Seeded by the assignment, so that a refresh shows the same order.
  let state = [...assignment].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 2147483647, 7) || 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const panels = [...form.querySelectorAll(".panel")];
  const headings = panels.map((panel) => panel.querySelector("h2").textContent);
  const order = panels.map((_, index) => index);
  for (let last = order.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    [order[last], order[other]] = [order[other], order[last]];
  }
  order.forEach((index, place) => {
    panels[index].querySelector("h2").textContent = headings[place];
    form.querySelector(".submit-bar").before(panels[index]);
  });
  form.elements.shown.value = order.join(" ");
}
