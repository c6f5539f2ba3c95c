import numpy as np
import pytest

from goalstore.arrays import Strings, read_arrays, write_arrays
from goaltext import StorageError


@pytest.fixture
def path(tmp_path):
    arrays = {"none": np.empty(0, np.int8), "grid": np.arange(6).reshape(2, 3)}
    write_arrays(tmp_path / "some.arrays", 1, {"name": "x"}, arrays)
    return tmp_path / "some.arrays"


def test_arrays_and_facts_come_back(path):
    facts, arrays = read_arrays(path, 1)
    assert facts == {"name": "x"}
    assert arrays["grid"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert len(arrays["none"]) == 0


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"", lambda b: b"\7" + b[1:]])
def test_damage_is_noticed(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StorageError, match="damaged"):
        read_arrays(path, 1)


def test_another_format_is_refused(path):
    with pytest.raises(StorageError, match="has format 1, and this release reads format 0"):
        read_arrays(path, 0)


def test_strings_join():
    joined = Strings.of(["é", ""]) + Strings.of(["图书"])
    assert [joined[n] for n in range(len(joined))] == ["é", "", "图书"]
