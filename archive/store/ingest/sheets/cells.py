"""What people write in a cell instead of a value, and the dates that only a sheet may hold."""

import re
from datetime import date

from archive.office.tables_in_sheets import heading_key
from archive.store.db.names import simplified

DITTO = r"同上|同前|〃|\"|”|″|''|ditto|do\.|(same )?as above|-?nt-?|như trên"
BLANK = r"[-–—/\\]+|无|暂无|n/a|none|nil|không có"
NOT_KNOWN = (
    r"\?+|unknown|not known|anon(ymous|\.)?|不详|未知|不明|待考|佚名|(không|chưa) rõ|khuyết danh"
)
NO_VALUE = {
    "consent_until": (
        r"永久|长期|无期限|永久有效|长期有效|indefinite(ly)?|permanent|perpetual|no end|vĩnh viễn"
    ),
    "died_on": r"健在|在世|living|alive|còn sống",
    "file": r"[未待]数字化|not (yet )?digiti[sz]ed|chưa số h(óa|oá)",
}
"""What else means that a field has none."""
CROWD = r"集体|全体|众人|群众|多人|村民|various|group|all|villagers|tập thể|nhiều người"
"""No one person. As a performer, they would join unrelated clips under one consent."""
AND_OTHERS = r"\s*(等\d*人?|et al\.?)$"
SHELF_MARK = (
    r"(磁带|录像带?|光盘|资料|档案|馆藏|登记|登录)?编?号|[带档]号|索书号|sốhiệu|kýhiệu|mãsố"
    r"|(accession|tape|shelf|call|item)(no|number|mark|id)?|id"
)
OCCASION = (
    r"(\d{4})年?\s*(?:(?:春节|元宵|清明|端午|中秋|重阳|国庆)节?(?:期间)?|元旦|正月.*|[上下]半年|年?[初底末])"
    r"|(?:tết|đầu năm|cuối năm|easter|christmas|early|mid|late)[ -](\d{4})"
)


def is_crowd(name: str) -> bool:
    return bool(re.fullmatch(CROWD, simplified(name).strip().lower()))


def is_shelf_mark(heading: str) -> bool:
    return bool(re.fullmatch(SHELF_MARK, heading_key(simplified(heading))))


def year_of_occasion(cell: str) -> str | None:
    """Return the year of an occasion, such as 1985年春节, or None if the cell names none."""
    match = re.fullmatch(OCCASION, simplified(cell), re.I)
    return (match[1] or match[2]) if match else None


def life_span(cell: str) -> tuple[str, str]:
    """Read birth and death, from 1921—1998 or 1950—. One date alone is the birth."""
    text = simplified(cell).strip("() ")
    text = re.sub(r"^((\d\d)\d\d\s*[-–—~至]+\s*)(?=(1[3-9]|[2-9]\d)$)", r"\1\2", text)  # 1921-98
    for dash in re.finditer(r"\s*(?:[-–—~]+|至)\s*", text):
        born, died = text[: dash.start()], text[dash.end() :]
        if re.search(rf"^\D*\d{{4}}|^\d\d?[./]|^({NOT_KNOWN}|今|{NO_VALUE['died_on']})?$", died):
            return born, "" if died == "今" else died
    return text, ""


def with_century(cell: str) -> str | None:
    """Spell out the year of a date such as 14-Mar-21, which is how Excel saves one in CSV.

    The year is taken for the latest that is not yet to come.
    """
    if match := re.fullmatch(r"(\d\d?([- ])[A-Za-z]{3,9}\2|\d\d?/\d\d?/)(\d\d)", cell):
        now = date.today().year
        return f"{match[1]}{now - (now - int(match[3])) % 100}"
    return None
