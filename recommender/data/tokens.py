"""Splits text into words, and stems them with Snowball."""

import re
import unicodedata
from itertools import pairwise

import Stemmer

LONGEST_WORD = 24
ENGLISH, OTHER = "english", "other"  # words of any other language are left as they are
LANGUAGES = [*(name for name in Stemmer.algorithms() if "porter" not in name), OTHER]
STOP_WORDS = frozenset(
    "a an and are as at be but by for from has he her his in into is it its of on or s she that "
    "the their them they this to was who with you your".split()
)
LATIN_ACCENTS = re.compile("[\u0300-\u036f](?<=[a-z].)[\u0300-\u036f]*")
TOKEN = re.compile(r"[\w\u0900-\u0963\u0970-\u0eff]+")  # \w lacks South Asia's vowel signs
# Thai and Lao, kana, Chinese characters and Hangul
UNSPACED = re.compile("[\u0e01-\u0eff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3]+")
UNIT = r"(?!(?:a[nst]?|b[ey]|i[nst]|o[fnr]|to)\b)(?:[a-z]{1,2}|[kmg]hz|mah|rpm)"
COMPOUND = re.compile(
    rf"\b(?:\w++(?:[-'’](?!s\b)\w++)+"  # Wi-Fi
    rf"|(?<!\d[.,])\d++ {UNIT}\b(?!-)"  # 16 GB
    r"|(?:[a-z]\. ?)+[a-z]\b)"  # J. R. R.
)


def fold(text: str) -> str:
    """The text without case, and without the accents of Latin letters."""
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("_", " ")
    return unicodedata.normalize("NFC", LATIN_ACCENTS.sub("", decomposed))


def tokens(text: str) -> list[str]:
    """The text's words. A script without spaces gives each character, and each pair of them."""
    return [word[:LONGEST_WORD] for word in TOKEN.findall(UNSPACED.sub(_grams, fold(text)))]


def compounds(text: str) -> list[str]:
    """What may also be written as one word: "Wi-Fi" gives "wifi", and "16 GB" gives "16gb"."""
    return ["".join(TOKEN.findall(found))[:LONGEST_WORD] for found in COMPOUND.findall(fold(text))]


def run_together(text: str) -> str:
    """The folded text without spaces or punctuation, for comparing whole names."""
    return "".join(TOKEN.findall(fold(text)))


def without_stop_words(words: list[str], language: str) -> list[str]:
    return [word for word in words if word not in STOP_WORDS] if language == ENGLISH else words


def stems(words: list[str], language: str) -> list[str]:
    if language == OTHER:
        return words
    stemmed = Stemmer.Stemmer(language, 0).stemWords(words)  # threads must not share a stemmer
    return [stem[:LONGEST_WORD] for stem in stemmed]


def _grams(run: re.Match[str]) -> str:
    return " ".join(["", *run[0], *map("".join, pairwise(run[0])), ""])
