"""What names a database, and that its password is never shown. SEC and RET are its halves."""

import re
import subprocess
import sys
from pathlib import Path
from traceback import format_exception

import pytest

from archive import Archive, ArchiveError
from archive.crashes import Crash
from archive.store.db import conninfo
from archive.store.db.dialects import open_backend
from tests.conftest import error_log

ME = {"user": "me", "host": "h", "dbname": "d"}
TWO = {"host": "a,b", "port": "1,2", "dbname": "d"}


def assert_secret(*shown):
    assert not re.search("SEC|RET", "".join(shown) + error_log())


@pytest.mark.parametrize(
    ("address", "meant"),
    [
        ("postgresql://me:SEC%40RET@h/d", {**ME, "password": "SEC@RET"}),
        ("postgresql+psycopg://me:SEC/RET@h/d", {**ME, "password": "SEC/RET"}),
        ("postgres://me@x:SEC?RET@h/d", {**ME, "user": "me@x", "password": "SEC?RET"}),
        ("postgresql://h?password=SEC@RET", {"host": "h", "password": "SEC@RET"}),
        ("postgresql://h:1/d?user=me@x", {**ME, "port": "1", "user": "me@x"}),
        ("host=h dbname = d user=me password='SEC RET'", {**ME, "password": "SEC RET"}),
        ("service=s sslpassword=SEC://RET", {"service": "s", "sslpassword": "SEC://RET"}),
        ("postgresql://a:1,b:2/d", TWO),
        ("postgresql+psycopg:///d?host=a:1&host=b:2", TWO),
        ("postgresql://[::1]:1/d", {"host": "::1", "port": "1", "dbname": "d"}),
    ],
)
def test_an_address_is_read_and_named_without_its_password(address, meant):
    name = open_backend(address).name
    assert conninfo.parse(address) == meant
    assert conninfo.parse(name) == {k: v for k, v in meant.items() if "password" not in k}
    assert_secret(name)


@pytest.mark.parametrize(
    "address",
    [
        *(
            f"postgresql://me:{password}@h/d"
            for password in ("SEC@RET", "SEC@x/RET", "1/SECRET", "SEC@x?RET", "SEC%RET", "1?SEC")
        ),
        "postgresql://me:SECRET/d",
        "postgresql:/me:SECRET@h/d",
        "postgresql://h/d?password=SEC&RET",
        "mysql://me:SECRET@h/d",
        "host=h password=SEC RET",
        "hots=h password=SECRET",
        "user= password=SECRET",
        "Host=h;Password=SECRET",
        "dbname=postgresql://me:SECRET@h/d",
    ],
)
def test_a_doubtful_address_is_refused_before_any_connection(address):
    with pytest.raises(ArchiveError) as raised:
        open_backend(address)
    assert_secret(*format_exception(raised.value))


def test_the_command_line_opens_a_key_value_string_and_a_service(cluster, shell, monkeypatch):
    place = f"host={cluster.folder} user=admin password=SEC@RET dbname="
    Path("services").write_text(f"[s] {place}{cluster.new_database()}\n".replace(" ", "\n"))
    monkeypatch.setenv("PGSERVICEFILE", "services")
    assert shell.json("init", "--db", "service=s")["created"]
    made = shell("init", "--json", "--db", place + cluster.new_database())
    absent = shell("list", "--json", "--db", place + "absent", status=1)
    unquoted = shell("init", "--db", *place.split(), status=2)
    assert "postgresql://admin@/" in made.stdout and "does not exist" in absent.stderr
    assert_secret(made.output, absent.output, unquoted.output)
    assert not [*Path().glob("*=*")]


@pytest.mark.slow
def test_a_path_with_an_equals_sign_is_a_file_and_loads_no_psycopg():
    for path in ("take=1.db", "./host=1.db", "old/my user=me.db", Path("port=1")):
        Archive(path, create=True).close()
        assert Path(path).is_file()
    code = "import sys, archive; archive.Archive('host=1.db'); sys.exit('psycopg' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "text",
    [r"password = 'SEC\' RET' x", r"sslpassword=SEC\ RET", "{'password': 'SEC RET'}"],
)
def test_a_crash_masks_each_form(text):
    assert_secret(str(Crash.of(ValueError(text)).reported()))
