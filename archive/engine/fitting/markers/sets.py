"""The marker sets that are known by their labels.

Each place is our estimate from the anatomy, for a body of 1.70 m in a T-pose: X is to its left, Y
up and Z forwards. The palms are down, so the thumb and the elbow's crease face forwards and the
outer side of the elbow faces up. The fit measures the true places, within each one's slack.
"""

from archive.engine.fitting.body import BodySite

# Bony landmarks, on the left side where there are two.
FOREHEAD = BodySite("Head", (0.06, 0.10, 0.08), 0.02)
BACK_OF_HEAD = BodySite("Head", (0.06, 0.09, -0.08), 0.02)
CROWN = BodySite("Head", (0, 0.19, 0), 0.03)
C7 = BodySite("Neck", (0, 0.03, -0.07), 0.02, True)
NOTCH = BodySite("Neck", (0, -0.04, 0.07), 0.02, True)
XIPHOID = BodySite("Spine1", (0, 0.03, 0.12), 0.04)
SCAPULA = BodySite("Spine1", (0.08, 0.11, -0.11), 0.05)
ACROMION = BodySite("LeftArm", (0, 0.055, 0), 0.015, True)
OUTER_ELBOW = BodySite("LeftForeArm", (0, 0.04, -0.005), 0.012, True)
INNER_ELBOW = BodySite("LeftForeArm", (0, -0.04, 0), 0.012, True)
RADIUS = BodySite("LeftHand", (0, 0.005, 0.038), 0.012)
ULNA = BodySite("LeftHand", (0, 0.005, -0.038), 0.012)
INDEX_KNUCKLE = BodySite("LeftHand", (0.08, 0.02, 0.025), 0.015)
LITTLE_KNUCKLE = BodySite("LeftHand", (0.07, 0.02, -0.03), 0.015)
ASIS = BodySite("Hips", (0.12, 0.025, 0.065), 0.015)
PSIS = BodySite("Hips", (0.045, 0.055, -0.11), 0.015)
OUTER_KNEE = BodySite("LeftLeg", (0.06, 0, 0), 0.012, True)
INNER_KNEE = BodySite("LeftLeg", (-0.055, 0, 0), 0.012, True)
OUTER_ANKLE = BodySite("LeftFoot", (0.045, 0, 0), 0.01, True)
INNER_ANKLE = BodySite("LeftFoot", (-0.04, 0.01, 0.005), 0.01, True)
HEEL = BodySite("LeftFoot", (0, -0.03, -0.07), 0.012)
METATARSAL_1 = BodySite("LeftToeBase", (-0.04, 0.015, 0), 0.012, True)
METATARSAL_2 = BodySite("LeftToeBase", (0, 0.02, 0.01), 0.012, True)
METATARSAL_5 = BodySite("LeftToeBase", (0.05, 0.005, -0.02), 0.012, True)
# These may be anywhere along their bone.
UPPER_ARM = BodySite("LeftArm", (0.15, 0.04, -0.01), 0.06)
FOREARM = BodySite("LeftForeArm", (0.12, 0.03, 0), 0.05)
THIGH = BodySite("LeftUpLeg", (0.07, -0.23, 0.03), 0.07)
SHANK = BodySite("LeftLeg", (0.04, -0.2, 0.02), 0.07)


def _set(middle: dict[str, BodySite], left: dict[str, BodySite]) -> dict[str, BodySite]:
    """Build a marker set from its sites in the middle and on the left.

    A key is a label and its other spellings. * stands for L or R, and for left or right.
    """
    sites = {label: site for labels, site in middle.items() for label in labels.split()}
    for labels, site in left.items():
        for side, own in (
            ("L", site),
            ("Left", site),
            ("R", site.mirrored()),
            ("Right", site.mirrored()),
        ):
            sites |= {label.replace("*", side): own for label in labels.split()}
    return sites


_VICON = _set(
    {"C7": C7, "CLAV": NOTCH, "STRN": XIPHOID, "T10": BodySite("Spine1", (0, 0.03, -0.12), 0.04)},
    {
        "*FHD": FOREHEAD,
        "*BHD": BACK_OF_HEAD,
        "*BAK *BAC": SCAPULA,
        "*SHO": ACROMION,
        "*UPA": UPPER_ARM,
        "*ELB": OUTER_ELBOW,
        "*MEP *ELBM": INNER_ELBOW,
        "*FRM *FRA": FOREARM,
        "*WRA": BodySite(
            "LeftHand", (0, 0.005, 0.055), 0.025
        ),  # on the bone, or on a bar up to 20 cm
        "*WRB": BodySite("LeftHand", (0, 0.005, -0.055), 0.025),
        "*IWR": RADIUS,
        "*OWR": ULNA,
        "*FIN": BodySite("LeftHand", (0.075, 0.02, 0.005), 0.012),
        "*IHAND": INDEX_KNUCKLE,
        "*OHAND": LITTLE_KNUCKLE,
        "*THI": THIGH,
        "*KNE": OUTER_KNEE,
        "*KNM *MKN *KNEM": INNER_KNEE,
        "*TIB *SHN": SHANK,
        "*ANK": OUTER_ANKLE,
        "*MED *MMA *ANKM": INNER_ANKLE,
        "*HEE *HEL": HEEL,
        "*TOE": METATARSAL_2,
        "*MT1": METATARSAL_1,
        "*MT5": METATARSAL_5,
    },
)
PLUG_IN_GAIT = _VICON | _set(
    {"SACR": BodySite("Hips", (0, 0.055, -0.115), 0.015)}, {"*ASI *ASIS": ASIS, "*PSI *PSIS": PSIS}
)
CMU = _VICON | _set(
    {},
    {
        "*FWT": BodySite("Hips", (0.12, 0.04, 0.09), 0.025),
        "*BWT": BodySite("Hips", (0.07, 0.06, -0.11), 0.03),
        "*TOE": BodySite("LeftToeBase", (0, 0.025, 0.02), 0.02, True),
    },
)
BASELINE = _set(
    {
        "HeadTop": CROWN,
        "HeadFront": BodySite("Head", (0, 0.11, 0.10), 0.02),
        "HeadSide": BodySite("Head", (0, 0.10, 0), 0.08),  # above either ear
        "BackTop": BodySite("Neck", (0, 0, -0.08), 0.03, True),
        "Chest": BodySite("Spine1", (0, 0.12, 0.10), 0.04),
    },
    {
        "Waist*Front": ASIS._replace(slack_m=0.025),
        "Waist*Back": BodySite("Hips", (0.06, 0.055, -0.11), 0.025),
        "Back*": BodySite("Spine1", (0.09, 0.04, -0.11), 0.04),
        "*ShoulderTop": ACROMION,
        "*ShoulderBack": BodySite("LeftArm", (-0.03, 0, -0.08), 0.03, True),
        "*UArmHigh": UPPER_ARM,
        "*ElbowOut": OUTER_ELBOW,
        "*FArm": FOREARM,
        "*WristIn": RADIUS,
        "*WristOut": ULNA,
        "*HandIn": INDEX_KNUCKLE,
        "*HandOut": LITTLE_KNUCKLE,
        "*Thigh": THIGH,
        "*KneeOut": OUTER_KNEE,
        "*Shin": SHANK,
        "*AnkleOut": OUTER_ANKLE,
        "*Heel": HEEL,
        "*ToeIn": METATARSAL_1,
        "*ToeOut": METATARSAL_5,
        "*ToeTip": BodySite("LeftToeBase", (-0.005, 0.01, 0.06), 0.012),
    },
)
JOINT_CENTRES = _set(
    {
        "Hip MidHip CHip Pelvis": BodySite("Hips", (0, -0.06, 0), 0.03),
        "Neck": BodySite("Neck", (0, 0, 0), 0.04, True),
        "Head HeadTop": BodySite("Head", (0, 0.16, 0.01), 0.03),
        "Nose": BodySite("Head", (0, 0.04, 0.10), 0.015),
    },
    {
        "*Eye": BodySite("Head", (0.032, 0.075, 0.08), 0.012),
        "*Ear": BodySite("Head", (0.075, 0.055, -0.005), 0.015),
        "Mouth*": BodySite("Head", (0.025, 0.005, 0.085), 0.015),
        "*Shoulder": BodySite("LeftArm", slack_m=0.005, on_parent=True),
        "*Elbow": BodySite("LeftForeArm", slack_m=0.003, on_parent=True),
        "*Wrist": BodySite("LeftHand", slack_m=0.003, on_parent=True),
        "*Thumb": BodySite("LeftHand", (0.06, -0.015, 0.04), 0.025),
        "*Index": BodySite("LeftHand", (0.09, 0, 0.025), 0.02),
        "*Pinky": BodySite("LeftHand", (0.08, 0, -0.03), 0.02),
        "*Hip": BodySite("LeftUpLeg", slack_m=0.003, on_parent=True),
        "*Knee": BodySite("LeftLeg", slack_m=0.003, on_parent=True),
        "*Ankle": BodySite("LeftFoot", slack_m=0.003, on_parent=True),
        "*Heel": BodySite("LeftFoot", (0, -0.055, -0.045), 0.012),
        "*BigToe": BodySite("LeftToeBase", (-0.02, -0.005, 0.035), 0.012, True),
        "*SmallToe": BodySite("LeftToeBase", (0.04, -0.005, 0.005), 0.012, True),
        "*FootIndex": BodySite("LeftToeBase", (0, -0.005, 0.035), 0.012, True),
    },
)
OPENCAP = JOINT_CENTRES | _set(
    {"C7_study": C7},
    {
        "*_shoulder_study": ACROMION,
        "*_lelbow_study": OUTER_ELBOW,
        "*_melbow_study": INNER_ELBOW,
        "*_lwrist_study": RADIUS,
        "*_mwrist_study": ULNA,
        "*.ASIS_study": ASIS,
        "*.PSIS_study": PSIS,
        "*HJC_study": BodySite("LeftUpLeg", slack_m=0.003, on_parent=True),
        "*_thigh1_study *_thigh2_study *_thigh3_study": THIGH,
        "*_knee_study": OUTER_KNEE,
        "*_mknee_study": INNER_KNEE,
        "*_sh1_study *_sh2_study *_sh3_study": SHANK,
        "*_ankle_study": OUTER_ANKLE,
        "*_mankle_study": INNER_ANKLE,
        "*_calc_study": HEEL,
        "*_toe_study": METATARSAL_2,
        "*_5meta_study": METATARSAL_5,
    },
)
SETS = {
    "Plug-in Gait": PLUG_IN_GAIT,  # OptiTrack's Conventional set has the same labels
    "CMU": CMU,
    "OptiTrack Baseline": BASELINE,
    "joint centres": JOINT_CENTRES,
    "OpenCap": OPENCAP,
}
"""Of two that know as many of a file's labels, the first is taken."""
