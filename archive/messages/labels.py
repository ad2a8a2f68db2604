"""Names a field or a figure in words, such as `mass_kg`, and tells its unit."""

UNITS = {  # by the ending of the name, longest first
    "_percent": "%",
    "_m2_s": "m²/s",
    "_cm_s": "cm/s",
    "_m_s2": "m/s²",
    "_n_m": "N·m",
    "_deg": "°",
    "_cm": "cm",
    "_kg": "kg",
    "_px": "px",
    "_m": "m",
    "_s": "s",
}


def label(key: str) -> tuple[str, str]:
    """Return the name of a field or a figure in words, and its unit."""
    ending = next((ending for ending in UNITS if key.endswith(ending)), "")
    words = key.removesuffix(ending).replace("_", " ").replace("zmp", "ZMP")
    return words, UNITS.get(ending, "")
