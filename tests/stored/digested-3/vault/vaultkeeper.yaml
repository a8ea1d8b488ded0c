# Three assistants of an invented family bakery. Paths are relative to this folder.
version: 1
alerts: {desktop: false}           # a sample should not pop up notifications

agents:
  luna:                            # busy: her notes are twice their budget
    notes: Luna/notes.md
    budget: 8000                   # characters, for the whole file
    charter: Luna/charter.md
    model: claude-opus-5
    effort: medium
    layers:
      # Promised every week, but the job that writes it has never run.
      weekly digest: {path: "Luna/Digests/*.md", every: 7d, budget: 4000, write: true}

  scout:                           # healthy, but his notes are getting full
    notes: Scout/notes.md
    budget: 2650
    charter: Scout/charter.md
    model: claude-opus-5
    effort: high
    layers:
      suppliers: {path: Scout/Suppliers.md}    # without `every`, it never goes stale

  archie:                          # idle, and with no effort level
    notes: Archie/notes.md
    charter: Archie/charter.md
    # A chat bot's log shows when a person last spoke to him.
    usage: {jsonl: logs/mentions.jsonl, time: ts, where: {agent: archie}}
