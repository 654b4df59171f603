"""What `alignkit new-plugin` refuses. The packages that it writes are tested in tests/packaging."""

import pytest

from alignkit import InputError
from alignkit.cli.scaffold import write_plugin


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("mine", "encodr", "Did you mean 'encoder'"),
        ("My Plugin", "encoder", "lower-case"),
        ("plugins/mine", "encoder", "--out"),
        ("3d", "encoder", "Start with a letter"),
        ("gcn", "encoder", "has the name 'gcn' already"),
        ("basics", "sampler", "has the name 'basics' already"),
    ],
)
def test_a_bad_name_or_kind_writes_nothing(name, kind, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_plugin(name, kind, tmp_path / "plugin")
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        write_plugin("mine", "sampler", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["none", "class", "alignkit-two-hop", "encoder"])
def test_awkward_names_give_valid_python(name, tmp_path):
    write_plugin(name, "encoder", tmp_path)
    sources = list(tmp_path.rglob("*.py"))
    assert len([compile(path.read_text(), path, "exec") for path in sources]) == 3
