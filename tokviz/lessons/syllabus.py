"""The order in which the page offers the lessons. Their numbers, which commands use, never move."""

from tokviz.lessons.files import Course, Lesson

STAGES = {
    "Start with these": ("letters", "numbers", "price", "assembly"),
    "Easy: how text is cut": ("leading-space", "merges", "filter"),
    "What it does to a model": ("capitals", "template", "glitch", "preprocessing"),
    "Harder: what the model makes of its input": ("version", "lookalikes", "splits", "position"),
    "Hardest: attention, meaning and training": ("heads", "languages", "gradient", "drift"),
}
OTHERS = "From your teacher"


def stages(course: Course) -> dict[str, list[Lesson]]:
    """The lessons under each heading, from easy to hard. A teacher's own come last."""
    rest = dict(course.lessons)
    staged = {title: [rest.pop(name) for name in names] for title, names in STAGES.items()}
    return staged | {OTHERS: list(rest.values())} if rest else staged
