// The ship: a picture of its floor, and what its walls let a player see.

const WINDOW = 128;
/** Red, green, blue and alpha, as one pixel of an image. */
const pixel = (...channels) => new Uint32Array(Uint8Array.from(channels).buffer)[0];
const INKS = {
  floor: pixel(40, 49, 68, 255), room: pixel(54, 66, 91, 255), edge: pixel(112, 128, 160, 255),
  light: pixel(255, 232, 160, 72),
};

function maskOf(runs, size) {
  const mask = new Uint8Array(size);
  let at = 0;
  runs.forEach((length, place) => mask.fill(place % 2, at, (at += length)));
  return mask;
}

/** A canvas whose pixels, in reading order, are set by `paint`. */
function painted(width, height, paint) {
  const image = new ImageData(width, height);
  paint(new Uint32Array(image.data.buffer));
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
    this.picture = painted(width, height, (pixels) => this.#paint(pixels));
    this.names = map.rooms.map((room) => ({ name: room.name, ...this.#topOf(room) }));
  }

  /** Where a room's name goes. Its rectangle may begin well above its floor. */
  #topOf(room) {
    const hasFloor = (y) => this.walk.subarray(y * this.map.width + room.x).subarray(0, room.w).includes(1);
    let y = room.y;
    while (y < room.y + room.h && !hasFloor(y)) y++;
    return { x: room.x + room.w / 2, y };
  }

  /** Fills whole runs of floor, which is many times quicker than asking about each pixel. */
  #paint(pixels) {
    const { bounds, map } = this;
    const { width } = map;
    const runs = [];
    for (let y = 0; y < map.height; y++) {
      const row = this.walk.subarray(y * width, (y + 1) * width);
      for (let from = row.indexOf(1), to; from >= 0; from = row.indexOf(1, to)) {
        to = row.indexOf(0, from);
        if (to < 0) to = width;
        runs.push([y, from, to]);
      }
    }
    const fill = (ink, y, from, to) => y >= 0 && pixels.fill(ink, y * width + from, y * width + to);
    for (const [y, from, to] of runs) {
      fill(INKS.edge, y - 1, from, to);
      fill(INKS.edge, y, Math.max(from - 1, 0), Math.min(to + 1, width));
      fill(INKS.edge, y + 1, from, to);
    }
    for (const [y, from, to] of runs) {
      fill(INKS.floor, y, from, to);
      for (const room of map.rooms.filter((r) => y >= r.y && y < r.y + r.h)) {
        fill(INKS.room, y, Math.max(from, room.x), Math.min(to, room.x + room.w));
      }
      bounds.left = Math.min(bounds.left, from);
      bounds.right = Math.max(bounds.right, to - 1);
      bounds.top = Math.min(bounds.top, y);
      bounds.bottom = y;
    }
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
      const half = WINDOW / 2;
      const isLit = (dx, dy) =>
        this.walk[(place.y + dy) * this.map.width + place.x + dx] &&
        (isGhost || this.isClear(place, dx, dy));
      const picture = painted(WINDOW, WINDOW, (pixels) => pixels.forEach((_, at) => {
        if (isLit((at % WINDOW) - half, Math.floor(at / WINDOW) - half)) pixels[at] = INKS.light;
      }));
      this.sight = { key, picture, x: place.x - half, y: place.y - half };
    }
    return this.sight;
  }
}
