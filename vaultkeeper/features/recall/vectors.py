"""Search by meaning: the embedding model of `search_model`, and the vectors that it gives the passages."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
from tokenizers import Tokenizer, Truncation

from vaultkeeper.features.recall.index import SearchIndex
from vaultkeeper.wording import printable

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_NEAREST = 200
_SCALE = 127  # a number of a vector is stored as one byte


def download(name: str) -> str:
    """Gives the folder."""
    from huggingface_hub import snapshot_download

    for weights in _WEIGHTS:
        folder = snapshot_download(name, allow_patterns=["tokenizer.json", weights])
        if Path(folder, weights).exists():
            break
    return str(folder)


class Model:
    def __init__(self, folder: str) -> None:
        weights = next((name for name in _WEIGHTS if Path(folder, name).exists()), _WEIGHTS[-1])
        self._stamp = f"{folder} {Path(folder, weights).stat().st_mtime}"
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # as it mostly works in the background
        self._session = onnxruntime.InferenceSession(Path(folder, weights), options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._width = len(self._embed("A model that is not for embedding fails here."))

    def _embed(self, text: str) -> bytes:
        """The mean of its tokens. On a CPU, batches are no faster."""
        tokens = self._tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {each.name: [given[each.name]] for each in self._session.get_inputs()}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes(numpy.rint(_SCALE * vector / numpy.linalg.norm(vector)).astype("int8"))

    def _stored(self, database: sqlite3.Connection) -> Iterator[tuple[int, Any, Any]]:
        """Each file that has vectors, with the keys of its passages and a row for each."""
        sql = "SELECT id, keys, numbers FROM vectors LEFT JOIN files USING (path) WHERE vectors.model = ?"
        for file, keys, numbers in database.execute(sql, [self._stamp]):
            yield file, numpy.frombuffer(keys, "int64"), numpy.frombuffer(numbers, "int8").reshape(-1, self._width)

    def unembedded(self, database: sqlite3.Connection) -> list[tuple[int, bytes, int, int]]:
        sql = "SELECT id, path, mtime_ns, passages FROM files WHERE model IS NOT ? ORDER BY mtime_ns DESC"
        return database.execute(sql, [self._stamp]).fetchall()

    def update(self, index_file: Path) -> None:
        """Embeds what is new, and keeps each file's work at once. A passage that moved keeps its vector."""
        from tqdm import tqdm

        with closing(sqlite3.connect(index_file, timeout=120, isolation_level=None)) as database:
            files = self.unembedded(database)
            known: dict[int, bytes] = {}
            if files:
                for _, keys, rows in self._stored(database):
                    known.update(zip(keys.tolist(), map(bytes, rows), strict=True))
            with tqdm(desc="Embedding passages", total=sum(each[-1] for each in files), delay=2, mininterval=1) as bar:
                for file, path, mtime_ns, _ in files:
                    gists = database.execute("SELECT key, gist FROM passages WHERE file = ?", [file]).fetchall()
                    own = {}
                    for key, gist in gists:
                        known[key] = known.get(key) or self._embed(gist)
                        own[key] = known[key]
                        bar.update()
                    row = (path, self._stamp, numpy.fromiter(own, "int64").tobytes(), b"".join(own.values()))
                    database.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)
                    sql = "UPDATE files SET model = ? WHERE path = ? AND mtime_ns = ?"
                    database.execute(sql, (self._stamp, path, mtime_ns))
            database.execute("DELETE FROM vectors WHERE path NOT IN (SELECT path FROM files)")

    def nearness(self, index: SearchIndex, text: str) -> dict[int, float]:
        """The passages that are nearest to the text, each with its cosine."""
        wanted = numpy.frombuffer(self._embed(printable(text)), "int8").astype("float32") / _SCALE**2
        files = index.files()
        scored = []
        for file, keys, rows in self._stored(index.database):
            if file in files:
                cosines = numpy.einsum("ij,j", rows, wanted)
                scored += [(float(cosines[row]), file, int(keys[row])) for row in cosines.argsort()[-_NEAREST:]]
        found = {}
        sql = "SELECT id FROM passages WHERE file = ? AND key = ? ORDER BY id DESC LIMIT 1"
        for cosine, *place in sorted(scored)[-_NEAREST:]:
            for (passage,) in index.database.execute(sql, place):
                found[passage] = cosine
        return found
