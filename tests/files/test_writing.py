import errno
import os
from contextlib import suppress

import pytest

from manual_bp.files import write_atomically


def symlink(file, link):
    with suppress(OSError):
        link.symlink_to(file)
    if os.name == "nt" and not link.is_symlink():
        pytest.skip("Windows makes symbolic links only with a privilege")


def test_it_replaces_the_file_behind_a_link_and_keeps_its_mode(tmp_path):
    (file := tmp_path / "file").write_text("old")
    file.chmod(0o600)
    mode = file.stat().st_mode
    symlink(file, link := tmp_path / "link")
    write_atomically(link, "λ")
    assert (file.read_bytes(), file.stat().st_mode) == ("λ".encode(), mode)
    assert link.is_symlink()


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*file'"):
        write_atomically(file, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("link", [os.link, symlink])
def test_an_input_is_safe_under_any_name(tmp_path, link):
    (data := tmp_path / "data").write_text("precious")
    link(data, tmp_path / "alias")
    with pytest.raises(ValueError, match="would overwrite an input"):
        write_atomically(tmp_path / "alias", "new", inputs=[None, data])
    assert data.read_text() == "precious"


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("no/file", "no folder")])
def test_a_bad_place_is_named(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        write_atomically(tmp_path / name, "")
