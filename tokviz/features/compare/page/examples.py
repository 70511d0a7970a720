"""Model-written texts to start from."""

from tokviz.ui.example_menu import example_menu

TEXT = "Tokenizers split COVID-19, naïve cafés, 12345, नमस्ते and 🤖."

TRANSLATION = {
    "text": "The library opens at nine in the morning, and children can borrow three books.",
    "second": "पुस्तकालय सुबह नौ बजे खुलता है, और बच्चे तीन किताबें उधार ले सकते हैं।",
    "tab": "second",
}
_OTHERS = {
    "Code": "def area(r):\n    if r < 0:\n        raise ValueError(r)\n    return 3.14159 * r**2\n",
    "Numbers": "In 2024, 1234567 orders cost $89,012.34, up 7.5% from 1148434.",
    "Emoji": "A family 👨‍👩‍👧, a flag 🇮🇳, a wave 👋🏽 and a heart ❤️.",
    "Right to left": "مرحبا بالعالم، هذا نص قصير. שלום עולם, זה טקסט קצר.",
    "Chinese and Japanese": "图书馆早上九点开门。図書館は朝九時に開きます。",
}


def menu() -> None:
    """The examples, beside the tokenizer picker."""
    others = {label: {"text": text, "second": ""} for label, text in _OTHERS.items()}
    example_menu({"English beside Hindi": TRANSLATION, **others})
