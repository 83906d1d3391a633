// The ship: a picture of its floor, and what its walls let a player see.

const WINDOW = 128;
const INKS = { floor: [40, 49, 68], room: [54, 66, 91], edge: [112, 128, 160] };

function maskOf(runs, size) {
  const mask = new Uint8Array(size);
  let at = 0;
  runs.forEach((length, place) => mask.fill(place % 2, at, (at += length)));
  return mask;
}

/** A canvas whose pixels are `inkAt(x, y)`: red, green, blue and perhaps alpha, or null. */
function painted(width, height, inkAt) {
  const image = new ImageData(width, height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const ink = inkAt(x, y);
      if (!ink) continue;
      const at = 4 * (y * width + x);
      image.data[at + 3] = 255;
      image.data.set(ink, at);
    }
  }
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export class Floor {
  constructor(map) {
    const { width, height } = (this.map = map);
    this.walk = maskOf(map.floor, width * height);
    this.walls = maskOf(map.walls, width * height);
    this.bounds = { left: width, top: height, right: 0, bottom: 0 };
    this.picture = painted(width, height, (x, y) => this.#inkAt(x, y));
  }

  /** Where a room's name goes. Its rectangle may begin well above its floor. */
  topOf(room) {
    const hasFloor = (y) => this.walk.subarray(y * this.map.width + room.x).subarray(0, room.w).includes(1);
    let y = room.y;
    while (y < room.y + room.h && !hasFloor(y)) y++;
    return { x: room.x + room.w / 2, y };
  }

  #inkAt(x, y) {
    const { walk, bounds, map } = this;
    const at = y * map.width + x;
    if (!walk[at]) {
      const beside = walk[at - 1] || walk[at + 1] || walk[at - map.width] || walk[at + map.width];
      return beside ? INKS.edge : null;
    }
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.bottom = y;
    const inRoom = map.rooms.some((r) => x >= r.x && x < r.x + r.w && y >= r.y && y < r.y + r.h);
    return inRoom ? INKS.room : INKS.floor;
  }

  /** The game's own rule: no pixel on the way, the far end included, is wall or off the map. */
  isClear(from, dx, dy) {
    const { width, height } = this.map;
    const steps = Math.max(Math.abs(dx), Math.abs(dy));
    for (let step = 1; step <= steps; step++) {
      const x = from.x + Math.trunc((dx * step) / steps);
      const y = from.y + Math.trunc((dy * step) / steps);
      if (x < 0 || y < 0 || x >= width || y >= height || this.walls[y * width + x]) return false;
    }
    return true;
  }

  /** The floor that a player sees, and its window's top left corner. Ghosts see through walls. */
  sightFrom(place, isGhost) {
    const key = [place.x, place.y, isGhost].join();
    if (this.sight?.key !== key) {
      const [half, light] = [WINDOW / 2, [255, 232, 160, 72]];
      const isLit = (dx, dy) =>
        this.walk[(place.y + dy) * this.map.width + place.x + dx] &&
        (isGhost || this.isClear(place, dx, dy));
      const picture = painted(WINDOW, WINDOW, (x, y) => (isLit(x - half, y - half) ? light : null));
      this.sight = { key, picture, x: place.x - half, y: place.y - half };
    }
    return this.sight;
  }
}
