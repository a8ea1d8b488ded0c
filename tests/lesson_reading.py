from vaultkeeper.features.purge.patches import classify
from vaultkeeper.note.passages import read_passages


def find_lessons(path, text):
    return classify(path, read_passages(text))
