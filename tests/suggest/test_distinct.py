import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from goalsuggest.model.distinct import sorted_hashes


@given(st.lists(st.integers(0, 40) | st.integers(0, 2**64 - 1)))
def test_hashes_that_differ_only_in_their_lowest_bits_are_sorted_too(numbers):
    hashes, rows = sorted_hashes(np.array(numbers, np.uint64))
    assert hashes.tolist() == sorted(numbers) == [numbers[row] for row in rows]
    assert sorted(rows) == list(range(len(numbers)))
