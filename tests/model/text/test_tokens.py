from hypothesis import given, settings
from hypothesis import strategies as st

from ticketseg.model.text.tokens import tokenize


def words(*texts, unglue=False):
    tokens, joined = tokenize(texts, unglue=unglue), "\n" + "\n".join(texts)
    return [joined[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def test_punctuation_is_split_off_the_outside_of_a_word_only():
    assert words('Run "df -h", (see /etc/a.conf).') == [
        "Run",
        '"',
        "df",
        "-h",
        '"',
        ",",
        "(",
        "see",
        "/etc/a.conf",
        ")",
        ".",
    ]


def test_a_command_is_split_from_a_script_without_spaces():
    assert words("我运行ls -l，出错了。") == ["我运行", "ls", "-l", "，", "出错了", "。"]


def test_words_glued_by_a_lost_line_break_are_split_on_request_and_dotted_names_are_not():
    text = 'says:"No file.Then org.apache.Main a.txt C:\\Temp'
    assert words(text) == text.split()
    assert words(text, unglue=True) == ["says", ":", '"', "No", "file", ".", "Then", *text.split()[2:]]


def test_a_quotation_is_split_from_the_small_word_that_is_glued_to_it():
    assert words('says"no disk"...and don\'t f(x)', unglue=True) == [
        *("says", '"', "no", "disk", '"', "...", "and", "don't", "f(x", ")"),
    ]


def test_lines_know_the_blank_lines_and_indentation_before_them():
    tokens = tokenize(["one\r\n \r\n\ttwo words\nthree"])
    assert tokens.lines.tolist() == [0, 1, 1, 2]
    assert tokens.breaks_before.tolist()[1:] == [2, 1]
    assert tokens.indents.tolist() == [0, 1, 0]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from(' \n.("aB0/\0\ud800中。')), min_size=1, max_size=4))
def test_tokens_hold_all_but_white_space_and_do_not_depend_on_other_texts(texts):
    assert "".join(words(*texts)) == "".join("".join(texts).split())
    for unglue in (False, True):
        assert words(*texts, unglue=unglue) == [word for text in texts for word in words(text, unglue=unglue)]
