"""`init`, `upgrade` and `repack`."""

from archive.cli.answers import to_json
from archive.cli.call import Call, command
from archive.messages import Phrase, listed, sentences
from archive.store.archive import Archive


@command("init")
def init_command(call: Call) -> None:
    """A PostgreSQL database must exist and be empty. An existing archive is left as it is."""
    archive = call.open(create=True)
    if archive.is_new:
        state = Phrase("Made a new archive at {location}.", location=archive.location)
    else:
        state = Phrase("There is already an archive at {location}.", location=archive.location)
    call.say(sentences(state, Phrase("Add captures with 'archive import'.")))
    call.answer(location=archive.location, created=archive.is_new)


@command("upgrade")
def upgrade_command(call: Call) -> None:
    """A SQLite file is copied first. Back up PostgreSQL yourself, with pg_dump."""
    done = Archive.upgrade(call.db, user=call.user)
    if done.before == done.after:
        call.say(Phrase("The archive is up to date, at schema {after}.", after=done.after))
    else:
        call.say(
            Phrase(
                "Upgraded from schema {before} to {after}.", before=done.before, after=done.after
            )
        )
    if done.before < "0003":
        call.say(Phrase("To store its motions in less space, run 'archive repack'."))
    if done.copy:
        call.say(Phrase("The file as it was is kept at {copy}.", copy=done.copy))
    if done.cleared:
        call.say(
            Phrase(
                "The server now keeps restricted entries from logins that are not cleared. "
                "These stay cleared: {cleared}. Change that with 'archive roles --not-cleared "
                "LOGIN'. Performers' personal details and attachments are now for archivists "
                "alone.",
                cleared=listed(done.cleared),
            )
        )
    if done.unasked:
        call.say(
            Phrase("Consent is now recorded for each use, and no one has a yes yet."), bold=True
        )
        call.say(
            Phrase("These drop off the public site, with their recordings, when you next publish:")
        )
        call.rows(((name,) for name in done.unasked), indent=2)
        call.say(
            Phrase("'archive consent' shows the words of each one's consent. For those who agreed:")
        )
        call.say("  archive consent NAME NAME... --agrees-to web,likeness,partners")
        call.say(
            Phrase("Name only the uses that they agreed to. A bag for a partner needs 'partners'.")
        )
    if done.nameless:
        call.say(
            Phrase("These attachments drop off the site until they say who is in them:"), bold=True
        )
        call.rows(((name,) for name in done.nameless), indent=2)
        call.say(Phrase("  archive attachment edit NAME --shows PERFORMER     (or --shows nobody)"))
    if done.twins:
        call.say(
            Phrase("These had one name in a merge, and now refuse and withdraw as one:"), bold=True
        )
        call.rows(done.twins, indent=2)
        call.say(Phrase('  archive performer edit NAME --twin-of ""     (if they are two people)'))
    call.answer(**to_json(done))


@command("repack")
def repack_command(call: Call) -> None:
    """No digest changes, so every seal still holds. It may be stopped, and run again."""
    with call.progress(Phrase("Repacking")) as progress:
        done = call.open().repack(progress)
    before, after = (f"{size / 1e6:,.1f} MB" for size in (done.bytes_before, done.bytes_after))
    call.say(
        Phrase(
            "Motions repacked: {motions}. The content took {before}, and now takes {after}.",
            motions=done.motions,
            before=before,
            after=after,
        )
    )
    for digest in done.damaged:
        call.warn(
            Phrase(
                "Content {digest} is damaged, and was left so. Run 'archive verify'.",
                digest=digest[:12],
            )
        )
    call.answer(**to_json(done))
