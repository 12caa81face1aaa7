"""Free text in any language, as TF-IDF of its words, their pairs and the runs of letters in them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from .._errors import of_kind
from .._frames import decoded
from .learner import Array
from .terms import Terms

# These scripts put no spaces between words, so each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SIGNS = r"\p{P}\p{S}"
_CELLS_TO_JUDGE = 2000
_FEWEST_TEXTS = 20
_WORDS_IN_A_SENTENCE = 4.0
_WORDS_IN_A_PHRASE = 1.5
_MOST_ROWS_PER_PHRASE = 10
_MOST_CHARACTERS = 10_000
_MOST_WORDS = 100_000
_MOST_PAIRS = 300_000
_MOST_RUNS = 100_000
_MOST_LETTERS = 24


def is_text(cells: pa.ChunkedArray) -> bool:
    """Whether a column holds many different sentences, or phrases that seldom repeat."""
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if not _is_string(kind):
        return False
    known = decoded(cells).drop_null()
    distinct = known.filter(pc.not_equal(known, "")).unique()
    if len(distinct) < _FEWEST_TEXTS:
        return False
    some = distinct.take(np.arange(0, len(distinct), len(distinct) // _CELLS_TO_JUDGE + 1))
    words = pc.mean(pc.count_substring_regex(some, rf"[{_UNSPACED}]|[^\s\p{{Z}},;|{_UNSPACED}]+")).as_py()
    # Blank cells, or one stock answer, must not make the others look like categories.
    others = len(known) - pc.max(known.value_counts().field("counts")).as_py()
    seldom_repeats = others <= _MOST_ROWS_PER_PHRASE * len(distinct)
    return bool(words >= (_WORDS_IN_A_PHRASE if seldom_repeats else _WORDS_IN_A_SENTENCE))


def _is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


@dataclass(frozen=True)
class Words:
    """A column cut into words and signs, in lower case. A missing text has none."""

    distinct: pa.Array
    codes: Array
    """For each word of the column in turn, its place in `distinct`."""
    lengths: Array
    """The number of words in each row."""

    @classmethod
    def of(cls, name: str, cells: pa.ChunkedArray) -> "Words":
        texts = pc.utf8_slice_codeunits(_as_texts(name, cells), 0, _MOST_CHARACTERS)
        texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
        spaced = pc.replace_substring_regex(texts, f"[{_UNSPACED}{_SIGNS}]", r" \0 ")
        pieces = pc.utf8_split_whitespace(spaced)
        words = pieces.flatten()
        is_word = pc.not_equal(words, "")
        rows = pc.list_parent_indices(pieces).filter(is_word).to_numpy()
        coded = words.filter(is_word).dictionary_encode()
        return cls(coded.dictionary, coded.indices.to_numpy(), np.bincount(rows, minlength=len(cells)))

    @property
    def rows(self) -> Array:
        return np.arange(len(self.lengths), dtype=np.int32).repeat(self.lengths)

    def counts(self) -> sparse.csr_array:
        return _counts(self.rows, self.codes, (len(self.lengths), len(self.distinct)))


def _as_texts(name: str, cells: pa.ChunkedArray) -> pa.Array:
    cells = decoded(cells)
    if pc.all(cells.is_null(nan_is_null=True), min_count=0).as_py():
        cells = pa.chunked_array([pa.nulls(len(cells), pa.string())])
    if not _is_string(cells.type):
        message = f"column {name!r} held text in training, and now holds {cells.type}; pass it as text"
        raise of_kind("input", message, [("column", name)])
    return cells.cast(pa.large_string()).fill_null("").combine_chunks()


class Vocabulary:
    """The words and pairs that are in at least two training rows, and the runs in at least two words.

    Runs let a word stand for its other forms and misspellings, also if it was never seen.
    """

    def __init__(self, words: Words) -> None:
        rows = len(words.lengths)
        word_rows = np.bincount(words.counts().indices, minlength=len(words.distinct))
        alphabetical = pc.sort_indices(words.distinct).to_numpy().astype(np.intp)
        common = alphabetical[_commonest(word_rows[alphabetical], _MOST_WORDS)]
        self._words = words.distinct.take(common)
        # The last is that of all other words.
        self._word_rarity = _rarity(np.append(word_rows[common], 1), rows)
        pairs = self._pairs_in(words)
        keys, codes = np.unique(pairs.keys, return_inverse=True)
        pair_rows = np.bincount(_counts(pairs.rows, codes, (rows, len(keys))).indices, minlength=len(keys))
        common = _commonest(pair_rows, _MOST_PAIRS)
        self._pairs = pa.array(keys[common])
        self._pair_rarity = _rarity(pair_rows[common], rows)
        self._runs = _fitted_runs(self._words)

    def terms(self, words: Words) -> Terms:
        rows = len(words.lengths)
        places = _places(words.distinct, self._words)
        single = Terms(_weighted(words.counts(), self._word_rarity[places]), self._parts(words, places))
        pairs = self._pairs_in(words)
        codes = _places(pa.array(pairs.keys), self._pairs)
        counts = _counts(pairs.rows[codes >= 0], codes[codes >= 0], (rows, len(self._pairs)))
        paired = Terms.plain(_weighted(counts, self._pair_rarity))
        return Terms.side_by_side([single, paired])

    def _parts(self, words: Words, places: Array) -> sparse.csr_array:
        known = np.flatnonzero(places >= 0)
        itself = _counts(known, places[known], (len(places), len(self._words)))
        if self._runs is None:
            return itself
        runs = self._runs.transform(_spellings(words.distinct) or [""])
        return sparse.hstack([itself, sparse.csr_array(normalize(runs))[: len(places)]], format="csr")

    def _pairs_in(self, words: Words) -> "_Pairs":
        places = _places(words.distinct, self._words)[words.codes]
        rows = words.rows
        is_pair = (rows[:-1] == rows[1:]) & (places[:-1] >= 0) & (places[1:] >= 0)
        return _Pairs(rows[1:][is_pair], places[:-1][is_pair] * len(self._words) + places[1:][is_pair])


@dataclass(frozen=True)
class _Pairs:
    rows: Array
    keys: Array


def _fitted_runs(words: pa.Array) -> CountVectorizer | None:
    runs = CountVectorizer(
        analyzer="char_wb", ngram_range=(3, 5), min_df=2, max_features=_MOST_RUNS, dtype=np.float32
    )
    try:
        return runs.fit(_spellings(words))
    except ValueError:
        # No two words share a run, as where each is one character.
        return None


def _spellings(words: pa.Array) -> list[str]:
    return list(pc.utf8_slice_codeunits(words, 0, _MOST_LETTERS).to_pylist())


def _places(values: pa.Array, known: pa.Array) -> Array:
    """Where each value is among the known ones, or -1."""
    return np.asarray(pc.index_in(values, known).fill_null(-1).to_numpy(), dtype=np.int64)


def _counts(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    places = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.coo_array((np.ones(len(rows), np.float32), places), shape).tocsr()


def _commonest(rows_with_term: Array, most: int) -> Array:
    order = np.argsort(-rows_with_term, kind="stable")[:most]
    return order[rows_with_term[order] >= 2]


def _rarity(rows_with_term: Array, rows: int) -> Array:
    """The smoothed inverse document frequency."""
    return np.asarray(1 + np.log((1 + rows) / (1 + rows_with_term)), dtype=np.float32)


def _weighted(counts: sparse.csr_array, rarity: Array) -> sparse.csr_array:
    """TF-IDF, in rows of length 1."""
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    return normalize(counts) if counts.nnz else counts
