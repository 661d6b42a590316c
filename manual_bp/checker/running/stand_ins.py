"""Inert stand-ins for the packages that draw, which open no window and take no time to import."""

import builtins
import dis
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

# Those not yet loaded are never loaded; in the others, each public function is replaced.
DRAWING = (
    *("matplotlib.pyplot", "matplotlib.pylab", "pylab", "seaborn", "pandas.plotting._matplotlib"),
    *("tkinter", "_tkinter", "turtle", "pygame.display", "webbrowser", "PIL.ImageShow"),
)
_NEVER_LOADED = (*DRAWING, "matplotlib", "mpl_toolkits", "plotly", "pygame")
_PYLAB_STARS = ("numpy", "numpy.fft", "numpy.random", "numpy.linalg")  # in pylab's own order
_PYLAB_BUILTINS = ("abs", "bool", "bytes", "max", "min", "pow", "round")
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "or", "and")


class Inert:
    """Takes any call, attribute, index or unpacking, and gives another of its kind."""

    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Inert()

    def __iter__(self) -> Iterator["Inert"]:
        """As many as the caller unpacks, as in `fig, (left, right) = plt.subplots(1, 2)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([Inert()] * (count if dis.opname[operation].startswith("UNPACK") else 0))

    def __len__(self) -> int:
        return 0

    def __format__(self, spec: str) -> str:
        return ""

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (Inert,)

    def _another(self, *args: Any, **options: Any) -> Any:
        return Inert()

    __call__ = __getitem__ = __setitem__ = __enter__ = __exit__ = __neg__ = _another


for _operator in _OPERATORS:
    setattr(Inert, f"__{_operator}__", Inert._another)
    setattr(Inert, f"__r{_operator}__", Inert._another)


class _Named(Inert):
    """A module or a name in one. If it is kept past the guard, it turns into the real thing."""

    def __init__(self, name: str, importer: "_Importer") -> None:
        self.__name__, self._importer = name, importer

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return _exports(self.__name__)
        if name.startswith("__"):
            return "0" if name == "__version__" else super().__getattr__(name)
        if self._importer not in sys.meta_path:
            return getattr(pkgutil.resolve_name(self.__name__), name)
        if self.__name__.endswith("pylab") and name in (numeric := _pylab_numerics()):
            return numeric[name]
        return READERS.get(name) or _Named(f"{self.__name__}.{name}", self._importer)

    def __call__(self, *args: Any, **options: Any) -> Any:
        if self._importer not in sys.meta_path:
            return pkgutil.resolve_name(self.__name__)(*args, **options)
        return Inert()


def _imread(fname: Any, format: str | None = None) -> Any:
    import numpy as np
    from PIL import Image

    with Image.open(fname) as image:
        if image.format != "PNG":
            return np.array(image)
        pixels = np.array(image.convert("RGBA") if image.mode in ("P", "LA") else image)
    return np.divide(pixels, {"b": 1, "u": 256**pixels.itemsize - 1}[pixels.dtype.kind], dtype="f")


def _load_dataset(*args: Any, **options: Any) -> Any:
    raise PermissionError("the network is not used during a check")


READERS: dict[str, Any] = {"imread": _imread, "load_dataset": _load_dataset}  # these give data


def _pylab_numerics() -> dict[str, Any]:
    modules = [import_module(name) for name in _PYLAB_STARS]
    names = {name: vars(m)[name] for m in modules for name in m.__all__ if name in vars(m)}
    return names | {"np": modules[0]} | {name: vars(builtins)[name] for name in _PYLAB_BUILTINS}


def _exports(module: str) -> list[str]:
    """What `import *` would give, read from the module's text without running it."""
    if module.endswith("pylab"):
        return [*_exports("matplotlib.pyplot"), "plt", "mpl", *_pylab_numerics()]
    package, *inner = module.split(".")
    spec = PathFinder.find_spec(package)
    if not spec or not spec.origin:
        return []
    file = Path(spec.origin).parent.joinpath(*inner).with_suffix(".py") if inner else spec.origin
    files = [Path(file), Path(file).with_name("constants.py")]  # tkinter's
    text = "".join(file.read_text("utf-8") for file in files if file.is_file())
    defined = re.findall(r"^(?:def |class |(?=\w+ ?=))([A-Za-z]\w*)", text, re.M)
    listed = "".join(re.findall(r"^_tg_\w+ = \[(.*?)\]", text, re.M | re.S))  # turtle's
    return [*defined, *re.findall(r"\w+", listed), "cm", "rcParams"]


class _Importer:
    """Gives stand-ins, and shows the modules named in `adapters` to theirs once they load."""

    def __init__(self, adapters: dict[str, Callable[[Any], None]]) -> None:
        self.adapters = dict(adapters)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        inside = isinstance(sys.modules.get(name.rpartition(".")[0]), Inert)
        if (
            inside
            or name in _NEVER_LOADED
            or (name in self.adapters and PathFinder.find_spec(name))
        ):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> Any:
        return _Named(spec.name, self)

    def exec_module(self, module: Any) -> None:
        if adapt := self.adapters.pop(module.__name__, None):
            del sys.modules[module.__name__]
            adapt(import_module(module.__name__))


@contextmanager
def stand_ins(adapters: dict[str, Callable[[Any], None]]) -> Iterator[None]:
    importer: Any = _Importer({name: f for name, f in adapters.items() if name not in sys.modules})
    for name in adapters.keys() & sys.modules.keys():
        adapters[name](sys.modules[name])
    sys.meta_path.insert(0, importer)
    try:
        yield
    finally:
        for name, module in list(sys.modules.items()):
            if type(module) is _Named and module._importer is importer:
                del sys.modules[name]
                parent, _, child = name.rpartition(".")
                getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)
        sys.meta_path.remove(importer)
