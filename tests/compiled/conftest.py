import pytest

# Features to switch off, to have the machine code of an older processor.
OLDER = {
    "this one": (),
    "AVX2": ("avx512", "avx10"),
    "SSE": ("avx", "fma", "f16c", "vaes", "vpclmul"),
}


@pytest.fixture(params=OLDER)
def processor(request, monkeypatch):
    """Each width of register that this machine can run. Only the widest has quick masks."""
    jit = pytest.importorskip("manual_bp.compiled.native.jit")
    features, off = jit.host_features().split(","), OLDER[request.param]
    fewer = [f"-{f[1:]}" if f[1:].startswith(off) else f for f in features]
    if off and fewer == features:
        pytest.skip("this processor is no newer")
    monkeypatch.setattr(jit, "host_features", lambda: ",".join(fewer))
