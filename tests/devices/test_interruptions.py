"""Phones come and go, and so does home."""

from bench.devices.relay import Relay
from tests.crawling import wait_until
from tests.devices.rig import Rig
from tests.devices.shares import BIRDS, about, at_home, bulky, fill

SIZE = 1_500_000


def test_a_kill_a_cut_and_a_restart_lose_nothing_double_nothing_and_resume_a_large_file(tmp_path):
    contents = {f"{n}.txt": about(BIRDS, n) for n in range(30)} | {"big.html": bulky(0, SIZE)}
    card = fill(tmp_path / "card", contents)

    def arrived():
        return max((path.stat().st_size for path in rig.collection.folder.glob("incoming/devices/*/*")), default=0)

    def further():
        before = rig.device("phone").bytes_sent if rig.device("phone") else 0
        wait_until(lambda: rig.device("phone") and rig.device("phone").bytes_sent > before + 50_000)

    with Rig(tmp_path) as rig:
        rig.listen("birds", "--model=none")
        with Relay(rig.port, delay=0.01, rate=100_000) as relay:
            agent = rig.agent("phone", "--once", "--share", card, home=relay.address)
            further()
            agent.kill()
            agent = rig.agent("phone", "--once", "--share", card, home=relay.address, code=False)
            further()
            relay.cut()
            further()
            rig.home.kill()
            assert 150_000 < arrived() < len(contents["big.html"])
            relay.rate = None
            rig.listen("birds")
            agent.finish()
            assert relay.up < 1.3 * SIZE

            # What is noticed offline waits on disk, and outlives the agent.
            relay.is_open = False
            (card / "0.txt").unlink()
            agent = rig.agent("phone", "--share", fill(card, {"new.txt": BIRDS}), home=relay.address, code=False)
            agent.wait_for("1 gone")
            agent.kill()
        rig.agent("phone", "--once", "--share", card, code=False).finish()
        rig.stop()

        assert rig.collection.status().state != "interrupted"
        home = at_home(rig, "phone")
        assert sorted(home) == sorted(f"card/{name}" for name in [*contents, "new.txt"])
        assert [path for path, document in home.items() if document.gone_at] == ["card/0.txt"]
        assert {len(rig.collection.show(document.id).versions) for document in home.values()} == {1}
        assert rig.collection.show.original(home["card/big.html"].id) == contents["big.html"].encode()
        assert rig.collection.search("feathers device:phone").total >= 30
        (device,) = rig.collection.devices
        assert (device.items, device.state, arrived()) == (32, "away", 0)


def test_with_no_seeds_it_asks_nobody_and_listens_until_the_time_is_up(collection):
    invitations = []
    settings = {"max_time": 1, "model": "none", "workers": 1}
    result = collection.crawl("birds", devices=True, listen="127.0.0.1:0", invite=invitations.append, **settings)
    assert (result.stopped, result.requests, result.status.queued) == ("max time", 0, 0)
    assert [(it.address[:10], it.is_discoverable) for it in invitations] == [("127.0.0.1:", False)]
