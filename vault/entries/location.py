"""Where an entry is."""

USER = "USER"

MEMORY = "MEMORY"

ARCHIVE = "ARCHIVE"

SKILLS = "skills"

PROJECTS = "projects/"

OVERFLOW = ".overflow"
