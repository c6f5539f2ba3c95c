"""Understanding a query: from what was typed to what a page must hold."""

import re
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple, Protocol

from goalindex.analysis import LITERAL, Analyzer, form, is_identifier, literal_term, with_pairs
from goalindex.languages import COMPOUNDING
from goalindex.pages import Filters
from goalindex.titles import name_term
from goaltext import Query, Scope, Term, parse
from goaltext.syntax import MAX_QUERY_WORDS
from goaltext.text import BREAK, TOKEN, UNSPACED, plain

NO_FILTERS = Filters()
MAX_QUESTION_WORDS = 16
_LEAST_COMPOUND_PART = 5
_MAX_COMPOUNDS = 12
_MAX_COMPLETIONS = 5
_FLAG = re.compile(r"(?<= )--?\w\S*")
_SCRIPT_CHANGE = re.compile(
    rf"(?<=[{UNSPACED}])(?=[!-~、。・])|(?<=[!-~、。・])(?=[{UNSPACED}])",
)


class Phrase(NamedTuple):
    """Tokens that must stand in a row: one word, a phrase, `os.path` or `图书馆`."""

    tokens: tuple[str, ...]
    terms: tuple[str, ...]
    """What scores it: the tokens, but with unspaced characters in pairs."""


class Word(NamedTuple):
    """One thing that a query asks for. Any of its phrases will do, and they score as one term."""

    text: str
    phrases: tuple[Phrase, ...]
    """First what was typed, and then its variants."""
    form: int
    is_plain: bool
    """It is no flag or other literal, and has neither quotes nor OR."""
    is_stop_word: bool
    has_synonyms: bool = False

    def also(self, phrases: Iterable[Phrase]) -> "Word":
        return Word(self.text, tuple(dict.fromkeys((*self.phrases, *phrases))), *self[2:])


class Plan(NamedTuple):
    words: tuple[Word, ...]
    least: int
    """How many of the words a page must hold."""
    excluded: tuple[Phrase, ...]
    scope: Scope
    filters: Filters
    name: Phrase
    """What a page holds if it is called just what was typed."""
    also: tuple[str, ...] = ()
    """The URLs of pages that need not hold any word."""

    @property
    def is_question(self) -> bool:
        """Whether a page may lack some of the words."""
        return self.least < len(self.words)

    @property
    def is_empty(self) -> bool:
        """Whether it asks for nothing. A scope alone asks for all the pages in it."""
        return not self.words and not self.scope.sites


class Vocabulary(Protocol):
    """What understanding a query asks of an index."""

    analyzer: Analyzer
    languages: tuple[str, ...]
    """The codes of its pages' languages that need a stemmer of their own."""
    cache: "WordCache"

    def has_word(self, word: str) -> bool:
        """Whether a page uses a word with this plain form."""

    def pages_with(self, term: str) -> int: ...

    def adds_to(self, variant: str, term: str) -> bool:
        """Whether `variant` may stand somewhere that `term` does not."""

    def has_match(self, plan: Plan, url: str | None) -> bool: ...

    def words_starting(self, prefix: str, limit: int) -> Sequence[str]:
        """The pages' commonest words whose plain form starts so, the commonest first."""

    def words_ending(self, suffix: str, limit: int) -> Sequence[str]: ...


class WordCache:
    """Words and their beginnings recur far more than queries do, so each searcher has a cache."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        vocabulary = weakref.proxy(vocabulary)
        self.words = lru_cache(maxsize=8192)(partial(_words, vocabulary))
        self.unfinished = lru_cache(maxsize=2048)(partial(_unfinished, vocabulary))
        self.is_used = lru_cache(maxsize=8192)(lambda word: vocabulary.has_word(plain(word)))
        """Whether a page has this very word, and not just its stem."""


def exact_plan(query: Query, vocabulary: Vocabulary, filters: Filters = NO_FILTERS) -> Plan:
    """The plan by which all words must match."""
    analyzer = vocabulary.analyzer
    words = [word for typed in query.required for word in vocabulary.cache.words(typed)]
    name = single(name_term([token for word in words for token in word.phrases[0].tokens]))
    # `middle ware` finds "middleware".
    for at, (first, second) in enumerate(pairwise(words.copy())):
        if first.is_plain and second.is_plain and (first.text + second.text).isalnum():
            joined = analyzer.term(first.text + second.text)
            if vocabulary.adds_to(joined, ""):
                words[at : at + 2] = [word.also([single(joined)]) for word in words[at : at + 2]]
    distinct = tuple({word.phrases: word for word in words}.values())
    excluded = phrases_of([text for text, _ in query.excluded], analyzer) if query.excluded else ()
    return Plan(distinct, len(distinct), excluded, query.scope, filters, name)


def question_plan(exact: Plan) -> Plan:
    """From three words on, stop words are left out, and a question needs any two of the rest."""
    content = tuple(word for word in exact.words if not word.is_stop_word)
    if len(exact.words) < 3 or not content:
        return exact
    is_question = len(content) >= 3 and len(exact.words) >= 4
    if not is_question or not all(word.is_plain for word in content):
        return exact._replace(words=content, least=len(content))
    content = content[:MAX_QUESTION_WORDS]
    return exact._replace(words=content, least=2)


def partial_plan(plan: Plan) -> Plan | None:
    """The plan by which any word or part of a phrase will do, unless that is `plan` itself."""
    parts = {part.phrases: part for word in plan.words for part in _parts(word)}.values()
    if plan.least <= 1 and tuple(parts) == plan.words:
        return None
    content = [part for part in parts if not part.is_stop_word] or list(parts)
    return plan._replace(words=tuple(content[:MAX_QUERY_WORDS]), least=1)


def unfinished_plan(plan: Plan, vocabulary: Vocabulary) -> Plan:
    """The plan by which the last word may be the start of one, for a searcher who is typing."""
    if not plan.words or not (last := plan.words[-1]).is_plain:
        return plan
    return plan._replace(words=(*plan.words[:-1], vocabulary.cache.unfinished(last)))


def with_flags(query: Query, vocabulary: Vocabulary) -> Query:
    """`query` with each exclusion that the pages know as a command's flag searched for instead."""
    for term in query.excluded:
        if flags := _flags(term, query, vocabulary):
            others = tuple(other for other in query.excluded if other != term)
            query = replace(query, required=query.required + flags, excluded=others)
    return _without_arguments(query) if " -" in query.text else query


def _without_arguments(query: Query) -> Query:
    """The words after a command's first flag are the searcher's own, which no page need hold."""
    searched = {group[0].text for group in query.required}
    first = next(
        (flag for flag in _FLAG.finditer(query.text) if {flag[0], flag[0][:2]} & searched), None
    )
    command = parse(query.text[: first.start()]).required if first else ()
    if not command:
        return query
    kept = (group for group in query.required if group in command or group[0].text[0] == "-")
    return replace(query, required=tuple(kept))


def typed_tokens(query: Query) -> list[str]:
    """The tokens that `query` asks for, as they were typed."""
    return TOKEN.findall(" ".join(text for group in query.required for text, _ in group))


def single(term: str) -> Phrase:
    return Phrase((term,), (term,))


def phrases_of(texts: Iterable[str], analyzer: Analyzer) -> tuple[Phrase, ...]:
    found = (tokens for text in texts if (tokens := analyzer.terms(text)))
    return tuple(Phrase(tokens, tuple(with_pairs(tokens))) for tokens in dict.fromkeys(found))


def _flags(term: Term, query: Query, vocabulary: Vocabulary) -> tuple[tuple[Term, ...], ...]:
    """As one flag or, like `-am`, as several. A page must have them along with the command."""
    analyzer, text = vocabulary.analyzer, term.text
    readings = [[text]]
    if len(text) == 2 or (len(text) <= 6 and not vocabulary.pages_with(analyzer.term(text))):
        readings.append(list(text))
    for reading in readings if not term.quoted else ():
        if all(vocabulary.pages_with(literal_term(f"-{flag}") or "") for flag in reading):
            flags = tuple((Term(f"-{flag}"),) for flag in reading)
            command = Query("", "", query.required[:1] + flags, (), Scope())
            if len(text) == 1 or vocabulary.has_match(exact_plan(command, vocabulary), None):
                return flags
    return ()


def _words(vocabulary: Vocabulary, typed: tuple[Term, ...]) -> Sequence[Word]:
    """What a typed word asks for, or a quoted phrase, or several of those with OR between."""
    text = typed[0].text
    if len(typed) == 1 and (term := literal_term(text)) and vocabulary.pages_with(term):
        return [Word(text, (single(term),), form(text), False, False)]
    is_plain = len(typed) == 1 and not typed[0].quoted
    if not is_plain or text.isascii():
        return [word] if (word := _word(typed, is_plain, vocabulary)) else []
    # Nobody types a space in `debian安装`, yet it is two words.
    parts = (_word((Term(part),), True, vocabulary) for part in _SCRIPT_CHANGE.split(text))
    return list(filter(None, parts))


def _word(choices: tuple[Term, ...], is_plain: bool, vocabulary: Vocabulary) -> Word | None:
    analyzer = vocabulary.analyzer
    if not (phrases := phrases_of([choice.text for choice in choices], analyzer)):
        return None
    text = _without_punctuation(choices[0].text)
    is_name = len(text) > 1 and text.isupper()  # like IT and WHO
    is_stop_word = is_plain and not is_name and plain(text) in analyzer.stop_words
    word = Word(text, phrases, _first_form(text), is_plain, is_stop_word)
    if is_stop_word:
        return word
    own = phrases[0].tokens[0] if len(phrases[0].tokens) == 1 else ""
    variants = {term for one in choices for term in _variants(one, analyzer, vocabulary.languages)}
    word = word.also(
        single(term) for term in sorted(variants - {own}) if vocabulary.adds_to(term, own)
    )
    return word.also(_compounds(word, vocabulary)) if analyzer.language in COMPOUNDING else word


def _unfinished(vocabulary: Vocabulary, word: Word) -> Word:
    """With the commonest words that it starts. `git-log` is needless where `git` is one of them."""
    longer = vocabulary.words_starting(plain(word.text), _MAX_COMPLETIONS)
    phrases = phrases_of(longer, vocabulary.analyzer)
    known = {phrase.tokens for phrase in (*word.phrases, *phrases)}
    return word.also(p for p in phrases if len(p.tokens) == 1 or p.tokens[:1] not in known)


def _without_punctuation(text: str) -> str:
    """Less the brackets and commas around it."""
    if text.isalnum():
        return text
    spans = [match.span() for pattern in (TOKEN, LITERAL) for match in pattern.finditer(text)]
    spans = [(start, end) for start, end in spans if TOKEN.search(text, start, end)]
    return text[min(spans)[0] : max(end for _, end in spans)] if spans else text


def _first_form(text: str) -> int:
    literal, token = LITERAL.match(text), TOKEN.search(text)
    return form(literal[0] if literal and is_identifier(literal[0]) else token[0] if token else "")


def _variants(typed: Term, analyzer: Analyzer, languages: Iterable[str]) -> Iterator[str]:
    tokens = TOKEN.findall(typed.text)
    if len(tokens) == 1:
        yield from analyzer.stems(tokens[0]) | analyzer.foreign_stems(tokens[0], languages)
    elif not typed.quoted and (joined := analyzer.joined(tokens)):
        yield joined


def _compounds(word: Word, vocabulary: Vocabulary) -> tuple[Phrase, ...]:
    """The pages' words that have this one as their first or last part."""
    if not word.is_plain or word.is_stop_word or len(word.text) < _LEAST_COMPOUND_PART:
        return ()
    forms = dict.fromkeys([plain(word.text), word.phrases[0].tokens[0]])
    found = [
        compound
        for part in forms
        for find in (vocabulary.words_ending, vocabulary.words_starting)
        for compound in find(part, _MAX_COMPOUNDS)
        if len(part) >= _LEAST_COMPOUND_PART and len(compound) >= len(part) + 3
    ]
    return phrases_of(filter(str.isalpha, found), vocabulary.analyzer)


def _parts(word: Word) -> Iterator[Word]:
    if all(len(phrase.terms) == 1 for phrase in word.phrases):
        yield word
        return
    for term in (term for phrase in word.phrases for term in phrase.terms):
        phrase = Phrase(tuple(term.split(BREAK)), (term,))
        yield Word(term, (phrase,), form(phrase.tokens[0]), True, False)
