"""Small files of each format, written here from each format's own description."""

import base64
import json

import numpy as np

ASF = b"""# a synthetic leg
:units
  length 0.0254
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    name thigh
    direction 0 -1 0
    length 2
    axis 0 90 0 XYZ
    dof rx ry
    limits (-160 20)
           (-70 70)
  end
:hierarchy
  begin
    root thigh
  end
"""
AMC = b":DEGREES\n1\nroot 1 2 3 0 0 0\nthigh 0 0\n2\nroot 1 2 3 0 0 0\nthigh 90 0\n"


def gltf(mode="LINEAR", takes=("wave",), uri=None):
    """Two joints under a node that halves them. The first turns 90° about Z in a second."""
    turns = np.array([[0, 0, 0, 1], [0, 0, 0.5**0.5, 0.5**0.5]])
    if mode == "CUBICSPLINE":
        turns = np.stack([0 * turns, turns, 0 * turns], 1)
    buffer = np.append([0, 1], turns).astype("<f4").tobytes()
    animation = {
        "samplers": [{"input": 0, "output": 1, "interpolation": mode}],
        "channels": [{"sampler": 0, "target": {"node": 1, "path": "rotation"}}],
    }
    tree = {
        "asset": {"version": "2.0"},
        "nodes": [
            {"children": [1], "scale": [0.5] * 3, "translation": [0, 1, 0]},
            {"name": "a", "children": [2]},
            {"name": "b", "translation": [2, 0, 0]},
        ],
        "skins": [{"joints": [1, 2]}],
        "animations": [{"name": name, **animation} for name in takes],
        "buffers": [{"uri": uri or "data:;base64," + base64.b64encode(buffer).decode()}],
        "bufferViews": [{"buffer": 0}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "SCALAR", "count": 2},
            {
                "bufferView": 0,
                "byteOffset": 8,
                "componentType": 5126,
                "type": "VEC4",
                "count": turns.size // 4,
            },
        ],
    }
    return json.dumps(tree).encode(), buffer
