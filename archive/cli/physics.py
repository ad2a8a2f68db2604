"""`check`."""

from archive.cli.call import REF, Call, command


@command("check", REF)
def check_command(call: Call, ref: str) -> None:
    archive = call.open()
    version = archive.versions.get(ref)
    found = archive.versions.check(version)
    call.say(f"{version.ref} ({version.origin})", bold=True)
    call.details(found["figures"])
    rows = [
        (
            f["kind"],
            f"{f['from_s']}s to {f['to_s']}s",
            f"{f['size']} {f['unit']}",
            f"{f['tolerance']} {f['unit']}",
        )
        for f in found["faults"]
    ]
    if rows:
        call.rows(rows, header=("fault", "when", "size", "tolerance"))
    call.answer(version=version, **found)
