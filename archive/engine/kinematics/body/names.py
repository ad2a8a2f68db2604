"""What a joint's name says of it: a side, the parts that it may be, or that it is no body part."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# A word may stand for several parts. Mixamo's Leg is a shank and MMD's 足 a thigh, Biovision's
# Shoulder is an upper arm and Mixamo's a collar bone, and SMPL's Foot is a toe.
PARTS = {
    "hip": r"thigh|femur|up(per)? ?leg|leg up(per)?|hip|大腿|太もも|髋",
    "knee": r"knee|shin|calf|tibia|lo(w|wer)? ?leg|leg low(er)?|小腿|膝|ひざ|すね",
    "foot": r"ankle|foot|足首|踝|脚$",
    "toe": r"toes?|toebase|ball|つま先|足先|趾",
    "elbow": r"elbow|fore ?arm|lo(w|wer)? ?arm|arm low(er)?|radius|前臂|小臂|下臂|前腕|肘|ひじ",
    "shoulder": r"up(per)? ?arm|arm up(per)?|humerus|shldr|上臂|大臂|上腕",
    "hand": r"wrist|hand|手首|手腕|手$",
    "head": r"head|头$|头部|頭$",
    "hip knee": r"leg|腿",
    "hip foot": r"足",
    "shoulder elbow": r"arm|臂",
    "shoulder hand": r"腕",
    "shoulder collar": r"shoulder|肩",
}
OTHER_PARTS = (
    r"thumb|index|middle|mid|ring|pinky|little|fingers?|palm|(meta)?carpal|clavicle|collar|spine"
    r"|chest|neck|pelvis|hips|jaw|eyes?|tongue|heel|指|锁骨|脊|颈|目|眼"
)
COSTUME = (
    r"hair|braid|(pig|pony|twin)?tail|bangs?|skirt|dress|sleeve|cloth|cape|cloak|coat|robe|scarf"
    r"|ribbon|sash|belt|tassel|hat|wing|ears?|breast|bust|weapon|sword|shield|gun|prop|fan|sec"
    r"|髪|髮|发|辫|裙|スカート|袖|リボン|尻尾|しっぽ|尾|带|翼|羽|耳|武器|剑|扇"
)
HELPER = (
    r"ik|fk|pole|target|ctrl|control|mch|vis|tweak|twist|roll|share|helper|dummy|socket|nub|vb"
    r"|corrective|捩|ダミー|キャンセル"
)
TIP = r"end|top|tip|先$"
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
SIDE_WORDS = {"left": 1, "l": 1, "lf": 1, "lt": 1, "right": -1, "r": -1, "rt": -1}
COMMON = 0.75  # a word in this share of the names is the character's, and says nothing of a joint


def _whole(words: str) -> re.Pattern[str]:
    """Compile a pattern in which Latin words match only whole.

    Chinese and Japanese have no spaces to go by.
    """
    return re.compile(rf"(?<![a-z])({words})(?![a-z])")


_PARTS = {tuple(parts.split()): _whole(words) for parts, words in PARTS.items()}
_OTHER, _COSTUME, _HELPER, _TIP = map(_whole, (OTHER_PARTS, COSTUME, HELPER, TIP))
_SIDED = re.compile(rf"(left|right|l|r)({'|'.join(PARTS.values())}|{OTHER_PARTS})")


@dataclass(frozen=True)
class NameReading:
    side: int
    """1 for left, -1 for right, and otherwise 0."""
    parts: tuple[str, ...]
    """Empty if the name means nothing to us."""
    is_extra: bool
    """Costume, a prop, or a helper of the rig."""
    is_thumb: bool

    def fit(self, part: str) -> float:
        """Score the name from 1, if it names this part, to -1, if it names what is not the body."""
        if self.is_extra:
            return -1.0
        if part in self.parts:
            return 1.0 if len(self.parts) == 1 else 0.7
        return -0.5 if self.parts else 0.0


def read_names(names: Sequence[str]) -> list[NameReading]:
    spelt = [_words(name) for name in names]
    counts = Counter(word for words in spelt for word in set(words))
    return [_read([w for w in words if counts[w] <= COMMON * len(names)]) for words in spelt]


def _words(name: str) -> list[str]:
    """Split a name into words: `mixamorig:LeftForeArm` is left, fore, arm; `lfemur` is l, femur."""
    own = re.split(r"[:|]", unicodedata.normalize("NFKC", name))[-1]
    words: list[str] = []
    for word in map(str.lower, WORD.findall(own)):
        sided = _SIDED.fullmatch(word)
        words += sided.group(1, 2) if sided else [word]
    return words


def _read(words: list[str]) -> NameReading:
    text = " ".join(words)
    sides = {SIDE_WORDS[word] for word in words if word in SIDE_WORDS}
    sides |= {side for sign, side in (("左", 1), ("右", -1)) if sign in text}
    text = " ".join(word for word in words if word not in SIDE_WORDS)
    parts: tuple[str, ...] = next((p for p, known in _PARTS.items() if known.search(text)), ())
    if parts != ("toe",) and (_OTHER.search(text) or _TIP.search(text)):
        parts = ("other",)  # such as LeftHandIndex1 or HeadTop_End
    is_extra = bool(_COSTUME.search(text) or _HELPER.search(text))
    return NameReading(sum(sides), parts, is_extra, bool(re.search("thumb|親指|拇", text)))
