// Adds a track to each slider's number. An untouched track gives no answer.
for (const slider of document.querySelectorAll(".slider")) {
  const number = slider.querySelector("[type=number]");
  const { min, max, step } = number;
  const track = Object.assign(document.createElement("input"), { type: "range", min, max, step });
  track.setAttribute("aria-labelledby", number.getAttribute("aria-labelledby"));
  slider.querySelector(".track").prepend(track);

  const follow = () => {
    track.value = number.value || (Number(min) + Number(max)) / 2;
    track.classList.toggle("unset", !number.value);
  };
  const choose = () => {
    number.value = track.value;
    number.dispatchEvent(new Event("input", { bubbles: true }));
  };
  number.addEventListener("input", follow);
  track.addEventListener("input", choose);
  track.addEventListener("click", choose); // The middle, where the handle rests, is an answer too.
  track.addEventListener("keydown", (event) => {
    if (!/^[\d-]$/.test(event.key)) return;
    number.focus();
    number.select(); // Typing goes on in the number.
  });
  follow();
}
