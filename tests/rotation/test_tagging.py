from scratch import DECISIONS, SMALL, entries, notes, problems

from vaultkeeper.markdown.frontmatter import read_markers
from vaultkeeper.markdown.text import body

DATED_RULINGS = "## Rulings\n\n" + "".join(f"- 2026-01-0{n}: berth {n} belongs to the lifeboat.\n" for n in range(1, 6))


def tagged(vault, text=SMALL):
    vault.write("notes.md", text)
    vault.keep()
    return vault.read()


def test_every_section_is_tagged_and_no_other_byte_changes(vault):
    own = "---\n# mine\ntags:   [a,b]\ndraft: no\n"
    text = tagged(vault, notes(entries(3), front=own + "---\n"))
    assert read_markers(text) == (("Profile", "Decisions"), ("Session log",))
    assert text.startswith(own)
    assert body(text) == SMALL


def test_a_new_section_is_tagged_on_the_next_pass(vault):
    vault.write("notes.md", tagged(vault) + "\n## Suppliers\n\n- Diesel comes from the co-op.\n")
    assert problems(vault.keep()) == []
    assert read_markers(vault.read()).durable == ("Profile", "Decisions", "Suppliers")


def test_making_a_durable_section_rolling_wins_and_is_a_problem_until_taken_back(vault):
    before = tagged(vault)
    flipped = '---\ndurable_sections: [Profile]\nrolling_sections: [Session log, "[[#decisions]]"]\n---\n' + SMALL
    vault.write("notes.md", flipped)
    for _ in range(2):
        [message] = problems(vault.keep())
        assert "was durable and is now marked rolling" in message
    assert vault.read() == flipped
    vault.write("notes.md", before)
    assert problems(vault.keep()) == []


def test_a_name_taken_off_the_rolling_list_stops_rotating(vault):
    vault.write("notes.md", tagged(vault).replace('["Session log"]', "[]") + "".join(entries(200, 3)))
    assert vault.keep().agents[0].notes.rotated == 0
    assert "Session log" in read_markers(vault.read()).durable


def test_a_name_in_both_lists_is_durable_and_reported(vault):
    vault.write("notes.md", notes(front="---\ndurable_sections: [Session log]\nrolling_sections: [session LOG]\n---\n"))
    report = vault.keep()
    assert report.agents[0].notes.rotated == 0
    assert "both durable and rolling" in problems(report, "marker")[0]


def test_a_renamed_durable_section_is_not_guessed_rolling_even_with_no_state(vault, monkeypatch, tmp_path):
    renamed = tagged(vault, notes(entries(3), below=f"\n{DATED_RULINGS}")).replace("## Rulings", "## Recent history")
    monkeypatch.setenv("VAULTKEEPER_STATE_DIR", str(tmp_path / "another state"))
    vault.write("notes.md", renamed)
    [message] = problems(vault.keep())
    assert '"Rulings" is a marker that matches no heading' in message
    assert "Recent history" in read_markers(vault.read()).durable


def test_a_renamed_durable_section_is_known_by_its_content_when_the_markers_went_too(vault):
    tagged(vault, notes(entries(3), below=f"\n{DATED_RULINGS}"))
    vault.write("notes.md", notes(entries(3), below="\n" + DATED_RULINGS.replace("Rulings", "Recent history")))
    assert problems(vault.keep()) == []
    assert read_markers(vault.read()) == (("Profile", "Decisions", "Recent history"), ("Session log",))


def test_a_log_without_a_marker_stays_a_log_when_it_takes_in_lines_that_were_durable(vault):
    closed = "".join(f"- [x] Paint bollard {number} on the north pier.\n" for number in range(150))
    vault.write("notes.md", notes(below=f"\n{DATED_RULINGS}\n## Open threads\n\n{closed}"))
    vault.command("accept", "suggested")
    assert read_markers(vault.read()).rolling is None
    vault.write("notes.md", vault.read().replace("\n## Rulings\n\n", ""))
    vault.keep()
    assert read_markers(vault.read()).rolling == ("Session log",)


def test_an_entry_with_a_pointer_stays_while_the_others_rotate(vault):
    pointer = "Read when needed: [Ferries](<Memory archive/luna/luna topic Ferries.md>)"
    days = [f"### 2026-03-{day:02}\n\n{'The Tern left on time. ' * 20}\n\n" for day in range(1, 29)]
    vault.write("notes.md", notes([days[0], f"{pointer}\n\n", *days[1:]]))
    assert vault.keep().agents[0].notes.rotated
    assert pointer in vault.read()


def test_a_mistyped_marker_in_a_fresh_note_does_not_stop_rotation(vault):
    vault.write("notes.md", notes(front="---\ndurable_sections: [Contacts]\n---\n"))
    report = vault.keep()
    assert report.agents[0].notes.rotated
    assert "Contacts" in problems(report, "marker")[0]


def test_dropped_markers_come_back_as_the_owner_had_set_them(vault):
    chosen = read_markers(tagged(vault, notes(entries(3), front="---\ndurable_sections: [Session log]\n---\n")))
    for text in ("", notes()):
        vault.write("notes.md", text)
        report = vault.keep()
    assert read_markers(vault.read()) == chosen
    assert DECISIONS in vault.read()
    assert any("put back" in notice.message for notice in report.notices)


def test_with_rotate_off_the_note_is_never_written(vault):
    vault.write("notes.md", notes())
    vault.configure(rotate=False)
    assert "Rotation is off" in problems(vault.keep(), "over_budget")[0]
    assert vault.read() == notes()
