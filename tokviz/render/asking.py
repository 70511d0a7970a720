"""The way from any result to the page Ask a model."""

UNSET = "(none)"  # a second side's setting while it is switched off: an empty box is still a side


def ask_settings(
    text: str,
    *,
    model: str | None = None,
    versus: str = "",
    against: str = "",
    split: str = "",
    chat: bool = False,
    heal: bool = False,
    length: int = 20,
) -> dict[str, object]:
    """All of the page's settings, so that none is left over from the visitor's last question.

    `versus` (another spelling), `against` (another model) and `split` ("under|standing") each give
    a second side. Without a `model`, the visitor's own stays.
    """
    settings: dict[str, object] = {"text": text}
    if model:
        settings["m"] = model
    second_side = {"versus": versus or UNSET, "against": against or UNSET, "split": split}
    how = {"chat": chat, "heal": heal, "length": length, "temperature": 0.0}
    return {**settings, **second_side, **how}
