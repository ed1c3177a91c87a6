import pytest

pytest.register_assert_rewrite("links", "support", "unmodified")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
