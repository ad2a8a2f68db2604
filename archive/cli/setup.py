"""`init` and `upgrade`."""

from archive.cli.call import Call, command, to_json
from archive.store.archive import Archive


@command("init")
def init_command(call: Call) -> None:
    """A PostgreSQL database must exist and be empty. An existing archive is left as it is."""
    archive = call.open(create=True)
    state = "Made a new archive" if archive.is_new else "There is already an archive"
    call.say(f"{state} at {archive.location}. Add captures with 'archive import'.")
    call.answer(location=archive.location, created=archive.is_new)


@command("upgrade")
def upgrade_command(call: Call) -> None:
    """A SQLite file is copied first. Back up PostgreSQL yourself, with pg_dump."""
    done = Archive.upgrade(call.db, user=call.user)
    if done.before == done.after:
        call.say(f"The archive is up to date, at schema {done.after}.")
    else:
        call.say(f"Upgraded from schema {done.before} to {done.after}.")
    if done.copy:
        call.say(f"The file as it was is kept at {done.copy}.")
    if done.cleared:
        call.say(
            "The server now keeps restricted entries from logins that are not cleared. These stay "
            f"cleared: {', '.join(done.cleared)}. Change that with 'archive roles --not-cleared "
            "LOGIN'. Performers' personal details and attachments are now for archivists alone."
        )
    call.answer(**to_json(done))
