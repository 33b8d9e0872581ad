"""Real agents share folders with one crawl."""

import stat

import pytest

from tests import files
from tests.crawling import wait_until
from tests.devices.rig import Rig
from tests.devices.shares import BIRDS, TAXES, about, at_home, bulky, fill
from tests.services import descriptions
from tests.sites import page


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("files")) as rig:
        rig.listen("birds", "--model=none")
        yield rig


def share(rig, name, folder, *options, status=0):
    agent = rig.agent(name, "--once", "--share", folder, *options)
    return agent.finish(status) + agent.said


def found(rig, query):
    return {hit.source_id for hit in rig.collection.search(query)}


def test_what_fits_goes_home_and_is_found_by_device_and_path(rig, tmp_path, cli):
    word = (
        f"<w:document {files.OFFICE}><w:body><w:p><w:r><w:t>{about(BIRDS, 1)}</w:t></w:r></w:p></w:body></w:document>"
    )
    fitting = {
        "a.pdf": files.pdf(files.printed(BIRDS, "They migrate in the autumn.", size=5)),
        "b.docx": files.office("word/document.xml", {"word/document.xml": word}),
        "c.xlsx": files.workbook(Counts=[[about(BIRDS, 2)]]),
        "d.odt": files.open_document("text", f"<text:p>{about(BIRDS, 3)}</text:p>"),
        "f.rtf": rf"{{\rtf1 {about(BIRDS, 6)}}}",
        "Field notes/e.html": page("Lake", about(BIRDS, 4)),
        "Field notes/größe #1.txt": about(BIRDS, 5),
    }
    private = {"tax.txt": TAXES, ".hidden/birds.txt": BIRDS, "birds.jpg": b"\xff\xd8\xff", "birds.json": '{"key": 1}'}
    card = fill(tmp_path / "card", fitting | private)
    (card / "link.txt").symlink_to(fill(tmp_path / "outside", {"birds.txt": BIRDS}) / "birds.txt")
    (card / "linked").symlink_to(tmp_path / "outside")

    listed = share(rig, "phone", card, "--dry-run")
    assert {line.partition("card/")[2] for line in listed.splitlines()} - {""} == set(fitting)
    assert not at_home(rig, "phone")

    share(rig, "phone", card)
    names = {name.rpartition("/")[2] for name in fitting}
    assert {document.source_id for document in at_home(rig, "phone").values()} == names
    wait_until(lambda: found(rig, "feathers device:phone") == names)
    assert found(rig, 'device:"Phone/card/field notes"') == {"e.html", "größe #1.txt"}
    assert not found(rig, "device:tablet") and not found(rig, "device:phone/card/field")
    assert rig.collection.show.original("device://phone/card/a.pdf") == fitting["a.pdf"]

    (device,) = [
        d for d in cli("status", "-c", rig.collection.folder, "--json").json[0]["devices"] if d["name"] == "phone"
    ]
    assert device["items"] == 9
    assert device["bytes_seen"] == sum((card / name).stat().st_size for name in [*fitting, "tax.txt", "birds.json"])
    assert 0 < device["bytes_sent"] < device["bytes_seen"]
    assert f"{device['saving']:.0%}" in cli("device", "list", "-c", rig.collection.folder).out


def test_a_file_leaves_only_on_evidence_or_by_consent_and_never_if_encrypted(rig, tmp_path):
    scan = files.pdf(files.printed("Page 1") + " /Picture Do")
    fitting = {"notes.doc": files.compound_file(WordDocument=BIRDS.encode("utf-16-le")), "birds scan.pdf": scan}
    unread = {"bank statement.pdf": scan + b"\n", "torn.docx": b"PK\x03\x04"}
    private = {
        "letter.rtf": rf"{{\rtf1 {TAXES}}}",
        "accounts.xls": files.compound_file(Workbook=TAXES.encode()),
        "birds.pdf": files.pdf(files.printed(BIRDS), trailer="/Encrypt<<>>"),
    }
    card = fill(tmp_path / "card", fitting | unread | private)

    def leaving(*options):
        said = share(rig, "diary", card, *options)
        assert "Encrypted files, which never leave: 1." in said
        assert ("stay unread, such as scans: 2." in said) == ("--send-unread" not in options)
        return {name for name in fitting | unread | private if f"card/{name}" in said}

    assert leaving("--dry-run") == leaving() == set(fitting)
    assert leaving("--send-unread") == set(unread)


def test_later_runs_send_only_what_changed_and_note_what_is_gone(rig, tmp_path):
    names = ("same", "edited", "deleted", "spoilt", "emptied")
    card = fill(tmp_path / "card", {f"{n}.txt": about(BIRDS, n) for n in names} | {"old.html": bulky(1, 100_000)})
    share(rig, "box", card)
    sent = rig.device("box").bytes_sent

    (card / "deleted.txt").unlink()
    (card / "old.html").rename(card / "moved.html")
    fill(card, {"edited.txt": about(BIRDS, "again"), "spoilt.txt": TAXES, "emptied.txt": ""})
    assert "same.txt" not in share(rig, "box", card)
    home = at_home(rig, "box")
    gone = {path.removeprefix("card/") for path, document in home.items() if document.gone_at}
    assert gone == {"deleted.txt", "old.html", "spoilt.txt", "emptied.txt"}
    assert about(BIRDS, "again") in home["card/edited.txt"].text
    assert "invoice" not in home["card/spoilt.txt"].text
    assert home["card/moved.html"].duplicate_of is None
    assert rig.device("box").bytes_sent - sent < 5000

    card.rename(tmp_path / "taken out")
    card.mkdir()
    assert "not taken for gone" in share(rig, "box", card)
    assert not at_home(rig, "box")["card/same.txt"].gone_at


def test_a_service_description_reaches_the_catalogue_with_the_schema_beside_it(rig, tmp_path):
    types = descriptions.elements("FindBirds", ["county"]) + descriptions.elements("FindBirdsResponse", ["species"])
    wsdl = descriptions.wsdl("Birds", "FindBirds", types=descriptions.imports("../types/birds.xsd"))
    share(rig, "laptop", fill(tmp_path / "work", {"a/birds.wsdl": wsdl, "types/birds.xsd": descriptions.schema(types)}))

    def inputs():
        services = rig.collection.services.catalogue()
        return [descriptions.names(operation.inputs) for service in services for operation in service.operations]

    wait_until(lambda: inputs() == [["county"]])


def test_the_allowance_holds_across_runs_and_a_larger_one_resumes_the_file(rig, tmp_path):
    card = fill(tmp_path / "card", {"big.html": bulky(2, 200_000)})
    for _ in range(2):
        assert "allowance is spent" in share(rig, "metered", card, "--allowance", "120kB/month", status=1)
    wait_until(lambda: rig.device("metered").state == "away")
    assert 80_000 < rig.device("metered").bytes_sent < 120_000
    share(rig, "metered", card, "--allowance", "260kB")
    assert list(at_home(rig, "metered")) == ["card/big.html"]


def test_the_key_is_private_and_the_collection_holds_no_secret(rig):
    rig.agent("keeper").finish()
    (key,) = (rig.folder / "user-data").rglob("*.pem")
    state = rig.folder / "state-keeper/agent.db"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (key, state)} == {0o600}
    stored = b"".join(path.read_bytes() for path in rig.collection.folder.glob("collection.db*"))
    for secret in ("PRIVATE KEY", rig.token("keeper"), rig.code.replace("-", "")[-8:]):
        assert secret.encode() not in stored
