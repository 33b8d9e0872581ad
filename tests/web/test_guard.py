"""Addresses are only classified here. The few connections go to the tests' own servers."""

import pickle
from ipaddress import ip_address, ip_network

import pytest

from tests.web.fetching import fetch
from truffler.types.outcome import Skipped
from truffler.web.guard import Guard

PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"]
PRIVATE = ["127.0.0.1", "::1", "10.1.2.3", "172.16.0.9", "192.168.1.9", "100.64.0.9", "fd12::1", "::ffff:10.1.2.3"]
NEVER = ["169.254.7.7", "fe80::7", "::ffff:169.254.7.7", "0.0.0.0", "::", "224.0.0.7", "ff0e::7", "255.255.255.255"]
WRAPPED = ["64:ff9b::10.1.2.3", "2002:7f00:1::", "::10.1.2.3", "::ffff:0:10.1.2.3", "2001:0:1::1"]


def allowed(guard, addresses=(*PUBLIC, *PRIVATE, *NEVER, *WRAPPED)):
    return [address for address in addresses if guard.allows(ip_address(address))]


def test_only_public_addresses_are_allowed_by_default():
    assert allowed(Guard.for_user_urls(["https://unknown.test/"])) == PUBLIC


def test_allow_private_stops_short_of_link_local_and_reserved():
    assert allowed(Guard.for_user_urls([], allow_private=True)) == PUBLIC + PRIVATE


@pytest.mark.parametrize("seed", ["http://127.0.0.5:81/", "http://localhost/", "http://[::1]/"])
def test_a_loopback_seed_opens_loopback_alone(seed):
    assert allowed(Guard.for_user_urls([seed])) == [*PUBLIC, "127.0.0.1", "::1"]


@pytest.mark.parametrize("seed", ["http://10.1.2.200/", "http://wiki.test/"])
def test_a_private_seed_opens_its_own_network_alone(seed, names):
    names["wiki.test"] = ["10.1.2.200"]
    guard = pickle.loads(pickle.dumps(Guard.for_user_urls([seed])))
    assert allowed(guard, ["10.1.2.3", "10.9.9.9", "192.168.1.9", "127.0.0.1"]) == ["10.1.2.3"]


def test_link_local_seeds_and_partly_public_names_open_nothing(names):
    names["mixed.test"] = ["93.184.216.34", "127.0.0.1"]
    assert Guard.for_user_urls(["http://169.254.7.7/", "http://mixed.test/"]) == Guard()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "inner.test"])
def test_a_refused_address_gets_no_request_however_it_is_spelt(serve, names, host):
    names["inner.test"] = ["127.0.0.1"]
    site = serve({"/": "secret"})
    outcome = fetch(site.url().replace("127.0.0.1", host), guard=Guard())
    assert isinstance(outcome, Skipped) and not outcome.requested and "--allow-private" in outcome.detail
    assert site.log == []


def test_only_the_allowed_addresses_of_a_name_are_tried(serve, names):
    names["both.test"] = ["127.0.0.2", "127.0.0.1"]
    guarded, site = serve({"/": "secret"}, host="127.0.0.2"), serve({"/": "open"})
    guard = Guard(networks=(ip_network("127.0.0.1/32"),))
    fetch(guarded.url().replace("127.0.0.2", "both.test"), guard=guard)
    assert guarded.log == []
    assert fetch(site.url().replace("127.0.0.1", "both.test"), guard=guard).body == b"open"
