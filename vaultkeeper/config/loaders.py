"""The programs that load memory files themselves: which files they read, their limits, and what they leave out."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from vaultkeeper.config.settings import RuntimeLimits
from vaultkeeper.note.budget import Budget, Unit, uncounted_spans


class FileRule(NamedTuple):
    """What a loader does with one file."""

    size: int | None = None  # None: the agent's budget, or for a named file the size of any other
    max_lines: int | None = None
    beyond: Literal["cuts", "refuses writes", "loads all"] = "cuts"
    head_share: float = 1  # of the limit, how much of a file that it cuts comes from the top
    tail_share: float = 0
    aim: int | None = None  # what rotation keeps the file within, because of `near_limit`
    aim_lines: int | None = None
    near_limit: str = ""


class Loader(NamedTuple):
    name: str
    unit: Unit | None = None  # None: the agent's
    rule: FileRule = FileRule()
    named_rules: Mapping[str, FileRule] = {}  # by the name of a file or folder, in lower case
    total: int | None = None  # for all its files, spent in the order of reading
    reads: tuple[str, ...] = ()  # from the folder of the notes, in order; notes of another name stand for the last
    reads_above: tuple[str, ...] = ()  # from each folder between the git root and the notes, the first that exists
    instructions: tuple[str, ...] = ()  # globs from a project's folder: its instruction files, in order
    user_files: tuple[str, ...] = ()  # globs of the instruction files that it loads whole in every project
    borrows: tuple[str, ...] = ()  # the instruction files of other runtimes that it loads too
    borrows_only_if_none: bool = False  # of its own in the project, other than rules
    leaves_repository: bool = False  # it also loads the instruction files above the git root
    hops: int = 0  # how far it follows imports
    described: Mapping[str, int | None] = {}  # globs of files whose description it sends, with the most of each
    is_fixed: bool = False  # its user can't raise the limits, so a larger `budget` does not mean that they did
    skips_comments: bool = False
    compacts: bool = False  # it has the model shorten the notes, so that much may rightly go at once
    index_name: str = ""  # in lower case: notes of this name are an index of the topic files beside them
    config: str = ""  # its own config, in which the owner can set its limits
    limit_keys: Mapping[str, str] = {}  # in that config, by the name of the file that each limits; "" for any other
    search: Mapping[str, str] = {}  # by the name of the notes in lower case: what is searched beside them
    writes_later: str = ""  # a file that a new agent does not have yet

    def rule_for(self, path: str) -> FileRule:
        named = (rule for name, rule in self.named_rules.items() if f"/{name}" in f"/{path.casefold()}")
        rule = next(named, self.rule)
        if rule.beyond == self.rule.beyond == "cuts" and self.rule.size:
            return rule._replace(size=min(rule.size or self.rule.size, self.rule.size))
        return rule

    def with_limits(self, limits: RuntimeLimits) -> "Loader":
        named = {name: rule._replace(size=limits.named.get(name, rule.size)) for name, rule in self.named_rules.items()}
        rule = self.rule._replace(size=limits.size or self.rule.size)
        return self._replace(rule=rule, named_rules=named, total=self.total and (limits.total or self.total))

    def settings_for(self, path: str) -> dict[str, object]:
        rule = self.rule_for(path)
        rotate = False if rule.beyond == "refuses writes" else None  # it also refuses a file that others have edited
        settings = {"budget": rule.size, "unit": self.unit, "max_lines": rule.max_lines, "rotate": rotate}
        return {key: value for key, value in settings.items() if value is not None}


_CODEX_FILES = ("AGENTS.override.md", "AGENTS.md")
WHOLE = FileRule(40_000, beyond="loads all")
# Searched for in a file's path and frontmatter: what is loaded only on demand, or never.
ON_DEMAND = (
    r"(?ms)/rules/.*^paths:(?![-\[\s\"']*\*\*[\]\"' \r]*$)|\.mdc\n(?!.*^alwaysApply: *true)"
    r"|^disable-model-invocation: *true|\A[^\n]*\.(?:png|jpe?g|gif|webp|pdf|zip)\n"
)
_CLAUDE_COMPACTS = "tells the model to delete memory once the file has 160 lines or 20,000 characters"
_OPENCLAW_COMPACTS = "deletes its oldest promoted memories above 10,000 characters, and puts off new ones"

LOADERS = {
    "claude-code": Loader(
        "Claude Code",
        "utf16",
        FileRule(25_000, 200, aim=17_500, aim_lines=139, near_limit=_CLAUDE_COMPACTS),
        dict.fromkeys(("claude.md", "claude.local.md", "agents.md", ".claude/rules/"), WHOLE),
        instructions=("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md", "CLAUDE.local.md"),
        user_files=("~/.claude/CLAUDE.md", "~/.claude/rules/**/*.md"),
        borrows=("AGENTS.md", ".claude/AGENTS.md"),
        borrows_only_if_none=True,
        leaves_repository=True,
        hops=4,
        described={".claude/skills/*/SKILL.md": 1536, ".claude/commands/**/*.md": 1536, ".claude/agents/**/*.md": None},
        is_fixed=True,
        skips_comments=True,
        compacts=True,
        index_name="memory.md",
        search={"memory.md": "**/*.md"},
    ),
    "openclaw": Loader(
        "OpenClaw",
        "utf16",
        # The aim leaves room for one night's promotions.
        FileRule(20_000, head_share=0.75, tail_share=0.25, aim=9000, near_limit=_OPENCLAW_COMPACTS),
        {
            # Of the middle it sends a digest, which can't be relied on.
            "agents.md": FileRule(head_share=0.45, tail_share=0.15),
            "user.md": FileRule(4000, head_share=0.75, tail_share=0.25),
            **dict.fromkeys(("soul.md", "identity.md", "bootstrap.md"), FileRule(head_share=0.75, tail_share=0.25)),
        },
        total=60_000,
        reads=("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md"),
        compacts=True,
        config="~/.openclaw/openclaw.json",
        search={"memory.md": "memory/**/*.md"},
        writes_later="MEMORY.md",
    ),
    "codex": Loader(
        "Codex",
        "bytes",
        FileRule(32_768),
        total=32_768,
        reads_above=_CODEX_FILES,
        instructions=_CODEX_FILES,
        user_files=("~/.codex/AGENTS.md",),
        config="~/.codex/config.toml",
        limit_keys={"": "project_doc_max_bytes"},
    ),
    "gemini": Loader(
        "Gemini CLI", rule=WHOLE, instructions=("GEMINI.md",), user_files=("~/.gemini/GEMINI.md",), hops=5
    ),
    "copilot": Loader(
        "Copilot",
        rule=WHOLE,
        instructions=(".github/copilot-instructions.md",),
        user_files=("~/.copilot/copilot-instructions.md",),
        borrows=("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/**/*.md"),
        hops=4,
    ),
    "cursor": Loader(
        "Cursor", rule=WHOLE, instructions=(".cursorrules", ".cursor/rules/**/*.mdc"), borrows=("AGENTS.md",)
    ),
    "hermes": Loader(
        "Hermes",
        "chars",
        FileRule(2200, beyond="refuses writes"),
        {
            "user.md": FileRule(1375, beyond="refuses writes"),
            "soul.md": FileRule(20_000, head_share=0.7, tail_share=0.2),
        },
        reads=("../SOUL.md", "USER.md", "MEMORY.md"),
        compacts=True,
        config="~/.hermes/config.yaml",
        limit_keys={"": "memory_char_limit", "user.md": "user_char_limit", "soul.md": "context_file_max_chars"},
    ),
    "cline": Loader("Cline", rule=FileRule(beyond="loads all"), search={"activecontext.md": "**/*.md"}),
    "whole": Loader("The agent", rule=FileRule(beyond="loads all")),
    "head": Loader("A loader that keeps the head"),
    "tail": Loader("A loader that keeps the tail", rule=FileRule(head_share=0, tail_share=1)),
}


class LoadedFile(NamedTuple):
    path: str
    text: str
    size: int  # as the loader counts; known even where the text could not be read
    rule: FileRule = WHOLE
    limit: Budget | None = None  # where it is cut: its own limit, or what the files before it have left of the total
    lost_imports: Mapping[str, bool] = {}  # those that are not loaded, and whether each exists

    @property
    def dropped(self) -> tuple[int, int]:
        """The range of the text that does not arrive."""
        limit, text = self.limit, self.text
        if limit is None or limit.fits(text.rstrip()):
            return 0, 0
        head = _longest_start(limit.counted(text), limit, self.rule.head_share)
        if limit.skips_comments:
            for start, end in uncounted_spans(text):
                if start <= head:
                    head += end - start
        return head, len(text) - _longest_start(text[::-1], limit, self.rule.tail_share)

    @property
    def sent(self) -> str:
        start, end = self.dropped
        text = self.text[:start] + self.text[end:]
        return self.limit.counted(text) if self.limit else text

    @property
    def chars(self) -> int:
        """How many arrive."""
        if self.text:
            return len(self.sent)
        return min(self.size, self.limit.size) if self.limit else self.size


def load(loader: Loader, files: Iterable[LoadedFile]) -> list[LoadedFile]:
    """`files` are in the order of reading."""
    loaded = []
    left = loader.total
    for file in files:
        rule = loader.rule_for(file.path)
        limit = None
        if rule.beyond == "cuts" and rule.size:
            room = rule.size
            if left is not None:
                room = min(room, left)
                left -= min(file.size, room)
            limit = Budget(room, loader.unit or "chars", rule.max_lines, loader.skips_comments)
        loaded.append(file._replace(rule=rule, limit=limit))
    return loaded


def _longest_start(text: str, budget: Budget, share: float) -> int:
    part = Budget(int(budget.size * share), budget.unit, budget.max_lines and int(budget.max_lines * share))
    lengths = range(min(len(text), part.size) + 1)
    return bisect_right(lengths, False, key=lambda length: not part.fits(text[:length])) - 1


def instruction_file(path: str) -> tuple[str, str] | None:
    """For an instruction file, the name of its loader and the folder of its project. None for any other file."""
    parts = path.split("/")
    for depth in range(len(parts)):
        inner = "/".join(parts[depth:]).casefold()
        for name, loader in LOADERS.items():
            if any(fnmatchcase(inner, each.replace("**/", "").casefold()) for each in loader.instructions):
                return name, "/".join(parts[:depth])
    return None
