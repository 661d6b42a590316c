import io
import zipfile

import pytest


@pytest.fixture
def zipped():
    def zipped(files):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
            for name, content in files.items():
                file.writestr(name, content)
        return archive.getvalue()

    return zipped


@pytest.fixture
def lay_out(tmp_path):
    """Write files, and return the folder that holds them."""

    def lay_out(files, name="class"):
        for file, content in files.items():
            (path := tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return lay_out
