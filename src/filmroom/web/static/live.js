// Keeps the running tests up to date, and says when the rest of the page has fallen behind.

const MILLISECONDS = 2000;
let [shown, first, notice] = [null, null, null];

function say(words) {
  notice ??= document.getElementById("live").insertAdjacentElement("afterend", document.createElement("p"));
  Object.assign(notice, { className: "muted", role: "status", textContent: words });
  if (words) notice.append(" ", Object.assign(document.createElement("a"), { href: location.href.split("#")[0], textContent: "Reload" }));
}

async function refresh() {
  const box = document.getElementById("live");
  first ??= { ...box.firstElementChild.dataset };
  const answer = await fetch(box.dataset.source);
  if (!answer.ok) throw new Error(answer.statusText);
  const html = await answer.text();
  const hadFocus = box.contains(document.activeElement);
  if (html !== shown) {
    box.innerHTML = shown = html;
    if (hadFocus) box.querySelector("a")?.focus({ preventScroll: true });
  }
  const now = box.firstElementChild.dataset;
  first.running ||= now.running;
  if ("reloads" in box.dataset && first.running && !now.running) return location.reload();
  const added = now.episodes - first.episodes;
  if (notice?.dataset.added === String(added)) return;
  say(added > 0 ? `${added.toLocaleString("en")} more episodes have come in than the rest of this page counts.` : "");
  notice.dataset.added = added;
}

async function keepUp() {
  // The overview may still be arriving.
  if (!document.hidden && document.getElementById("live")) {
    await refresh().catch(() => {
      say("The server does not answer, so this page is not being kept up to date.");
      delete notice.dataset.added;
    });
  }
  setTimeout(keepUp, MILLISECONDS);
}

setTimeout(keepUp, MILLISECONDS);
