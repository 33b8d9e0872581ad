import pytest


@pytest.fixture(autouse=True)
def user_data(tmp_path, monkeypatch):
    """A listener's key must not land among the user's own."""
    monkeypatch.setattr("truffler.devices.certificate.user_data_path", lambda *_, **__: tmp_path / "user-data")
