"""Opens an address in the user's browser, without letting it near the terminal."""

import os
import subprocess
import sys
from contextlib import suppress

OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.stdin.read()))"
PATIENCE_S = 2  # some openers end only with the browser, and one that fails does so at once


def open_in_browser(address: str) -> bool:
    """Return whether a browser was started. Over ssh none is, unless BROWSER names one."""
    if "SSH_CONNECTION" in os.environ and not os.environ.get("BROWSER"):
        return False
    # Without TERM, Python passes over text browsers such as lynx.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", OPEN],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,  # the browser outlives the terminal
    )
    with suppress(subprocess.TimeoutExpired):
        opener.communicate(address.encode(), PATIENCE_S)
    return not opener.returncode
