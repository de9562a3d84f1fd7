"""Writes `words.bin`. Nothing else needs wordfreq, which is 57 MB.

pip install wordfreq==3.1.1 && python scripts/build_word_filter.py
"""

from importlib import import_module

from ticketseg.intake.masking.lexicon.words import FILTER_PATH, Frequency, bits_of, fold

_LANGUAGES = "en de fr es it pt nl pl cs sv da nb fi hu ro el tr ru uk vi id"
# On the Zipf scale: 3 is once in a million words, 6 once in a thousand.
_LEAST_ZIPF = {Frequency.KNOWN: 2.4, Frequency.COMMON: 4.7, Frequency.FUNCTION_WORD: 5.7}
_BITS_PER_ENTRY = 12


def main() -> None:
    wordfreq = import_module("wordfreq")
    entries = {
        (fold(word), frequency)
        for language in _LANGUAGES.split()
        for word, share in wordfreq.get_frequency_dict(language).items()
        for frequency, zipf in _LEAST_ZIPF.items()
        if share >= 10 ** (zipf - 9) and word.isalpha()
    }
    bits = bytearray(len(entries) * _BITS_PER_ENTRY // 8)
    for word, frequency in entries:
        for bit in bits_of(word, frequency, len(bits) * 8):
            bits[bit >> 3] |= 1 << (bit & 7)
    FILTER_PATH.write_bytes(bits)
    print(f"{len(entries):,} entries, {len(bits):,} bytes")


if __name__ == "__main__":
    main()
