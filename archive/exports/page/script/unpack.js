"use strict";
// The page's data, and its arrays as packing.py wrote them.

const bundle = JSON.parse(document.getElementById("data").textContent);
const ABSENT = 2 ** 30;

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// Gives a packed array its `values`, row by row, and the `size` of a row.
async function unpack(array) {
  const stream = new Response(bytesOf(array.packed)).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const { rows, step, differences } = array, count = planes.length / 4, size = count / rows;
  const values = new Float32Array(count);
  for (let column = 0, i = 0; column < size; column++) {
    for (let row = 0, once = 0, twice = 0; row < rows; row++, i++) {
      const zigzag = planes[i] | planes[i + count] << 8 | planes[i + 2 * count] << 16 | planes[i + 3 * count] << 24;
      once = once + (zigzag >>> 1 ^ -(zigzag & 1)) | 0;
      twice = twice + once | 0;
      const level = differences === 2 ? twice : once;
      values[row * size + column] = level === ABSENT ? NaN : level * step;
    }
  }
  Object.assign(array, { values, size, packed: null });
}

async function unpackAll(part) {
  if (part?.packed) await unpack(part);
  else if (part && typeof part === "object") await Promise.all(Object.values(part).map(unpackAll));
}

// A track's row at a time. The last one stays, and NaN hides.
function rowAt({ values, size, rows, frameTime, duration }, seconds, mix = true) {
  const below = Math.min(Math.floor(seconds / frameTime + 1e-6), rows - 1), above = Math.min(below + 1, rows - 1);
  const start = below * frameTime, span = Math.min(frameTime, duration - start);
  const share = mix && span > 0 ? Math.min((seconds - start) / span, 1) : 0;
  return values.subarray(below * size, (below + 1) * size).map((a, i) => {
    const b = values[above * size + i];
    return Number.isNaN(b) ? a : a + (b - a) * share;
  });
}

// Each bone's place, and the 3 × 4 matrix that takes its skin there, row by row.
function poseAt(thing, seconds) {
  const { parents, bind } = bundle.models[thing.model];
  const offsets = rowAt(thing.offsets, seconds), turns = rowAt(thing.turns, seconds);
  const matrices = new Float32Array(12 * parents.length), places = [];
  const turned = (bone, [x, y, z]) => [0, 4, 8].map((row) => {
    const at = 12 * bone + row;
    return matrices[at] * x + matrices[at + 1] * y + matrices[at + 2] * z;
  });
  parents.forEach((parent, bone) => {
    const [x, y, z, w] = turns.subarray(4 * bone), s = 2 / (x * x + y * y + z * z + w * w);
    matrices.set([
      1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), 0,
      s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), 0,
      s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), 0,
    ], 12 * bone);
    const offset = [...offsets.subarray(3 * bone, 3 * bone + 3)];
    places.push(parent < 0 ? offset : turned(parent, offset).map((v, i) => v + places[parent][i]));
    turned(bone, bind[bone]).forEach((v, i) => { matrices[12 * bone + 4 * i + 3] = places[bone][i] - v; });
  });
  return { matrices, places };
}
