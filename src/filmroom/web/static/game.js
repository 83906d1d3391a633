// A game's page: its address and the what-if form follow the viewer, and the other way round.

import { setInAddress, Viewer } from "./viewer.js";

// Browsers limit how often a page may rewrite its address.
const ADDRESS_MILLISECONDS = 400;
const viewer = new Viewer(document.getElementById("viewer"));
const form = document.getElementById("question");
const decisions = document.getElementById("decisions");
let timer = null;

viewer.onPosition = ({ tick, seat }) => {
  timer ??= setTimeout(() => {
    timer = null;
    setInAddress({ tick: viewer.position.tick, seat: viewer.position.seat });
  }, ADDRESS_MILLISECONDS);
  if (!form) return;
  form.elements.tick.value = tick;
  if (seat !== null && form.elements.seat.value !== String(seat)) {
    form.elements.seat.value = seat;
    listDecisions();
  }
};

async function listDecisions() {
  if (!decisions.open) return;
  const [seat, list] = [form.elements.seat.value, decisions.lastElementChild];
  list.textContent = seat ? "Reading the replay…" : "Choose a seat first.";
  if (!seat) return;
  const answer = await fetch(`${decisions.dataset.source}?seat=${seat}`);
  const html = await answer.text();
  if (seat !== form.elements.seat.value) return;
  if (answer.ok) list.innerHTML = html;
  else list.textContent = new DOMParser().parseFromString(html, "text/html").querySelector("main p").textContent;
}

if (form) {
  const { seat, tick, action } = form.elements;
  decisions.addEventListener("toggle", listDecisions);
  tick.addEventListener("change", () => tick.value && viewer.seek({ tick: tick.valueAsNumber, play: false }));
  seat.addEventListener("change", () => {
    viewer.seek({ seat: seat.value ? Number(seat.value) : null });
    listDecisions();
  });
  form.addEventListener("focusin", () => viewer.seek({ play: false }));
  decisions.addEventListener("click", ({ target }) => {
    if (!target.dataset.tick) return;
    [tick.value, action.value] = [target.dataset.tick, target.textContent];
    viewer.seek({ tick: tick.valueAsNumber, play: false });
    form.querySelector("button").focus();
  });
}
