// The log of events and chat. It follows the tick, but holds still while someone is using it.

import { byId, html, muted, percent } from "./dom.js";

const HOLD_AFTER_TOUCH_MILLISECONDS = 4000;

function swingOf({ what, before, after }, side) {
  const points = Math.round(100 * after) - Math.round(100 * before);
  const title = `${what}: ${side} ${percent(before)} to ${percent(after)}`;
  return points !== 0 &&
    html("span", { class: `swing ${points < 0 ? "imposter" : "crew"}`, title }, points < 0 ? `−${-points}` : `+${points}`);
}

export class Log {
  #heldUntil = 0;

  constructor(episode, story, seek) {
    this.element = byId("log");
    this.rows = story.entries.map(({ tick, kind, words, swing }) => {
      const row = html("button", { "data-kind": kind },
        muted(tick), html("span", {}, ...words()), swing && swingOf(swing, episode.chance.side));
      row.addEventListener("click", () => this.#keepingInPlace(row, () => seek(tick)));
      return { tick, row };
    });
    this.element.append(...this.rows.map(({ row }) => row));
    byId("swing").hidden = !episode.chance.turns.length;

    // The seat's view lies above the log, so it must not grow or shrink either.
    const view = byId("view").style;
    this.element.addEventListener("pointerenter", () => {
      this.#heldUntil = Infinity;
      view.flex = `0 0 ${byId("view").getBoundingClientRect().height}px`;
    });
    for (const name of ["pointerleave", "pointercancel"]) {
      this.element.addEventListener(name, ({ pointerType }) => {
        this.#heldUntil = pointerType === "touch" ? performance.now() + HOLD_AFTER_TOUCH_MILLISECONDS : 0;
        view.flex = "";
      });
    }
  }

  draw({ tick }) {
    const { element, rows } = this;
    const past = rows.findLastIndex((entry) => entry.tick <= tick) + 1;
    if (past !== this.past) rows.forEach(({ row }, place) => row.classList.toggle("later", place >= past));
    this.past = past;
    const key = [past, element.clientHeight].join();
    if (key === this.followed || performance.now() < this.#heldUntil) return;
    this.followed = key;
    // Someone who is tabbing through the rows must not lose sight of the one in focus.
    if (element.querySelector(":focus-visible")) return;
    const row = rows[past - 1]?.row;
    element.scrollTop = row ? row.offsetTop + row.offsetHeight - 0.75 * element.clientHeight : 0;
  }

  /** On a phone the meeting opens above the log, and would push it down the page. */
  #keepingInPlace(row, change) {
    const { top } = row.getBoundingClientRect();
    change();
    scrollBy(0, row.getBoundingClientRect().top - top);
  }
}
