"""The live view: the page, served to this computer's browser, as it follows another player.

`feed` holds what is followed, `pages` writes what the browser gets, and `server` hands it over.
"""
