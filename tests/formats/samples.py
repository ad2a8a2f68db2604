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
# Two bones. The first turns 90° about Z in a second, which is 46,186,158,000 ticks.
FBX = b"""; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXVersion: 7400
}
Objects: {
    Model: 1, "Model::a", "LimbNode" {
    }
    Model: 2, "Model::b", "LimbNode" {
        Properties70: {
            P: "Lcl Translation", "Lcl Translation", "", "A",100,0,0
        }
    }
    NodeAttribute: 3, "NodeAttribute::a", "LimbNode" {
    }
    NodeAttribute: 4, "NodeAttribute::b", "LimbNode" {
    }
    AnimationStack: 5, "AnimStack::wave", "" {
        Properties70: {
            P: "LocalStart", "KTime", "Time", "",0
            P: "LocalStop", "KTime", "Time", "",46186158000
        }
    }
    AnimationLayer: 6, "AnimLayer::base", "" {
    }
    AnimationCurveNode: 7, "AnimCurveNode::R", "" {
    }
    AnimationCurve: 8, "AnimCurve::", "" {
        KeyTime: *2 {
            a: 0,46186158000
        }
        KeyValueFloat: *2 {
            a: 0,90
        }
        KeyAttrFlags: *1 {
            a: 4
        }
        KeyAttrDataFloat: *4 {
            a: 0,0,0,0
        }
        KeyAttrRefCount: *1 {
            a: 2
        }
    }
}
Connections: {
    C: "OO",1,0
    C: "OO",2,1
    C: "OO",3,1
    C: "OO",4,2
    C: "OO",6,5
    C: "OO",7,6
    C: "OP",7,1,"Lcl Rotation"
    C: "OP",8,7,"d|Z"
}
"""


def skinned_fbx(animated):
    """The same bones under a triangle, which was bound with the first turned 90° about Z."""
    skin = b"""
    Geometry: 20, "Geometry::", "Mesh" {
        Vertices: *9 {
            a: 0,0,0,1,0,0,0,1,0
        }
        PolygonVertexIndex: *3 {
            a: 0,1,-3
        }
    }
    Model: 21, "Model::skin", "Mesh" {
    }
    Deformer: 22, "Deformer::", "Skin" {
    }
    Deformer: 23, "SubDeformer::", "Cluster" {
        Indexes: *2 {
            a: 0,1
        }
        Weights: *2 {
            a: 1,0.5
        }
        Transform: *16 {
            a: 0,-1,0,0,1,0,0,0,0,0,1,0,0,0,0,1
        }
        TransformLink: *16 {
            a: 0,1,0,0,-1,0,0,0,0,0,1,0,0,0,0,1
        }
    }
    Pose: 24, "Pose::", "BindPose" {
        PoseNode: {
            Node: 2
            Matrix: *16 {
                a: 0,1,0,0,-1,0,0,0,0,0,1,0,0,100,0,1
            }
        }
    }
"""
    pairs = ((21, 0), (20, 21), (22, 20), (23, 22), (1, 23))
    links = b"".join(b'\n    C: "OO",%d,%d' % pair for pair in pairs)
    data = FBX.replace(b"Objects: {", b"Objects: {" + skin)
    data = data.replace(b"Connections: {", b"Connections: {" + links)
    return data if animated else data.replace(b"AnimationCurve:", b"Unknown:")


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
