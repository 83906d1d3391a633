// The meeting's card: who called it, each ballot, the result, and all the chat so far.

import { badge, byId, html, muted, nameOf, refill } from "./dom.js";

export class MeetingCard {
  #isFollowing = true;

  constructor(episode, story) {
    Object.assign(this, { episode, story, lines: episode.eventsOf("chat") });
    const chat = byId("chat");
    // Only scrolling up stops the chat from following, since a new line also moves its end away.
    chat.addEventListener("scroll", () => {
      const isAtEnd = chat.scrollHeight - chat.scrollTop - chat.clientHeight < 4;
      if (isAtEnd || chat.scrollTop < this.scrolledTo) this.#isFollowing = isAtEnd;
      this.scrolledTo = chat.scrollTop;
    });
    new ResizeObserver(() => this.#follow()).observe(chat);
    // On an upright phone the card fills the rest of the screen, which CSS alone cannot measure.
    const measure = () =>
      byId("meeting").style.setProperty("--above", `${byId("timeline").getBoundingClientRect().bottom + scrollY + 4}px`);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    for (const id of ["ship", "controls"]) observer.observe(byId(id));
    measure();
  }

  draw({ tick }) {
    const meeting = this.episode.meetingAt(tick);
    byId("meeting").hidden = !meeting;
    if (!meeting) return;
    const isTallied = meeting.tally !== null && meeting.tally <= tick;
    const past = this.story.entries.findLastIndex((entry) => entry.tick <= tick);
    const key = [meeting.number, past].join();
    refill(byId("call"), String(meeting.number), () => {
      this.#isFollowing = true;
      return [html("h2", {}, `Meeting ${meeting.number}`), html("p", {}, ...this.story.call(meeting))];
    });
    refill(byId("ballots"), key, () => this.episode.seats
      .filter(({ slot }) => !this.episode.fateOf(slot, meeting.tick))
      .map((seat) => {
        const cells = [[badge(seat)], [muted("→")], this.#ballot(meeting, seat.slot, tick, isTallied)];
        return html("tr", {}, ...cells.map((cell) => html("td", {}, ...cell)));
      }));
    refill(byId("result"), key, () => (isTallied ? this.#result(meeting, tick) : []));
    const said = this.lines.filter((line) => meeting.tick <= line.tick && line.tick <= tick);
    const isNew = refill(byId("chat"), [meeting.number, said.length].join(), () =>
      said.length ? said.map((line) => html("p", {}, ...this.story.line(line))) : [muted("No chat so far")]);
    if (isNew) this.#follow();
  }

  #follow() {
    if (this.#isFollowing) byId("chat").scrollTo(0, byId("chat").scrollHeight);
  }

  #ballot(meeting, slot, tick, isTallied) {
    const { episode } = this;
    const hasLeft = (who) => episode.fateOf(who, Math.min(tick, meeting.tally ?? tick)) === "left";
    if (hasLeft(slot)) return [muted("left")];
    const vote = meeting.votes.find((one) => one.slot === slot && one.tick <= tick);
    if (!vote) {
      return [muted(episode.isDisconnected(slot, tick) ? "disconnected" : isTallied ? "no vote" : "…")];
    }
    if (vote.target === null) return ["skip"];
    const target = episode.seats[vote.target];
    if (!hasLeft(vote.target)) return [badge(target)];
    const recount = isTallied && this.story.recount(meeting, vote);
    return [html("s", {}, nameOf(target)), " ", html("span", { class: "warning" }, ...(recount || ["left"]))];
  }

  #result(meeting, tick) {
    const isOver = meeting.finished && tick >= meeting.end;
    const seat = this.episode.seats[isOver ? meeting.ejected : meeting.chosen];
    const result = seat ? [badge(seat), ` is ejected: ${seat.role}`] : ["Nobody is ejected"];
    return [html("strong", {}, ...result), " ", muted("(", ...this.story.count(meeting), ")")];
  }
}
