// A viewer in a frame, as the page around it sees it.

export class Viewer {
  /** Where it last said that it was: `{ tick, seat, playing }`. Null until it has loaded. */
  position = null;
  onPosition = () => {};
  onEnded = () => {};

  constructor(frame) {
    this.frame = frame;
    addEventListener("message", ({ source, data }) => {
      if (source !== frame.contentWindow) return;
      if (data?.type === "filmroom:ended") this.onEnded();
      if (data?.type !== "filmroom:position") return;
      const before = this.position;
      this.position = data;
      this.onPosition(data, before);
    });
  }

  seek(request) {
    this.frame.contentWindow.postMessage({ type: "filmroom:seek", ...request }, location.origin);
  }
}

/** Changes fields of this page's address, so that it can be sent as it now is. Null drops one. */
export function setInAddress(fields) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(fields)) {
    if (value === null) address.searchParams.delete(name);
    else address.searchParams.set(name, value);
  }
  history.replaceState(null, "", address);
}
