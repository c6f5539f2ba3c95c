"""The embedded index among real processes, damaged files and a full disk."""

import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from click.testing import CliRunner
from filelock import FileLock

from goalindex import Index
from goalindex.embedded import reader, whoosh_store, writer
from goaltext import StorageError
from searchapp.cli import main
from tests.index.sample import KILL_AT_STEP, names, page

PRELUDE = """
import os, resource, signal, sys
from goalindex import Index, Page
index = Index(sys.argv[1])
def pages(text): return [Page(f"https://uni.example/{n}", "", text) for n in range(20)]
"""


def start(index, code, *arguments):
    command = [sys.executable, "-c", PRELUDE + code, index.folder, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def files(index, pattern):
    return sorted(index.folder.glob(pattern))


def truncate(path):
    os.truncate(path, 10)


def flip_a_bit(path):
    with path.open("r+b") as file:
        first = file.read(1)[0]
        file.seek(0)
        file.write(bytes([first ^ 1]))
    os.utime(path, ns=(1, 1))  # a file's clock is too coarse to tell this write from the last


every_damage = pytest.mark.parametrize("damage", [os.remove, truncate, flip_a_bit])


@pytest.fixture
def index(tmp_path):
    index = Index(tmp_path / "index")
    index.add(page(number, "old") for number in range(21))
    index.remove(["https://uni.example/20"])
    assert index.count() == 20
    return index


@pytest.mark.soak
def test_a_writer_killed_at_any_step_leaves_the_old_pages_or_the_new(index):
    code = KILL_AT_STEP + 'index.add(pages("new"))'
    outcomes = []
    while start(index, code, len(outcomes)).wait():
        (text,) = {one.body for one in index.pages()}
        outcomes.append(text)
        assert (index.search(text).total, Index(index.folder).problem()) == (20, None)
        index.add(page(number, "old") for number in range(20))
        assert (len(files(index, "*MAIN*.*")), files(index, "*/*")) == (4, [])
    assert set(outcomes) == {"old", "new"}


def test_a_second_writer_names_the_first_or_waits_its_turn(index):
    code = """
from goalindex.embedded.writer import write_lock
with write_lock(index.folder, 60): input("holding\\n")
"""
    holder = start(index, code)
    holder.stdout.readline()
    with pytest.raises(StorageError, match=f"process {holder.pid}"):
        Index(index.folder, wait_seconds=0.05).remove(["https://uni.example/0"])
    assert index.search("old").total == 20
    with ThreadPoolExecutor() as pool:
        removal = pool.submit(index.remove, ["https://uni.example/0"])
        holder.communicate("go\n")
        assert removal.result() == 1


def interpose(monkeypatch, action, segment):
    """Run `action` while a writer builds its segment of that number, counted from 1."""
    analyse, numbers = writer.analyse, count(1)

    def interposed(*arguments):
        if next(numbers) == segment:
            action()
        return analyse(*arguments)

    monkeypatch.setattr(writer, "analyse", interposed)


@pytest.mark.parametrize("segment", [1, 2], ids=["add", "merge"])
def test_small_changes_overtake_a_long_write_and_outlast_it(index, monkeypatch, segment):
    def overtake():
        impatient = Index(index.folder, wait_seconds=0)
        impatient.add([page(1, "urgent"), page("extra", "urgent")])
        impatient.remove(["https://uni.example/2"])
        assert index.search("urgent").total == 2

    interpose(monkeypatch, overtake, segment)
    index.add(page(number, "new") for number in range(20, 40))
    assert Counter(one.body for one in index.pages()) == {"old": 18, "new": 20, "urgent": 2}
    assert (index.get("https://uni.example/2"), index.problem()) == (None, None)


@pytest.mark.parametrize("segment", [1, 2], ids=["add", "merge"])
def test_a_reindex_that_overtakes_a_write_leaves_one_language(index, monkeypatch, segment):
    german = Index(index.folder, "german")
    interpose(monkeypatch, german.reindex, segment)
    index.add(page(number, "Häuser") for number in range(20, 40))
    assert (german.search("haus", exact=True).total, german.count()) == (20, 40)
    assert german.problem() is None


def test_threads_see_whole_commits_while_another_process_writes(index):
    other = start(index, "for n in range(30): index.add(pages(f'old round{n}'))")

    def read():
        while other.poll() is None:
            found = index.search("old", per_page=20)
            assert (found.total, len({hit.snippet for hit in found.hits})) == (20, 1)
            assert index.problem() is None
            time.sleep(0.001)

    with ThreadPoolExecutor() as pool:
        for reading in [pool.submit(read) for _ in range(3)]:
            reading.result()
    assert (other.returncode, index.search("round29").total) == (0, 20)


def test_writing_threads_lose_nothing_and_segments_stay_few(index):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: index.add([page(number, "old")]), range(20, 80)))
    assert index.search("old").total == 80
    index.add([page(0, "old")])  # the last writers may have found another at the merge
    assert len(files(index, "*.seg")) <= 4


def test_an_add_too_large_for_one_segment_is_still_one_commit(index, monkeypatch):
    def failing():
        yield from pages
        raise KeyboardInterrupt

    monkeypatch.setattr(writer, "MAX_BULK", 500)
    pages = [page(number % 20, f"new{number // 20}") for number in range(40)]
    with pytest.raises(KeyboardInterrupt):
        index.add(failing())
    assert (index.search("old").total, len(files(index, "*.seg"))) == (20, 1)
    assert index.add(pages) == index.search("new1").total == index.count() == 20


@every_damage
def test_damaged_arrays_come_back(index, damage):
    (path,) = files(index, "*.arrays")
    before, content = index.search("old"), path.read_bytes()
    damage(path)
    assert Index(index.folder).search("old") == before
    assert (path.read_bytes(), index.problem(), index.search("old")) == (content, None, before)


def test_searching_does_not_wait_for_deleted_arrays(index, monkeypatch):
    monkeypatch.setattr(reader, "_FILE_CHECK_SECONDS", 0)
    running, (path,) = Index(index.folder), files(index, "*.arrays")
    before = running.search("old")
    with ThreadPoolExecutor() as pool, FileLock(index.folder / "rebuild.lock"):
        path.unlink()
        for _ in range(3):
            assert pool.submit(running.search, "old").result(timeout=30) == before
    assert (running.problem(), running.search("old"), path.exists()) == (None, before, True)


def test_arrays_cut_short_under_a_running_reader_do_not_end_it(index):
    truncate(*files(index, "*.arrays"))
    assert index.search("old").total == 20


@every_damage
def test_a_damaged_whoosh_file_is_named_and_reindex_repairs_it(index, damage):
    (path,) = files(index, "*.seg")
    damage(path)
    fresh = Index(index.folder)
    assert path.name in fresh.problem()
    assert "goalsearch reindex" in fresh.problem()
    assert fresh.search("old").total == 20
    assert (fresh.reindex(), fresh.problem(), fresh.count()) == (0, None, 20)


def test_the_reindex_command_repairs_and_says_so(index):
    truncate(*files(index, "*.seg"))
    result = CliRunner().invoke(main, ["--data", str(index.folder.parent), "reindex"])
    assert (result.output, index.problem()) == ("Reindexed 20 pages.\n", None)


def test_with_both_files_of_a_segment_lost_the_rest_is_still_searched(index):
    lost = files(index, "MAIN_*.*")
    index.add([page("new", "old")])
    for path in lost:
        truncate(path)
    assert names(index.search("old")) == ["new"]
    assert "20 pages cannot be found" in index.problem()
    with pytest.raises(StorageError, match="20 pages"):
        index.pages()
    assert (index.reindex(), index.problem(), index.count()) == (20, None, 1)


@every_damage
@pytest.mark.parametrize("pattern", ["*.toc", "*.toc.copy"])
def test_one_damaged_list_of_segments_changes_nothing(index, damage, pattern):
    damage(*files(index, pattern))
    assert Index(index.folder).count() == 20
    index.add([page("new")])
    assert (index.count(), index.problem()) == (21, None)


def test_with_no_list_of_segments_nothing_is_overwritten_and_reindex_salvages(index):
    for path in files(index, "*.toc*"):
        truncate(path)
    assert "goalsearch reindex" in index.problem()
    with pytest.raises(StorageError, match="table of contents"):
        index.add([page("new")])
    (segment,) = files(index, "*.seg")
    content = segment.read_bytes()
    truncate(segment)
    with pytest.raises(StorageError, match="Restore a backup"):
        index.reindex()
    segment.write_bytes(content)
    assert (index.reindex(), index.problem(), index.count()) == (0, None, 21)


def test_a_full_disk_refuses_a_change_but_not_a_search(index):
    code = """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
print(index.search("old").total)
try: index.add(pages("new"))
except Exception as error: print(type(error).__name__, error)
"""
    os.remove(*files(index, "*.arrays"))
    total, refusal = start(index, code).communicate()[0].splitlines()
    assert total == "20"
    assert refusal.startswith(f"StorageError The index at {index.folder}")
    assert index.problem() is None
    assert (index.search("old").total, len(files(index, "*MAIN*.*"))) == (20, 4)


def test_a_future_format_is_refused_and_left_alone(index, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(whoosh_store, "FORMAT", 99)
        Index(index.folder).reindex()
    before = files(index, "*")
    for use in (index.count, index.reindex, lambda: index.add([page("a")])):
        with pytest.raises(StorageError, match=r"format 99.*Upgrade"):
            use()
    assert "format 99" in index.problem()
    assert files(index, "*") == before
