import json
import sys
import time

import pytest

from tests.devices.shares import fill
from truffler.agent.command import main
from truffler.agent.errors import AgentError
from truffler.agent.quotas import DataMeter, DataQuota, battery
from truffler.agent.state import State


def test_an_allowance_outlives_the_agent_and_starts_afresh_each_period(tmp_path, monkeypatch):
    state = State(tmp_path)
    with pytest.raises(AgentError, match="another agent"):
        State(tmp_path)
    meter = DataMeter(state, None)
    meter.spend(400)
    meter.save()
    meter = DataMeter(state, DataQuota.parse("1.5 kB/day"))
    assert meter.room == 1100
    monkeypatch.setattr(time, "strftime", lambda form: f"another {form}")
    assert meter.room == 1500


def test_only_the_machines_own_battery_counts_and_only_while_it_drains(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    mouse = {"mouse/type": "Battery", "mouse/scope": "Device", "mouse/status": "Discharging", "mouse/capacity": "90"}
    fill(tmp_path, mouse | {"BAT0/type": "Battery\n", "BAT0/status": "Discharging\n", "BAT0/capacity": "12\n"})
    assert battery(tmp_path) == 12
    assert battery(fill(tmp_path, {"BAT0/status": "Charging\n"})) is None
    assert battery(tmp_path / "none") is None


def test_it_rests_when_termux_tells_of_a_low_battery(tmp_path, monkeypatch, caplog):
    told = json.dumps({"percentage": 9, "plugged": "UNPLUGGED"})
    (fill(tmp_path, {"termux-battery-status": f"#!{sys.executable}\nprint({told!r})"}) / "termux-battery-status").chmod(
        0o700
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    words = ["--pair", "0" * 28, "--home", "127.0.0.1:0", "--once", "--share", tmp_path, "--state", tmp_path / "state"]
    assert main([*map(str, words)]) == 1
    assert "the battery is at 9%" in caplog.text
