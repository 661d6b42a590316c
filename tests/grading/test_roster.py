from pathlib import Path

import pytest

from manual_bp.grading import Roster
from manual_bp.grading.work import Work

NET = "def cost_function(W, x, d):\n    return W.T @ d\n"
LITTER = {"__MACOSX/._a.py": "", ".DS_Store": "", ".ipynb_checkpoints/a-checkpoint.ipynb": ""}


@pytest.fixture
def roster(tmp_path_factory):
    def roster(*paths):
        found = Roster(tmp_path_factory.mktemp("scratch"))
        found.add_class(paths)
        return found

    return roster


@pytest.fixture
def handed_in(roster, tmp_path_factory):
    """Each student's files, by the names under which they will run."""

    def handed_in(*paths):
        students = roster(*paths).students
        works = {s.name: Work(s.items, tmp_path_factory.mktemp("work")) for s in students}
        assert len(works) == len(students)
        return {name: sorted(file.name for file in work.files) for name, work in works.items()}

    return handed_in


@pytest.fixture(params=["folder", "zip", "wrapped", "wrapped zip", "zip in a folder", "glob"])
def download(request, lay_out, zipped):
    """An export in each form in which a teacher may have it."""

    def download(files):
        if "wrapped" in request.param:
            files = {f"week 4/export/{name}": content for name, content in files.items()}
        if "zip" not in request.param:
            folder = lay_out(files | LITTER)
            return sorted(folder.glob("[!._]*")) if request.param == "glob" else [folder]
        folder = lay_out({"ML-ex4.zip": zipped(files | LITTER)})
        return [folder if "in a" in request.param else folder / "ML-ex4.zip"]

    return download


def test_a_canvas_export(download, handed_in, zipped):
    files = {
        "lovelaceada_101_9001_net.py": NET,
        "lovelaceada_101_9002_sigmoid-1.py": "",
        "turingalan_LATE_102_9003_nnCostFunction.m": "",
        "turingalan_LATE_102_9004_sigmoidGradient.m": "",
        "smithjo_103_9005_ex4.zip": zipped({"ex4/in.zip": zipped({"a.py": NET}), **LITTER}),
        "smithjo_104_9006_net.py.txt": NET,
        "de_la_cruzana_105_9007_ex_4_1_report.pdf": "",
        "王芳_106_text.html": "",
        "anon_Xy3k9_9008_net.py": NET,
        "LATE_anon_77abc_9009_code.txt": NET,
    }
    assert handed_in(*download(files)) == {
        "lovelaceada": ["net.py", "sigmoid.py"],
        "turingalan": ["nnCostFunction.m", "sigmoidGradient.m"],
        "smithjo (103)": ["a.py"],
        "smithjo (104)": ["net.py"],
        "de_la_cruzana": ["ex_4_1_report.pdf"],
        "王芳": ["text.html"],
        "anon_Xy3k9": ["net.py"],
        "anon_77abc": ["code.py"],
    }


def test_a_moodle_export(download, handed_in, zipped):
    files = {
        "Ada Lovelace_11_assignsubmission_file_/ex4/net.py": NET,
        "Ada Lovelace_11_assignsubmission_onlinetext_/onlinetext.html": "",
        "José Núñez_12_assignsubmission_file/ex4.zip": zipped({"net.py": NET}),
        "Alan Turing_13_assignsubmission_file_net.py": NET,
        "Alan Turing_13_assignsubmission_file_utils.py": "",
        "Default group_assignsubmission_file/essay.pdf": "",
    }
    assert handed_in(*download(files)) == {
        "Ada Lovelace": ["net.py", "onlinetext.html"],
        "José Núñez": ["net.py"],
        "Alan Turing": ["net.py", "utils.py"],
        "Default group": ["essay.pdf"],
    }


def test_a_plain_folder(lay_out, roster, handed_in, zipped):
    files = {
        "ada.py": "from sigmoid import g\n" + NET,
        "ada.pdf": "",
        "bo.py": "from sigmoid import g\nnothing here",
        "cy.zip": zipped({"net.py": NET}),
        "di.py.txt": NET,
        "ed.pdf": "",
        "flo/main.py": "import net",
        "flo/net.py": NET,
        "flo/env/pyvenv.cfg": "",
        "gus/w_784_30_a.npy": "",
        "gus/w_784_10_b.npy": "",
        "hal.rar": "",
    }
    shared = {"data/x.csv": "", "marks.csv": "", "run_all.py": "import ada", "sigmoid.py": ""}
    folder = lay_out(files | shared)
    assert handed_in(folder) == {
        "ada": ["ada.pdf", "ada.py"],
        "bo": ["bo.py"],
        "cy": ["net.py"],
        "di": ["di.py"],
        "ed": ["ed.pdf"],
        "flo": ["main.py", "net.py"],
        "gus": ["w_784_10_b.npy", "w_784_30_a.npy"],
        "hal": ["hal.rar"],
    }
    assert [path.name for path in roster(folder).left_out] == [Path(n).parts[0] for n in shared]


def test_names_that_only_look_like_an_exports(lay_out, handed_in):
    folder = lay_out({"hw_4_2025_ada.py": NET, "hw_4_2025_bo.py": NET})
    assert list(handed_in(folder)) == ["hw_4_2025_ada", "hw_4_2025_bo"]
    assert handed_in(folder / "hw_4_2025_bo.py") == {"hw_4_2025_bo": ["hw_4_2025_bo.py"]}


def test_a_lone_folder_is_a_wrapper_or_a_student(lay_out, handed_in):
    assert list(handed_in(lay_out({"w/ada/a.py": NET, "w/bo/a.py": NET}, "a"))) == ["ada", "bo"]
    assert list(handed_in(lay_out({"ada/ex4/a.py": NET}, "b"))) == ["ada"]


def test_sections_and_namesakes(lay_out, roster, zipped):
    first = zipped({"a_1_7_net.py": NET, "b_LATE_2_8_net.py": NET})
    folder = lay_out({"one.zip": first, "two/c_3_9_net.py": NET, "two/d_4_10_net.py": NET})
    found = [(s.name, s.id, s.late) for s in roster(folder).students]
    assert found == [("a", "1", False), ("b", "2", True), ("c", "3", False), ("d", "4", False)]
    paths = [folder / "x/net.py", folder / "y/net.py"]
    assert [student.name for student in roster(*paths).students] == list(map(str, paths))


def test_a_class_with_nobody(lay_out, roster):
    with pytest.raises(ValueError, match="holds no"):
        roster(lay_out({"marks.csv": ""}))
