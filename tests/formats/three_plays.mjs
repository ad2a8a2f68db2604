// Prints where three.js puts each bone of some BVH files in some frames: FRAME,FRAME FILE...
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const from = (path) => import(pathToFileURL(`${process.env.NODE_PATH}/three/${path}`));
const THREE = await from("build/three.module.js");
const { BVHLoader } = await from("examples/jsm/loaders/BVHLoader.js");
const [frames, ...files] = process.argv.slice(2);

const played = files.map((file) => {
  const { skeleton, clip } = new BVHLoader().parse(readFileSync(file, "utf8"));
  const mixer = new THREE.AnimationMixer(skeleton.bones[0]);
  mixer.clipAction(clip).play();
  return frames.split(",").map((frame) => {
    mixer.setTime(clip.tracks[0].times[frame]);
    return skeleton.bones.map((bone) => bone.getWorldPosition(new THREE.Vector3()).toArray());
  });
});
console.log(JSON.stringify(played));
