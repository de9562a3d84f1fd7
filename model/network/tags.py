"""The numbers that the networks use for labels, and the tags of the CRF over lines."""

from ...schemas.spans import Label

LABELS = tuple(Label)
PROSE = len(LABELS)
"""The class after the labels."""

# The CRF only finds blocks; each is then typed as a whole. Telling output from errors line by line would cut one long
# block into many. So all but code and paths is data, and NEW_DATA opens a block that directly follows other data.
PROSE_TAG, CODE_TAG, PATH_TAG, DATA_TAG, NEW_DATA_TAG = range(5)
TAG_COUNT = 5
TAG_OF_CLASS = (*({Label.CODE: CODE_TAG, Label.PATH_URL: PATH_TAG}.get(label, DATA_TAG) for label in LABELS), PROSE_TAG)
