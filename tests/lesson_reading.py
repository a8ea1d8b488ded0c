from vaultkeeper.features.purge.lessons import classify, within
from vaultkeeper.note.passages import read_passages


def find_lessons(path, text, ranges=None):
    return classify(path, within(read_passages(text), ranges))
