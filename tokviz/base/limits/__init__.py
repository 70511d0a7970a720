"""Every stated limit. `docs/limits.md` is the same table, and a test holds the two together."""
# ruff: noqa: F403

from tokviz.base.limits.app import *
from tokviz.base.limits.ask import *
from tokviz.base.limits.files import *
from tokviz.base.limits.finetuning import *
from tokviz.base.limits.glitch import *
from tokviz.base.limits.inputs import *
from tokviz.base.limits.lessons import *
from tokviz.base.limits.limit import *
from tokviz.base.limits.models import *
from tokviz.base.limits.search import *
from tokviz.base.limits.templates import *
from tokviz.base.limits.tokenizers import *
from tokviz.base.limits.unicode import *
