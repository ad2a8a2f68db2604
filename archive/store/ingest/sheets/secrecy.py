"""Columns and words that may mean that something is not for everyone. None is passed over."""

import re
from collections.abc import Iterable

from archive.office.tables_in_sheets import heading_key
from archive.store.access.terms import Access
from archive.store.db.names import has_han, simplified
from archive.store.ingest.sheets.headings import OWN_PREFIX

CLOSING = (
    r"restrict|secre(?:t(?!ar)|cy)|confident|sensitiv|sacred|privat|privacy|\bclosed|embargo|taboo"
    r"|classified|do ?not ?(?:publish|share|show|release)|not ?for ?(?:public|release)"
    r"|(?:non|not) ?-?public|[保涉秘机绝]密|密级|受限|限制|禁[止忌]|敏感|神圣|隐私"
    r"|(?:不|非|勿|未)[予可宜得能]?(?:公开|开放|外传|对外|外借|发布|传播|共享|分享)"
    r"|控制使用|不同意|\bmật\b(?! độ)|hạn chế|\bcấm\b|kiêng|linh thiêng|nhạy cảm|riêng tư"
    r"|(?:không|chưa) (?:được )?(?:công khai|công bố|phổ biến|chia sẻ)"
)
OPENING = (
    r"public(?!ation)|\bopen|publish(?!e[dr])|shar(?:e|able|ing)|releasable|(?:to|for) release"
    r"|consent(?:ed| given| obtained)?\W*$"
    r"|公开|开放|对外|[否可意许](?:发布|传播|共享|分享|外传|授权)"
    r"|是否同意|công khai|(?:được|phép) (?:công bố|phổ biến|chia sẻ)|đồng ý"
)
ABOUT_ACCESS = (
    r"access(?!ion|or)|permission|visib|clearance|securit|internal"
    r"|权限|内部|使用(?:条件|范围)|可见|利用(?:条件|范围)"
    r"|(?:terms|conditions) of use|nội bộ|truy cập|tiếp cận|(?:phạm vi|chế độ|điều kiện) sử dụng"
)
LEVELS: dict[Access, str] = {
    "open": (
        "open|public|unrestricted|unclassified|openaccess"
        "|(可以?|完全)?(公开|开放)|非密|不保密|不涉密|普通|同意公开"
        "|côngkhai|khôngmật|(sửdụng)?rộngrãi|thường"
    ),
    "internal": (
        "internal(use)?(only)?|staff(only)?|inhouse|(仅限|限)?(内部|馆内)(使用|资料)?"
        "|(lưuhành)?nộibộ"
    ),
    "restricted": (
        "restricted|(top)?secret|confidential|closed|private|sacred|sensitive|classified"
        "|(non|not)public|受限|限制|[保涉秘机绝]密|敏感|暂?(不|非|未)(同意|[予可宜得])?(公开|开放|对外|外传)"
        "|(控制|限制)(使用|利用)?|donot(publish|share|show|release)|notfor(publication|release)"
        "|(tối|tuyệt|bí|bảo)?mật|hạnchế|(không|chưa)(được)?(côngkhai|côngbố|phổbiến)"
    ),
}
REQUESTS: dict[Access, str] = {
    "restricted": (
        r"(?:do ?not|don.t|never|not to be) (?:publish|share|show|release)|confidential"
        r"|not ?for ?(?:public|release)|(?<!不)(?<!不需)(?<!无需)[保涉机绝]密"
        r"|(?:不|勿)[予可宜得能要]?(?:公开|外传|对外|发布|传播|上网)|禁止(?:公开|外传|发布|传播|上网)"
        r"|(?:不同意|不愿意?|不希望|不允许|拒绝)(?:公开|外传|发布|传播|上网)"
        r"|(?:要求|请求|希望)[^，。；]{0,8}(?:撤下|下架|删除)|从.{0,4}网.{0,3}(?:撤下|删除)"
        r"|\b(?:ask|request|want)[^.;]{0,30}(?:tak\w+ (?:\w+ )?(?:down|off)|removed|removal)"
        r"|(?:không|chưa) (?:được )?(?:công khai|công bố|phổ biến)|(?:tối|tuyệt|bảo) mật"
    ),
    "internal": r"internal use|staff only|内部(?:资料|使用)|仅限内部|lưu hành nội bộ",
}
"""Remarks that ask for a level in so many words. A 'sacred dance' only describes one."""
YES = "yes|y|true|1|ok|是|有|可以?|同意|已授权|√|✓|✔|☑|có|đồng ý"
NO = "no|n|false|0|否|不是|不|无|none|不可以?|不同意|未授权|✗|✘|☐|không|không đồng ý"


def _level(cell: str) -> Access | None:
    key = heading_key(simplified(cell))
    return next((level for level, words in LEVELS.items() if re.fullmatch(words, key)), None)


def suggests_secrecy(text: str) -> bool:
    return bool(
        re.search(f"{CLOSING}|内部(?:资料|使用)|仅限|internal use|nội bộ", simplified(text), re.I)
    )


def level_asked_for(text: str) -> Access | None:
    words = simplified(text)
    return next((level for level, ask in REQUESTS.items() if re.search(ask, words, re.I)), None)


def is_about_access(heading: str) -> bool:
    words = simplified(heading).replace("_", " ")
    return bool(re.search(f"{CLOSING}|{OPENING}|{ABOUT_ACCESS}", words, re.I))


def may_close(heading: str, cells: Iterable[str], over: str = "") -> bool:
    """Say whether a column that is none of our fields has to be read as access."""
    has_word = any(len(cell) < 24 and _level(cell) in ("internal", "restricted") for cell in cells)
    is_about = is_about_access(heading) or is_about_access(over)
    return (has_word or is_about) and not heading.startswith(OWN_PREFIX)


def access_from(heading: str, cell: str, over: str = "") -> Access | None:
    """Return the level of access that a cell states, or None if it cannot be told.

    Yes and no answer the heading: 'Restricted?', or 是否公开. Under a question that stands `over`
    several columns, a tick picks its own heading as the answer.
    """
    if over and re.fullmatch(YES, cell, re.I) and (picked := access_from(over, heading)):
        return picked
    if level := _level(cell):
        return level
    words, answer = simplified(heading).lower(), simplified(cell).lower().strip(".。")
    is_yes, closes = re.fullmatch(YES, answer), re.search(CLOSING, words)
    opens = re.search(OPENING, re.sub(CLOSING, "", words))
    is_negated = re.search(
        r"\b(un|no|not )|[不非无未][保涉受限敏]|không .|never",
        re.sub(r"是否|not? ?-?public", "", words),
    )
    if answer == "×" and has_han(heading):  # elsewhere, a cross may be a tick
        answer = "no"
    if not (is_yes or re.fullmatch(NO, answer)) or is_negated or (closes and opens):
        return None
    if re.search("internal|内部|nội bộ", words):
        return "internal" if is_yes else "open"
    if closes or opens:
        return "restricted" if bool(closes) == bool(is_yes) else "open"
    return None
