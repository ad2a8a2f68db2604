"""Columns that record consent: the answer for each use, its end, and its withdrawal."""

import re
from collections.abc import Iterable

from archive.messages import Phrase
from archive.store.access.terms import Answer, Use
from archive.store.db.names import has_han, simplified

USE_WORDS: dict[Use, str] = {
    "web": r"上网|网络|网上|网站|网页|互联网|线上|\bweb|online|internet|trực tuyến|lên mạng",
    "likeness": r"肖像|likeness|portrait|chân dung",
    "teaching": r"教学|教育|teaching|education|giảng dạy",
    "research": r"研究|科研|学术|research|nghiên cứu",
    "partners": r"合作(?:单位|机构|方|伙伴)|partner|đối tác",
}
ASKS = (
    r"同意|愿意|授权|允许|许可|可否|能否|可[用供以]"
    r"|\bagree|consent|allow|permi[st]|approv|authori[sz]|\bmay\b|\bok\b|đồng ý|cho phép"
)
REFUSES = (
    r"不[同愿]意|不允许|不[可得能]|拒绝|禁止"
    r"|refus|declin|\bno\b|\bnot\b|opt.?out|không đồng ý|từ chối"
)
FILLERS = (
    r"是否|可不可以|本人|使用|用途|用于|用作|发布|公开|公布|发表|传播|展示|播放|上传"
    r"|提供|分享|共享|利用|情况|意见|事项|目的|资料|影像|视频|录像|照片|作品|个人|官方|必填|选填"
    r"|信息|本馆|科学|课堂|非商业|通过|平台|吗|打"
    r"|sử dụng|đăng|chia sẻ|công bố|phục vụ|\b(?:cho|với|dùng|đưa|trên|academic|i)\b"
    r"|\b(?:to|for|of|on|in|with|and|or|the|an?|be|do|does|is|has|can|we|our|his|her|their|yes|y|n"
    r"|given|granted|obtained|use|put|show|shar|publish|publication|public|post|purpose|video|photo"
    r"|image|material|institution|organi[sz]ation|archive)(?=[a-z]{0,3}\b)|[是否可已在于给向与和及或的其将上权]"
)
ENDINGS = r"(?:(?:sites?|sions?|ation|ted|ment|ing|e[ds]?|als?|[dnst])\b)?"
"""With the words above, these make up a plain question. Any other word may change its sense."""
OTHER_SENSES = (
    r"(?:given|obtained|granted) online|(?:线上|网上) *(?:授权|同意)|\bpermits?\b"
    r"|合作(?:单位|机构|方|伙伴)[ 已]*(?:授权|同意)"
    r"|partners? (?:agree|consent)|of (?:the )?partner"
)
"""Plain words that ask how a form was signed, or about someone else's consent."""
ANSWERS_OFFERED = (
    r"(?:1 ?[=:]? ?)?(?:是|同意|\byes|\bagree|\bcó)(?: or |[ /,，、或]+)(?:0 ?[=:]? ?)?"
    r"(?:否|不同意|no\b|refuse|không)|是否|可不可以"
)
"""As in 'Web consent (yes or no)'. The no in these does not make the question a negative one."""
BESIDE_THE_ANSWER = r"日期|时间|期限|截止|有效期|范围|备注|\bdate|until|expir|scope|remark|ngày|hạn"
"""A heading with one of these is about a use, but does not hold the answer."""
CONSENT = r"授权|同意|许可|协议|consent|permission|agreement|đồng ý|cho phép"
END = (
    r"有效期|到期|截止|截至|终止|失效|期限|结束|expir|valid ?(?:until|to|thr)|until|\bends?\b|lapse"
    r"|hết hạn|thời hạn|hiệu lực"
)
BARE_END = (
    r"有效期[至到限]?|到期(?:日期?|时间)?|截止(?:日期|时间)"
    r"|valid (?:until|to)|expir\w+(?: date| on)?"
)
"""In a register of performers, these can only be the end of their consent."""
WITHDRAWAL = r"撤[回销]|收回|withdr[ae]w|revo[kc]|rescind|rút lại|thu hồi"
NOT_WITHDRAWN = rf"(?:[未不没]有?|\bnot |\bnever |chưa |không )(?:{WITHDRAWAL})"
SAYS_WITHDRAWN = (
    r"^(?:撤[回销]|withdrawn|revoked)$|已撤[回销]|(?:撤[回销]|收回)了?(?:授权|同意)|(?:授权|同意)撤[回销]"
    r"|consent (?:was |is |has been )?(?:withdrawn|revoked)"
    r"|(?:withdrew|withdrawn|revoked) (?:\w+ )?consent"
)
YES = "yes|y|true|1|ok|agreed?s?|是|可以?|同意|已同意|已授权|允许|√|✓|✔|☑|có|đồng ý"
NO = "no|n|false|0|refuse[sd]|declined|否|不|不可以?|不同意|不允许|拒绝|✗|✘|không|không đồng ý"
UNANSWERED = (
    r"not[ _-]?asked|unasked|pending|unknown|none|n/a|\?+|[-–—/\\]+|☐|无"
    r"|未(?:询问|问|签|签署|授权|定)|待(?:定|确认|询问|签)|不详|未知|chưa hỏi"
)


def _words(text: str) -> str:
    return " ".join(simplified(text).lower().replace("_", " ").split()).strip(".。")


def uses_asked(heading: str, cells: Iterable[str] = (), over: str = "") -> list[Use]:
    """Return the uses that a column may have the answers for.

    A heading that does not ask, such as Research, may have them if its cells are all answers.
    """
    words = _words(heading)
    uses = [use for use, pattern in USE_WORDS.items() if re.search(pattern, words)]
    if not uses or re.search(BESIDE_THE_ANSWER, words):
        return []
    if re.search(f"{ASKS}|{REFUSES}", f"{words} {_words(over)}"):
        return uses
    rest = re.sub(
        "|".join([*USE_WORDS.values(), r"使用|用途|用于|发布|公开|uses?\b|site|s\b|\W"]), "", words
    )
    answers = [re.fullmatch(f"{YES}|{NO}|×|{UNANSWERED}", _words(cell)) for cell in cells]
    return uses if answers and all(answers) and not rest else []


def _question(heading: str, over: str) -> str:
    """Return a heading without its number in the form, and without the answers that it offers."""
    words = re.sub(r"^\(?\d+[.)、 ]", "", _words(heading))
    words = re.sub(r"同意/不同意(?=\w)", "同意", f"{_words(over)} {words}")
    return re.sub(ANSWERS_OFFERED, " ", words)


def is_plain_question(heading: str, over: str = "") -> bool:
    """Say whether a yes or a no under this heading can only be the answer.

    It cannot be told under 'Web consent requested', nor under 'Teaching' or 'Internet' alone.
    """
    question = _question(heading, over)
    refuses, asks = re.search(REFUSES, question), re.search(ASKS, re.sub(REFUSES, "", question))
    if bool(asks) == bool(refuses) or re.search(OTHER_SENSES, question):
        return False
    known = "|".join([*USE_WORDS.values(), REFUSES, ASKS, FILLERS])
    return not re.search(r"\w", re.sub(f"(?:{known}){ENDINGS}", "", question))


def answer_in(heading: str, cell: str, over: str = "") -> Answer:
    """Read a cell. A ValueError says that it is no answer."""
    word = _words(cell)
    if word == "×" and has_han(heading):  # elsewhere, a cross may be a tick
        word = "no"
    if re.fullmatch(UNANSWERED, word):
        return "not asked"
    if not re.fullmatch(f"{YES}|{NO}", word):
        raise ValueError(Phrase("'{cell}' is not yes, no or not asked", cell=cell[:40]))
    is_yes = bool(re.fullmatch(YES, word))
    if not re.search(REFUSES, _question(heading, over)):
        return "yes" if is_yes else "no"
    if re.search(f"{ASKS}|拒绝|refus|declin", word):  # it says so itself, whatever was asked
        return "not asked" if is_yes else "no"
    return "no" if is_yes else "not asked"  # not to have refused is no yes


def is_end_of_consent(heading: str, kind: str) -> bool:
    words = _words(heading)
    is_bare = kind == "performer" and re.fullmatch(BARE_END, words)
    return bool(is_bare or (re.search(CONSENT, words) and re.search(END, words)))


def is_about_withdrawal(heading: str) -> bool:
    return bool(re.search(WITHDRAWAL, _words(heading)))


def says_withdrawn(cell: str, under_that_heading: bool = False) -> bool:
    """Say whether a cell records that consent was withdrawn.

    Under a heading about withdrawal, a date or a remark says so as well as a yes.
    """
    word = _words(cell)
    if not word or re.search(NOT_WITHDRAWN, word):
        return False
    if under_that_heading:
        return not re.fullmatch(f"no|n|false|0|否|不|没有|未|không|{UNANSWERED}", word)
    return bool(re.search(SAYS_WITHDRAWN, word))
