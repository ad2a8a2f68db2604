"""`init`, `upgrade` and `repack`."""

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
        call.say("To store its motions in less space, run 'archive repack'.")
    if done.copy:
        call.say(f"The file as it was is kept at {done.copy}.")
    if done.cleared:
        call.say(
            "The server now keeps restricted entries from logins that are not cleared. These stay "
            f"cleared: {', '.join(done.cleared)}. Change that with 'archive roles --not-cleared "
            "LOGIN'. Performers' personal details and attachments are now for archivists alone."
        )
    call.answer(**to_json(done))


@command("repack")
def repack_command(call: Call) -> None:
    """No digest changes, so every seal still holds. It may be stopped, and run again."""
    with call.progress("Repacking") as progress:
        done = call.open().repack(progress)
    before, after = (f"{size / 1e6:,.1f} MB" for size in (done.bytes_before, done.bytes_after))
    call.say(f"Motions repacked: {done.motions}. The content took {before}, and now takes {after}.")
    for digest in done.damaged:
        call.warn(f"Content {digest[:12]} is damaged, and was left so. Run 'archive verify'.")
    call.answer(**to_json(done))
