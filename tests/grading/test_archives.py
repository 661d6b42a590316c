import io
import tarfile

import pytest

from manual_bp.grading.archives import Allowance


@pytest.fixture
def unpack(tmp_path):
    """The files that come out, anywhere in this test's folder."""

    def unpack(data, name="a.zip", allowance=None):
        (tmp_path / name).write_bytes(data)
        try:
            (allowance or Allowance(1, 5)).unpack(tmp_path / name, tmp_path / "in/out")
        finally:
            (tmp_path / name).unlink()
            unpack.files = sorted(p.name for p in tmp_path.rglob("*") if p.is_file())
        return unpack.files

    return unpack


@pytest.mark.parametrize("name", ["../b.py", "a/../../b.py", "..\\b.py", "{root}/b.py", "C:/b.py"])
def test_nothing_is_unpacked_outside_its_folder(name, unpack, zipped, tmp_path):
    with pytest.raises(ValueError, match="outside its folder"):
        unpack(zipped({"a.py": "", name.format(root=tmp_path): ""}))
    assert unpack.files == []


@pytest.mark.parametrize("files", [{"a": bytes(2**20 + 1)}, dict.fromkeys("abcdef", "")])
def test_nothing_is_unpacked_past_the_limit(files, unpack, zipped):
    with pytest.raises(ValueError, match="more than 1 MB or 5 files"):
        unpack(zipped(files))
    assert unpack.files == []


def test_the_limit_is_for_all_archives_together(unpack, zipped):
    allowance, half = Allowance(1, 5), zipped({"a": bytes(2**19 + 1)})
    assert unpack(half, allowance=allowance) == ["a"]
    with pytest.raises(ValueError, match="more than 1 MB"):
        unpack(half, allowance=allowance)


def test_damage_is_named(unpack, zipped):
    whole = zipped({"a.py": "x = 1\n" * 99, "b.py": "y = 2\n" * 99})
    for data in (b"", whole[:-30], whole[:36] + bytes(8) + whole[44:]):
        with pytest.raises(ValueError, match=r"a\.zip cannot be unpacked"):
            unpack(data)
        assert unpack.files == []


def test_names_as_windows_and_macos_write_them(unpack, zipped):
    data = zipped({"ex4\\a.py": "", "JosXX.py": "", "__MACOSX/._a.py": "", "./b.py": ""})
    assert unpack(data.replace(b"XX", "é".encode())) == ["José.py", "a.py", "b.py"]


@pytest.mark.parametrize(
    "name", ["why?.txt", "at 10:15.png", '"<*|>"', "ex4 /b.py", "a.py.", "aux.py", "nul/b.py"]
)
def test_names_that_windows_forbids_lose_no_file(name, unpack, zipped, tmp_path):
    assert len(unpack(zipped({"a.py": "a", name: "b"}))) == 2
    assert {path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == {b"a", b"b"}


def test_a_tar_file_without_its_links(unpack):
    data, link = io.BytesIO(), tarfile.TarInfo("ex4/link.py")
    link.type, link.linkname = tarfile.SYMTYPE, "a.py"
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("./ex4/a.py"), io.BytesIO())
        archive.addfile(link)
    assert unpack(data.getvalue(), "a.tar.gz") == ["a.py"]
