// Plays the listed cases one after another. Each case's `data-clip` is its viewer's address.

import { setInAddress, Viewer } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const listed = [...byId("cases").children];
const cases = listed.filter((each) => each.dataset.clip);
const viewer = new Viewer(byId("player").querySelector("iframe"));
let place = 0;
let loaded = null;

function show(next) {
  if (!(next in cases)) return;
  cases[place].removeAttribute("aria-current");
  const shown = cases[(place = next)];
  shown.setAttribute("aria-current", "true");
  byId("caption").replaceChildren(...[...shown.children].map((line) => line.cloneNode(true)));
  byId("caption").firstChild.prepend(`${listed.indexOf(shown) + 1} of ${listed.length}: `);
  byId("previous").ariaDisabled = place === 0;
  byId("next").ariaDisabled = place === cases.length - 1;
  setInAddress({ n: listed.indexOf(shown) + 1 });

  const [page, fragment] = shown.dataset.clip.split("#");
  if (page === loaded && viewer.position) {
    const asked = new URLSearchParams(fragment);
    const [tick, seat, until] = ["tick", "seat", "until"].map((name) => Number(asked.get(name)));
    viewer.seek({ tick, seat, until, play: true });
  } else {
    [loaded, viewer.position] = [page, null];
    viewer.frame.contentWindow.location.replace(shown.dataset.clip); // so that Back leaves the reel
  }
}

const steps = { previous: -1, again: 0, next: 1 };
const keys = { p: -1, ArrowLeft: -1, r: 0, n: 1, ArrowRight: 1 };
for (const [id, step] of Object.entries(steps)) byId(id).addEventListener("click", () => show(place + step));
addEventListener("keydown", (event) => {
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select");
  if (!isTaken && event.key in keys) show(place + keys[event.key]);
});
byId("cases").addEventListener("click", ({ target }) => {
  if (target.closest("a") || !cases.includes(target.closest("li"))) return;
  show(cases.indexOf(target.closest("li")));
  byId("player").scrollIntoView({ block: "nearest" });
});
viewer.onEnded = () => byId("onward").checked && show(place + 1);
byId("onward").addEventListener("change", ({ target }) => target.checked && !viewer.position?.playing && show(place + 1));

show(Math.max(cases.indexOf(listed[byId("player").dataset.start - 1]), 0));
