// Finds the scene, inside the page or beside it, and starts the player.

import { byId } from "./dom.js";
import { Episode } from "./episode.js";
import { onRequest, requestIn } from "./links.js";
import { Player } from "./player.js";

async function loadScene() {
  if (byId("episode-data")) return JSON.parse(byId("episode-data").textContent);
  const response = await fetch("episode-data");
  const content = await response.json();
  if (!response.ok) throw new Error(content.detail);
  return content;
}

function showNotice(words) {
  Object.assign(byId("notice"), { textContent: words, hidden: !words });
}

function start(scene) {
  document.title = `${scene.id} · filmroom`;
  byId("outcome").textContent = scene.outcome;
  byId("episode").textContent = `${scene.id} · ${scene.map.name}`;
  byId("trust").textContent = scene.chance.note;
  showNotice(scene.partial ?? (scene.tracks.length ? "" : "Play never began, so there is nothing to watch."));
  const player = new Player(new Episode(scene));
  player.go(requestIn(location.href, scene.start));
  return player;
}

const started = loadScene().then(start, (error) => {
  byId("outcome").textContent = "The replay could not be loaded";
  showNotice(error.message);
});
// A request that comes while the scene is loading waits for it.
onRequest(async (request) => (await started)?.go(request));
