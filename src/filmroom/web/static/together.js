// Two games side by side, which play, pause and move as one.

import { Viewer } from "./viewer.js";

const box = document.getElementById("together");
const viewers = [...box.querySelectorAll("iframe")].map((frame) => new Viewer(frame));
const playButton = document.getElementById("play-both");
const isPlaying = () => viewers.some((viewer) => viewer.position?.playing);
const seekBoth = (request) => viewers.forEach((viewer) => viewer.seek(request));

for (const [viewer, other] of [viewers, viewers.toReversed()]) {
  viewer.onPosition = (now, before) => {
    playButton.textContent = isPlaying() ? "Pause both" : "Play both";
    // Only the one in the user's hands leads. Else a shorter game would hold the other at its end.
    if (document.activeElement !== viewer.frame || !before) return;
    const hasDrifted = Math.abs(now.tick - (other.position?.tick ?? 0)) > 12;
    if (!now.playing || !before.playing || hasDrifted || now.seat !== before.seat) {
      other.seek({ tick: now.tick, seat: now.seat, play: now.playing });
    }
  };
}

playButton.addEventListener("click", () => {
  const tick = Math.max(...viewers.map((viewer) => viewer.position?.tick ?? Number(box.dataset.start)));
  seekBoth({ tick, play: !isPlaying() });
});
document.getElementById("rewind").addEventListener("click", () => seekBoth({ tick: Number(box.dataset.start), play: false }));
