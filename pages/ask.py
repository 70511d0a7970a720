"""Ask a model: change how a prompt is cut, and watch the answer change."""

from tokviz.features.ask.page import answers, asking

if question := asking.question():
    answers.show(question)
